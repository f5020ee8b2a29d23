import type { Rule } from '../api/rules';
import { codes, modes } from '../guardrails/labels';
import { capitalize } from '../text/words';
import { Badge } from '../ui/Badge';
import { Code } from '../ui/Code';
import { Facts } from '../ui/Page';

const tones = { active: 'good', rejected: 'bad', inactive: 'neutral' } as const;

export const StatusBadge = ({ rule }: { rule: Rule }) => (
  <Badge tone={tones[rule.status]}>{capitalize(rule.status)}</Badge>
);

export const conditionOf = (rule: Rule) => rule.conditions.map(({ message }) => message).join('; ');

export type Terms = Pick<Rule, 'team' | 'name' | 'resources' | 'expression' | 'message' | 'mode'>;

export function RuleTerms({ rule }: { rule: Terms }) {
  return (
    <>
      <Facts
        facts={{
          'Holds in': rule.team ? `Team ${rule.team}` : 'All teams',
          Resources: codes(rule.resources),
          Mode: modes[rule.mode].title,
          Message: rule.message,
        }}
      />
      <div className="card">
        <Code label="Expression">
          <span className="wrapped">{rule.expression.trim()}</span>
        </Code>
      </div>
    </>
  );
}
