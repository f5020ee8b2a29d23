import { navigate } from 'wouter/use-browser-location';
import { api, type Schema } from '../api/client';
import { FormDialog } from '../changes/dialogs';
import { SelectField, TextField } from '../ui/fields';
import { Facts } from '../ui/Page';
import { useDraft } from '../ui/useDraft';
import { egressModes, nodePortModes, type Team } from './labels';
import { fromOwnership, NamespaceFields, toOwnership } from './NamespaceFields';
import { parseTeamLabels, TeamLabelsField } from './TeamLabelsField';

const isolationModes = { default: 'On, unless it is running already', on: 'On', off: 'Off' };

function describeIsolation({ isolation, isolated }: Team) {
  if (isolation === 'off') return 'Off';
  return isolated ? 'On' : 'On, and takes effect with the global switch';
}

function describeEgress({ egress, restricted }: Team) {
  return egress === 'restricted' && !restricted ? 'Restricted, once it is isolated' : egressModes[egress];
}

export function NewTeamDialog({ onClose }: { onClose: () => void }) {
  const [draft, bind] = useDraft({
    name: '',
    displayName: '',
    labels: '',
    ownership: toOwnership(),
    isolation: 'default' as keyof typeof isolationModes,
    nodePorts: 'inherit' as Schema<'TeamNodePorts'>,
    egress: 'open' as Schema<'Egress'>,
  });
  const name = draft.name.trim();
  const { namespaces, ...owned } = fromOwnership(draft.ownership);
  const body: Schema<'NewTeam'> = {
    name,
    display_name: draft.displayName.trim() || undefined,
    namespaces: namespaces.length > 0 ? namespaces : undefined,
    ...owned,
    isolation: draft.isolation === 'default' ? undefined : draft.isolation,
    off_if_running: true,
    node_ports: draft.nodePorts,
    egress: draft.egress,
  };
  const facts = (team: Team) => ({
    Team: name,
    Namespaces: team.namespace_details.map((namespace) => namespace.name).join(', '),
    Patterns: owned.namespace_patterns.join(', '),
    Labels: draft.labels.trim(),
    Isolation: describeIsolation(team),
    Egress: describeEgress(team),
  });
  return (
    <FormDialog
      title="Create team"
      action="Create team"
      done="Team created"
      review={(team: Team) => <Facts facts={facts(team)} />}
      write={(query) =>
        api.POST('/teams', { params: { query }, body: { ...body, labels: parseTeamLabels(draft.labels) } })
      }
      onSaved={() => navigate(`/teams/${name}`, { replace: true })}
      onClose={onClose}
    >
      <div className="columns">
        <TextField label="Name" name="name" required hint="Lower-case letters, digits and hyphens." {...bind('name')} />
        <TextField label="Display name" name="display_name" hint="Optional." {...bind('displayName')} />
      </div>
      <NamespaceFields placeholder={namespaces.length > 0 ? undefined : name} {...bind('ownership')} />
      <div className="columns">
        <SelectField
          label="Isolation"
          name="isolation"
          hint={
            draft.isolation === 'default' &&
            'It starts off if it adopts or matches a namespace that is not isolated yet.'
          }
          options={isolationModes}
          {...bind('isolation')}
        />
        <SelectField label="Node ports" name="node_ports" options={nodePortModes} {...bind('nodePorts')} />
      </div>
      <SelectField
        label="Egress"
        name="egress"
        hint="While it is isolated, a restricted team reaches only cluster DNS, itself and the targets of its exceptions."
        options={egressModes}
        {...bind('egress')}
      />
      <TeamLabelsField {...bind('labels')} />
    </FormDialog>
  );
}
