import { Ban, Check, History, TriangleAlert } from 'lucide-react';
import type { Schema } from '../api/client';
import { Badge } from '../ui/Badge';

/** The most urgent first. Each has an icon and words of its own, so that none is told by its colour alone. */
export const verdicts = {
  refused: { title: 'Refused', tone: 'bad', Icon: Ban },
  shadow: { title: 'Would be refused', tone: 'warn', Icon: TriangleAlert },
  earlier: { title: 'Refused earlier', tone: 'neutral', Icon: History },
  allowed: { title: 'Allowed', tone: 'good', Icon: Check },
} as const;

export type Verdict = keyof typeof verdicts;

export const byUrgency = Object.keys(verdicts) as Verdict[];

export function verdictOf({ verdict, policies, would_be_refused_by = [] }: Schema<'Connection'>): Verdict {
  if (verdict === 'refused') return policies === 'allow' ? 'earlier' : 'refused';
  return would_be_refused_by.length > 0 ? 'shadow' : 'allowed';
}

export function verdictOfEdge(edge: Schema<'ConnectionEdge'>): Verdict {
  if (edge.still_refused > 0) return 'refused';
  if (edge.would_be_refused > 0) return 'shadow';
  return edge.allowed > 0 ? 'allowed' : 'earlier';
}

export function VerdictBadge({ verdict }: { verdict: Verdict }) {
  const { title, tone, Icon } = verdicts[verdict];
  return (
    <Badge tone={tone}>
      <Icon aria-hidden />
      {title}
    </Badge>
  );
}
