import type { Schema } from '../api/client';
import { hasGaps } from '../traffic/Watched';
import type { Tone } from '../ui/Badge';

type Impact = Schema<'Impact'>;

export const breaksSomething = (impact?: Impact) =>
  Boolean(impact && (impact.total_breaks > 0 || impact.hidden_breaks));

const isUncertain = ({ complete, total_unknown, hidden }: Impact) => !complete || total_unknown > 0 || hidden;

export const needsAttention = (impact: Impact) => breaksSomething(impact) || isUncertain(impact);

/** Green takes evidence: traffic was compared, and nothing limits the result. Having found nothing is only grey. */
export function toneOf(impact: Impact): Tone {
  if (breaksSomething(impact)) return 'bad';
  if (isUncertain(impact)) return 'warn';
  if (impact.total_opens > 0) return 'info';
  return impact.observed > 0 && impact.notes.length === 0 && !hasGaps(impact.watched) ? 'good' : 'neutral';
}
