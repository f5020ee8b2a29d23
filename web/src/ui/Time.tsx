import { useSyncExternalStore } from 'react';
import { formatTime, fromNow } from '../text/time';

const tick = 15_000;

function everyTick(notify: () => void) {
  const timer = setInterval(notify, tick);
  return () => clearInterval(timer);
}

export function Time({ value }: { value: string | null }) {
  const now = useSyncExternalStore(everyTick, () => Math.floor(Date.now() / tick) * tick);
  if (!value) return <span className="muted">Never</span>;
  return (
    <time dateTime={value} title={formatTime(value)}>
      {fromNow(value, now)}
    </time>
  );
}
