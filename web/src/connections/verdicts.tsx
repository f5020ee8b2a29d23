import { Ban, Check, History, TriangleAlert } from 'lucide-react';
import type { Schema } from '../api/client';
import { Badge } from '../ui/Badge';
import { useChoiceParam } from '../ui/url';

/** The most urgent first. Each has an icon and words of its own, so that none is told by its colour alone. */
export const verdicts = {
  refused: { title: 'Refused', tone: 'bad', Icon: Ban },
  shadow: { title: 'Would be refused', tone: 'warn', Icon: TriangleAlert },
  earlier: { title: 'Refused earlier', tone: 'neutral', Icon: History },
  allowed: { title: 'Allowed', tone: 'good', Icon: Check },
} as const;

export type Verdict = keyof typeof verdicts;

export const byUrgency = Object.keys(verdicts) as Verdict[];

export const shadows = {
  any: 'Would be refused',
  isolation: 'Would be refused if isolated',
  restriction: 'Would be refused if restricted',
};

export type Shadow = keyof typeof shadows;

export const useShadow = () => useChoiceParam('shadow', shadows);

/** A restriction would refuse nearly every call out of a team, and most teams want none. So it counts only if asked for. */
const inShadow = (causes: string[] = [], shadow: Shadow = 'isolation') =>
  causes.some((cause) => shadow === 'any' || cause === shadow);

export function verdictOf({ verdict, policies, would_be_refused_by }: Schema<'Connection'>, shadow?: Shadow): Verdict {
  if (verdict === 'refused') return policies === 'allow' ? 'earlier' : 'refused';
  return inShadow(would_be_refused_by, shadow) ? 'shadow' : 'allowed';
}

export function verdictOfEdge(edge: Schema<'ConnectionEdge'>, shadow?: Shadow): Verdict {
  if (edge.still_refused > 0) return 'refused';
  if (inShadow(edge.would_be_refused_by, shadow)) return 'shadow';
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
