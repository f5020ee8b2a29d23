import { diffLines } from 'diff';
import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './Button';
import { toast } from './toasts';

export function Code({ label, children }: { label: string; children: ReactNode }) {
  return (
    // It scrolls, so the keyboard has to reach it.
    <pre className="code" role="group" aria-label={label} tabIndex={0}>
      {children}
    </pre>
  );
}

export function Diff({ label, before = '', after = '' }: { label: string; before?: string; after?: string }) {
  return (
    <Code label={label}>
      {diffLines(before, after).map(({ added, removed, value }, index) => {
        const [Part, sign] = added
          ? (['ins', '+'] as const)
          : removed
            ? (['del', '-'] as const)
            : (['span', ' '] as const);
        return <Part key={index}>{value.replace(/\n$/, '').replace(/^/gm, `${sign} `)}</Part>;
      })}
    </Code>
  );
}

export function CopyButton({ text, what }: { text: string; what: string }) {
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      toast({ tone: 'good', title: 'Copied' });
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP.
      toast({ tone: 'warn', title: 'The browser did not allow copying. Select the text and copy it.' });
    }
  }
  return (
    <Button icon={Copy} aria-label={`Copy ${what}`} onClick={() => void copy()}>
      Copy
    </Button>
  );
}
