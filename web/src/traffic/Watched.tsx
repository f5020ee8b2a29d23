import { Radio, TriangleAlert } from 'lucide-react';
import type { Schema } from '../api/client';
import { formatDuration, formatTime } from '../text/time';
import { count } from '../text/words';
import { Sentence } from '../ui/Prose';

export type Coverage = Schema<'Watched'>;

/** Whether the feeds may have missed a connection, or miss one now. */
export const hasGaps = (watched?: Coverage) => Boolean(watched && !(watched.complete && watched.live));

function Gap({ gap: { from, to, message, lost } }: { gap: Schema<'WatchGap'> }) {
  return (
    <li>
      <time dateTime={from}>{formatTime(from)}</time>, for {formatDuration(Date.parse(to) - Date.parse(from))}:{' '}
      {message}
      {lost ? ` (${count(lost, 'flow')})` : ''}.
    </li>
  );
}

/** How long and how completely live traffic was watched. It shows nothing if no feed has ever reported. */
export function Watched({ watched }: { watched?: Coverage }) {
  if (!watched) return null;
  const { summary, gaps, total_gaps: total } = watched;
  return (
    <div className="watched" role="group" aria-label="Watched traffic">
      {hasGaps(watched) ? <TriangleAlert className="caution" aria-hidden /> : <Radio aria-hidden />}
      <div className="grow">
        <p>
          <Sentence text={summary} />
        </p>
        {total > 0 && (
          <details>
            <summary>{count(total, 'gap')}</summary>
            <ul className="sentences">
              {gaps.map((gap, index) => (
                <Gap key={index} gap={gap} />
              ))}
            </ul>
            {total > gaps.length && <p>The newest {gaps.length} are listed.</p>}
          </details>
        )}
      </div>
    </div>
  );
}

/** How to set a feed up. */
export const NoFeed = () => (
  <>
    Whoever runs Bulkhead can start it with <code className="nowrap">--hubble-address</code> on Cilium or{' '}
    <code className="nowrap">--whisker-url</code> on Calico, or turn on the chart’s node agent on another plugin.
  </>
);
