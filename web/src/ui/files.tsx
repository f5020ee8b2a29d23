import { Upload } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type ComponentProps } from 'react';
import { Button } from './Button';
import { toast } from './toasts';

type OnFile = (file: File) => void;

export function saveFile(name: string, content: Blob) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

export function FileButton({ onFile, ...button }: ComponentProps<typeof Button> & { onFile: OnFile }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button icon={Upload} onClick={() => input.current?.click()} {...button} />
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          // Otherwise the same file, once corrected, could not be chosen again.
          target.value = '';
          if (file) onFile(file);
        }}
      />
    </>
  );
}

/** Takes a file that is dropped anywhere in the window, since the browser would open one that missed a smaller drop zone. */
export function FileDrop({ onFile, children }: { onFile: OnFile; children: string }) {
  const [over, setOver] = useState(false);
  const handle = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setOver(event.type === 'dragover' || (event.type === 'dragleave' && event.relatedTarget !== null));
    if (event.type !== 'drop') return;
    const [file, another] = event.dataTransfer.files;
    if (another) toast({ tone: 'warn', title: 'Drop one file at a time' });
    else if (file) onFile(file);
  });
  useEffect(() => {
    const mounted = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(type, (event) => handle(event), { signal: mounted.signal });
    }
    return () => mounted.abort();
  }, []);
  return (
    over && (
      <div className="drop">
        <Upload aria-hidden />
        {children}
      </div>
    )
  );
}
