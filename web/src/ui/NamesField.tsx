import { X } from 'lucide-react';
import type { Suggester } from '../api/suggestions';
import { splitList } from '../text/words';
import { Field, type FieldProps, type Value } from './fields';
import { Picker } from './Picker';

/** A list being edited. What is still being typed counts too, so that submitting never drops it. */
export interface Names {
  added: string[];
  typed: string;
}

export const toNames = (added: string[] = []): Names => ({ added, typed: '' });

export const fromNames = ({ added, typed }: Names) => [...new Set([...added, ...splitList(typed)])];

type Props = FieldProps & Value<Names> & { from: Suggester; placeholder?: string };

export function NamesField({ value, onChange, from, placeholder, ...field }: Props) {
  const add = (typed: string) => onChange(toNames(fromNames({ ...value, typed })));
  const remove = (name: string) => onChange({ ...value, added: value.added.filter((other) => other !== name) });
  return (
    <Field {...field}>
      {(control) => (
        <>
          {value.added.length > 0 && (
            <div className="row">
              {value.added.map((name) => (
                <button
                  key={name}
                  type="button"
                  className="chip"
                  aria-label={`Remove ${name}`}
                  onClick={() => remove(name)}
                >
                  {name}
                  <X aria-hidden />
                </button>
              ))}
            </div>
          )}
          <Picker
            {...control}
            from={from}
            placeholder={placeholder}
            value={value.typed}
            onPick={add}
            onChange={(typed) => (/[\s,]$/.test(typed) ? add(typed) : onChange({ ...value, typed }))}
          />
        </>
      )}
    </Field>
  );
}
