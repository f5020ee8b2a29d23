import { Link } from 'wouter';
import { quarantineOf } from '../teams/labels';
import { useTeam } from '../teams/useTeam';
import { Notice } from '../ui/Notice';
import { withParams } from '../ui/url';
import type { Shadow } from './verdicts';

const only = (shadow: Shadow) => withParams({ shadow, verdict: undefined, end: undefined });

/** Says what "would be refused" means for a team that has a switch left to turn on. */
export function ShadowMode({ name }: { name: string }) {
  const team = useTeam(name);
  if (!team || quarantineOf(team) || (team.isolated && team.restricted)) return null;
  const missing = [!team.isolated && 'isolated', !team.restricted && 'restricted'].filter(Boolean).join(' or ');
  return (
    <Notice tone="neutral">
      <strong>Shadow mode:</strong> {name} is not {missing}. List what would be refused{' '}
      {!team.isolated && <Link href={only('isolation')}>if it were isolated</Link>}
      {!team.isolated && !team.restricted && ', or '}
      {!team.restricted && <Link href={only('restriction')}>if its egress were restricted</Link>}.
    </Notice>
  );
}
