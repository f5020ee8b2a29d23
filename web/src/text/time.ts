const minute = 60_000;
const hour = 60 * minute;
export const day = 24 * hour;

const relative = new Intl.RelativeTimeFormat('en');
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const formatTime = (time: string) => absolute.format(new Date(time));

export function fromNow(time: string, now: number) {
  const ahead = Date.parse(time) - now;
  const distance = Math.abs(ahead);
  if (distance < minute) return ahead > 20_000 ? 'within a minute' : 'just now';
  if (distance < hour) return relative.format(Math.round(ahead / minute), 'minute');
  if (distance < 2 * day) return relative.format(Math.round(ahead / hour), 'hour');
  return relative.format(Math.round(ahead / day), 'day');
}

/** The value that a datetime-local input needs to show this instant. */
export function toLocalInput(time: string) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * minute).toISOString().slice(0, 16);
}

export function formatDuration(milliseconds: number) {
  const inUnits = (unit: string, length: number) =>
    Math.max(1, Math.round(milliseconds / length)).toLocaleString('en', { style: 'unit', unit, unitDisplay: 'long' });
  if (milliseconds < 2 * minute) return inUnits('second', 1000);
  if (milliseconds < 2 * hour) return inUnits('minute', minute);
  return milliseconds < 2 * day ? inUnits('hour', hour) : inUnits('day', day);
}
