import type { ComponentProps } from 'react';
import { Field, type FieldProps, type Value } from './fields';

type Props = FieldProps & Value<string> & Omit<ComponentProps<'textarea'>, 'value' | 'onChange'>;

/** For code, and for lists whose entries may hold spaces and commas. */
export function AreaField({ label, name, hint, onChange, ...area }: Props) {
  return (
    <Field label={label} name={name} hint={hint}>
      {(control) => (
        <textarea
          rows={3}
          autoCapitalize="none"
          spellCheck={false}
          {...area}
          {...control}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

/**
 * A text area shows no line numbers, so what a refusal names is selected: its line, or the word at its column.
 * The server's positions count from `origin`.
 */
export function selectFault(area: HTMLTextAreaElement | null, error: Error, origin = 0) {
  const [, row, column] = /^(?:\w+: )?line (\d+)(?:, column (\d+))?/.exec(error.message) ?? [];
  const index = Number(row) - 1;
  const lines = area?.value.slice(origin).split('\n') ?? [];
  const line = lines[index];
  if (!area || line === undefined) return;
  const end = origin + lines.slice(0, index + 1).join('\n').length;
  // Columns count code points.
  const rest = Array.from(line)
    .slice(Number(column ?? 1) - 1)
    .join('');
  const fault = column ? (/^(\w+|.)/u.exec(rest)?.[0] ?? '') : rest;
  area.setSelectionRange(end - rest.length, end - rest.length + fault.length);
  area.scrollTop = (area.scrollHeight * index) / lines.length - area.clientHeight / 2;
}
