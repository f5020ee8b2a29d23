import { useState, type ReactNode } from 'react';
import { usePlugin } from '../api/plugin';
import { useMe } from '../api/session';
import { allNamespaces, serviceNames, teamlessNamespaces, teamNames } from '../api/suggestions';
import { SelectField, TextField, type Value } from '../ui/fields';
import { Notice } from '../ui/Notice';
import { PickerField } from '../ui/Picker';
import { Sentence } from '../ui/Prose';
import type { EndDraft, SourceDraft, TargetDraft } from './draft';
import { allTeams, outsideKinds, sourceKinds, targetKinds } from './labels';
import { MatchingTeams } from './MatchingTeams';

const teamKinds = { service: sourceKinds.service, team: sourceKinds.team };

const follows = 'It follows teams as they are created, relabelled and deleted.';

const sourceCautions: Partial<Record<SourceDraft['kind'], string>> = {
  teams: follows,
  any: 'Every pod and every address that can reach the cluster. A restricted team still needs an exception of its own.',
  nodes: 'Every node, and so every pod on the host network, such as an ingress controller.',
  'api-server': 'For admission and conversion webhooks, and aggregated APIs.',
  'cilium-ingress': 'Cilium’s own Ingress and Gateway, whoever calls through them. Dormant on any other plugin.',
};

const forRestricted = 'Only a restricted team needs this.';

const targetCautions: Partial<Record<TargetDraft['kind'], string>> = {
  teams: follows,
  domain: forRestricted,
  cidr: `${forRestricted} Blocked ranges stay blocked.`,
  internet: `${forRestricted} It is every public address, and no private or blocked one.`,
  'api-server': `${forRestricted} It follows the API server’s addresses.`,
  namespace: `${forRestricted} It is every pod there, such as those of your monitoring.`,
};

function textOf<Kind>(side: string, { value, onChange }: Value<EndDraft<Kind>>) {
  return (key: 'service' | 'teams' | 'namespace' | 'pods' | 'cidr' | 'domain') => ({
    name: `${side}.${key}`,
    required: true,
    value: value[key],
    onChange: (text: string) => onChange({ ...value, [key]: text }),
  });
}

function TeamsFields({ name, value, onChange }: Value<string> & { name: string }) {
  // Typing a star must not take the field away.
  const [all, setAll] = useState(value === allTeams);
  const choose = (which: string) => {
    setAll(which === 'all');
    onChange(which === 'all' ? allTeams : '');
  };
  return (
    <>
      <SelectField
        label="Teams"
        name={all ? name : ''}
        options={{ all: 'All teams', some: 'Those with certain labels' }}
        value={all ? 'all' : 'some'}
        onChange={choose}
      />
      {!all && (
        <TextField
          label="Team labels"
          name={name}
          required
          hint="Such as tier=web, tier!=web or tier in (web, api)."
          value={value}
          onChange={onChange}
        />
      )}
      <div aria-live="polite">
        <MatchingTeams selector={value} />
      </div>
    </>
  );
}

interface Props<Kind extends string> extends Value<EndDraft<Kind>> {
  side: 'source' | 'target';
  kinds: Partial<Record<Kind, string>>;
  caution?: string;
  /** The only teams to choose from. */
  teams?: string[];
  children: ReactNode;
}

/** The fields that both ends have. */
function EndFields<Kind extends string>({ side, kinds, caution, teams, children, ...end }: Props<Kind>) {
  const { value, onChange } = end;
  const { kind } = value;
  const bind = textOf(side, end);
  const team = {
    label: 'Team',
    name: `${side}.team`,
    value: value.team,
    onChange: (name: string) => onChange({ ...value, team: name, service: '' }),
  };
  return (
    <fieldset className="end stack">
      <legend>{side === 'source' ? 'From' : 'To'}</legend>
      <SelectField
        label="Kind"
        name={`${side} ${side}.kind`}
        hint={caution}
        options={kinds}
        value={kind}
        onChange={(next) => onChange({ ...value, kind: next })}
      />
      {kind in teamKinds &&
        (teams ? (
          <SelectField {...team} options={Object.fromEntries(teams.map((name) => [name, name]))} />
        ) : (
          <PickerField {...team} from={teamNames} required />
        ))}
      {kind === 'service' && (
        <PickerField
          label="Service"
          from={serviceNames(value.team.trim())}
          disabled={!value.team.trim()}
          {...bind('service')}
          name={`${side}.service ${side}.namespace`}
        />
      )}
      {kind === 'teams' && <TeamsFields {...bind('teams')} />}
      {kind === 'cidr' && <TextField label="Range or address" placeholder="203.0.113.0/24" {...bind('cidr')} />}
      {children}
    </fieldset>
  );
}

/** `offer` is set where a team's admin lets another team reach one of their own services. */
export function SourceFields({ offer, ...end }: Value<SourceDraft> & { offer?: boolean }) {
  const { admin, editedTeams } = useMe();
  const { kind } = end.value;
  const bind = textOf('source', end);
  return (
    <EndFields
      side="source"
      kinds={admin ? sourceKinds : teamKinds}
      caution={sourceCautions[kind]}
      teams={admin || offer ? undefined : editedTeams}
      {...end}
    >
      {kind === 'namespace' && (
        <>
          <PickerField label="Namespace" from={allNamespaces} {...bind(kind)} />
          <TextField
            label="Pod labels"
            placeholder="Every pod"
            hint="Optional. Such as app=prometheus."
            {...bind('pods')}
            required={false}
          />
        </>
      )}
    </EndFields>
  );
}

const wildcard = (
  <>
    <code>*.example.com</code> is every name below example.com, at any depth, and not example.com itself.
  </>
);

export function TargetFields({ offer, ...end }: Value<TargetDraft> & { offer?: boolean }) {
  const { admin, ledTeams } = useMe();
  const { kind } = end.value;
  const bind = textOf('target', end);
  return (
    <EndFields
      side="target"
      kinds={admin ? targetKinds : { service: targetKinds.service, ...(!offer && outsideKinds) }}
      teams={offer ? ledTeams : undefined}
      caution={targetCautions[kind]}
      {...end}
    >
      {kind === 'domain' && <TextField label="Domain" placeholder="api.example.com" hint={wildcard} {...bind(kind)} />}
      {kind === 'namespace' &&
        // Members may not list the cluster's namespaces.
        (admin ? (
          <PickerField label="Namespace" from={teamlessNamespaces} {...bind(kind)} />
        ) : (
          <TextField label="Namespace" {...bind(kind)} />
        ))}
    </EndFields>
  );
}

/** Says, before the form is filled in, that this cluster cannot allow a domain. */
export function DomainsUnavailable() {
  const problem = usePlugin().data?.egress.domains.problem;
  if (!problem) return null;
  return (
    <Notice tone="warn" title="An exception to a domain is dormant in this cluster">
      <Sentence text={problem} />
    </Notice>
  );
}
