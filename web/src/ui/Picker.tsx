import { Autocomplete } from '@base-ui/react/autocomplete';
import { useQuery } from '@tanstack/react-query';
import { useState, type ComponentProps } from 'react';
import { recordKey } from '../api/cache';
import type { Suggester } from '../api/suggestions';
import { Field, type FieldProps, type Value } from './fields';
import { useDebounced } from './useDebounced';

interface Props extends Value<string>, Omit<ComponentProps<'input'>, 'value' | 'onChange'> {
  from: Suggester;
  /** Called in place of `onChange` when an option is chosen. */
  onPick?: (value: string) => void;
}

/** A text input that suggests real names. It takes any text, and leaves judging it to the server. */
export function Picker({ from, value, onChange, onPick = onChange, disabled, ...input }: Props) {
  const [open, setOpen] = useState(false);
  const [typing, setTyping] = useState(false);
  // Opened on a finished value, it offers the alternatives and not only that value.
  const typed = typing ? value.trim() : '';
  const text = useDebounced(typed);
  const { data, error } = useQuery({
    queryKey: recordKey('suggestions', ...from.key, text),
    queryFn: () => from.search(text),
    enabled: open,
    placeholderData: (previous, query) =>
      from.key.every((part) => query?.queryKey.includes(part)) ? previous : undefined,
  });
  const options = data?.options.filter((option) => option.value.includes(typed.toLowerCase())) ?? [];
  const status = error?.message ?? (data?.more ? 'Type to narrow the list.' : undefined);
  return (
    <Autocomplete.Root
      mode="none"
      openOnInputClick
      items={options.map((option) => option.value)}
      disabled={disabled}
      // With nothing to show it stays shut, so that it neither covers the form nor swallows Escape.
      open={open && (options.length > 0 || status !== undefined)}
      onOpenChange={setOpen}
      value={value}
      onValueChange={(next, { reason }) => {
        if (reason === 'escape-key') return;
        setTyping(reason !== 'item-press');
        (reason === 'item-press' ? onPick : onChange)(next);
      }}
    >
      <Autocomplete.Input className="picker" {...input} onBlur={() => setOpen(false)} />
      <Autocomplete.Portal>
        <Autocomplete.Positioner className="floating" sideOffset={4} align="start">
          <Autocomplete.Popup className="popup">
            <Autocomplete.List aria-label="Suggestions">
              {options.map((option) => (
                <Autocomplete.Item key={option.value} value={option.value} className="option">
                  {option.value}
                  {option.note && <span className="hint">{option.note}</span>}
                </Autocomplete.Item>
              ))}
            </Autocomplete.List>
            <Autocomplete.Status className="hint">{status}</Autocomplete.Status>
          </Autocomplete.Popup>
        </Autocomplete.Positioner>
      </Autocomplete.Portal>
    </Autocomplete.Root>
  );
}

export function PickerField({ label, name, hint, ...picker }: FieldProps & Props) {
  return (
    <Field label={label} name={name} hint={hint}>
      {(control) => <Picker {...picker} {...control} />}
    </Field>
  );
}
