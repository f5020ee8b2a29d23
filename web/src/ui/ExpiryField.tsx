import { useState } from 'react';
import { badInput } from '../api/client';
import { day, formatTime, toLocalInput } from '../text/time';
import { count } from '../text/words';
import { SelectField, TextField, type Value } from './fields';

type Span = `${number}d`;

const usualDays = [1, 7, 30, 90];

const inDays = (days: number) => `In ${count(days, 'day')}`;

export interface Expiry {
  choice: Span | 'date' | 'never';
  date: string;
  /** When a span was chosen. It counts from then, so that the write asks for the same time as its dry run. */
  since: number;
}

export const toExpiry = (time?: string | null): Expiry =>
  time ? { choice: 'date', date: toLocalInput(time), since: 0 } : { choice: 'never', date: '', since: 0 };

export const expiryIn = (choice: Span): Expiry => ({ choice, date: '', since: Date.now() });

export function fromExpiry({ choice, date, since }: Expiry) {
  if (choice === 'never') return null;
  const time = choice === 'date' ? Date.parse(date) : since + Number.parseInt(choice) * day;
  if (Number.isNaN(time)) throw badInput('expires_at', 'Give a date and a time.');
  return new Date(time).toISOString();
}

export function describeExpiry({ choice, date }: Expiry) {
  if (choice === 'date') return Number.isNaN(Date.parse(date)) ? '' : formatTime(date);
  return choice === 'never' ? 'Never' : inDays(Number.parseInt(choice));
}

interface Props extends Value<Expiry> {
  optional?: boolean;
  /** The longest life that is allowed. */
  maxDays?: number;
}

export function ExpiryField({ value, onChange, optional, maxDays }: Props) {
  const [now] = useState(Date.now);
  const spans = Object.fromEntries([
    ...usualDays.filter((days) => !maxDays || days < maxDays).map((days) => [`${days}d`, inDays(days)]),
    ...(maxDays ? [[`${maxDays}d`, `${inDays(maxDays)}, the longest allowed`]] : []),
    ['date', 'On a date…'],
  ]) as Partial<Record<Expiry['choice'], string>>;
  const limit =
    maxDays &&
    `The settings allow at most ${count(maxDays, 'day')}: until ${formatTime(new Date(now + maxDays * day).toISOString())}.`;
  const hasDate = value.choice === 'date';
  return (
    <div className="columns">
      <SelectField
        label="Expires"
        name={hasDate ? '' : 'expires_at'}
        hint={limit}
        options={optional ? { never: 'Never', ...spans } : spans}
        value={value.choice}
        onChange={(choice) =>
          onChange({ ...value, choice, since: choice === 'date' || choice === 'never' ? 0 : Date.now() })
        }
      />
      {hasDate && (
        <TextField
          label="Date, in your time zone"
          name="expires_at"
          type="datetime-local"
          value={value.date}
          onChange={(date) => onChange({ ...value, date })}
        />
      )}
    </div>
  );
}
