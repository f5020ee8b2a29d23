import { ListChecks } from 'lucide-react';
import { Link } from 'wouter';
import { useGuardrails } from '../api/guardrails';
import { useRules, type Rule } from '../api/rules';
import { useMe } from '../api/session';
import { FromFile } from '../config/FromFile';
import { codes, modes, Unavailable, WebhookTrouble } from '../guardrails/labels';
import { count } from '../text/words';
import { AddButton } from '../ui/AddButton';
import { Badge } from '../ui/Badge';
import { Notice } from '../ui/Notice';
import { Empty, Section } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { Sentence } from '../ui/Prose';
import { Table, type Column } from '../ui/Table';
import { setParams, useParam } from '../ui/url';
import { conditionOf, StatusBadge } from './labels';
import { OpenedRule } from './OpenedRule';
import { RuleForm } from './RuleForm';

const ruleUrl = ({ team, name }: Rule) => `${team ? `/teams/${team}/rules` : '/settings/guardrails'}?rule=${name}`;

const columns: Column<Rule>[] = [
  {
    title: 'Rule',
    kind: 'wide',
    cell: (rule) => (
      <>
        <Link href={ruleUrl(rule)} className="row-link name">
          {rule.name}
        </Link>{' '}
        {rule.module && <Badge>{rule.mutating ? 'Mutating module' : 'Module'}</Badge>} <FromFile record={rule} />
        <p className="hint clamp">{rule.message}</p>
      </>
    ),
  },
  { title: 'Resources', kind: 'prose', cell: ({ resources }) => codes(resources) },
  { title: 'Mode', kind: 'tight', cell: ({ mode }) => modes[mode].title },
  {
    title: 'Status',
    cell: (rule) => (
      <>
        <div className="row">
          <StatusBadge rule={rule} />
          {rule.type_warnings.length > 0 && (
            <Badge tone="warn">{count(rule.type_warnings.length, 'type warning')}</Badge>
          )}
          {rule.status === 'active' && rule.warnings?.length ? (
            <Badge tone="warn">{count(rule.warnings.length, 'warning')}</Badge>
          ) : null}
        </div>
        {rule.status !== 'active' && (
          <p className="hint">
            <Sentence text={conditionOf(rule)} />
          </p>
        )}
      </>
    ),
  },
];

const allTeams = 'Rules for all teams';

const RuleTable = ({ label, rules }: { label: string; rules: Rule[] }) => (
  <Table label={label} columns={columns} rows={rules} rowKey={({ name }) => name} />
);

/** A team's own rules, or without a team the system admins'. `?rule=NAME` opens one, and `?new=rule` the form. */
export function RulesSection({ team }: { team?: string }) {
  const me = useMe();
  const query = useRules(team);
  const opened = useParam('rule');
  const adding = useParam('new') === 'rule';
  const mayEdit = team ? me.writesAs('admin', team) : me.manages;
  const title = team ? 'Rules' : allTeams;
  const add = mayEdit && (
    <AddButton params={{ new: 'rule' }} variant={team ? 'primary' : 'plain'}>
      Add rule
    </AddButton>
  );
  return (
    <Section
      title={title}
      description={
        team
          ? 'What each create and update in the team’s namespaces has to meet, whoever makes it.'
          : 'Written by system admins, and not limited by the allow list.'
      }
      actions={add}
    >
      <Loaded query={query}>
        {({ items }) => (
          <>
            {items.length > 0 ? (
              <RuleTable label={title} rules={items} />
            ) : (
              <Empty icon={ListChecks} title="No rules yet">
                A rule is a CEL expression, such as one that asks every Deployment for an owner label.
              </Empty>
            )}
            {opened && (
              <OpenedRule
                key={opened}
                name={opened}
                rules={items}
                mayEdit={mayEdit}
                mayTry={me.admin || me.teams.some((role) => role.team === team)}
              />
            )}
          </>
        )}
      </Loaded>
      {adding && mayEdit && <RuleForm team={team} onClose={() => setParams({ new: undefined })} />}
    </Section>
  );
}

/** A team's tab. It lists the admins' rules too, since they deny the team's writes as well. */
export function TeamRules({ team }: { team: string }) {
  const guardrails = useGuardrails().data;
  const shared = useRules().data?.items ?? [];
  const modeLimit = guardrails?.team_rules.mode ?? 'deny';
  return (
    <>
      {guardrails && <Unavailable guardrails={guardrails} />}
      {guardrails && <WebhookTrouble guardrails={guardrails} />}
      {modeLimit !== 'deny' && (
        <Notice>
          A system admin has {modeLimit === 'off' ? 'switched all rules off' : 'set all rules to only warn'}, under{' '}
          <Link href="/settings/guardrails">Guardrails</Link>.
        </Notice>
      )}
      <RulesSection team={team} />
      {shared.length > 0 && (
        <Section title={allTeams} description="Written by system admins. They apply here too.">
          <RuleTable label={allTeams} rules={shared} />
        </Section>
      )}
    </>
  );
}
