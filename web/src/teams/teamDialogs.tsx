import { useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { api, ifMatch, type Schema } from '../api/client';
import { useMe } from '../api/session';
import { ConfirmDialog, FormDialog } from '../changes/dialogs';
import type { Write } from '../changes/write';
import { requireTyped, TypedConfirmation } from '../changes/TypedConfirmation';
import { FromFileNotice } from '../config/FromFile';
import { dispositions } from '../namespaces/labels';
import { formatLabels } from '../text/labels';
import { ConfirmedSwitch } from '../ui/ConfirmedSwitch';
import { Choices, TextField } from '../ui/fields';
import { Facts } from '../ui/Page';
import { egressPreview, nodePortModes, type Team } from './labels';
import { fromOwnership, NamespaceFields, toOwnership } from './NamespaceFields';
import { parseTeamLabels, TeamLabelsField } from './TeamLabelsField';

interface Props {
  team: Team;
  onClose: () => void;
}

const identify = (team: Team) => ({ path: { team: team.name }, header: ifMatch(team) });

const patch =
  (team: Team, body: Schema<'TeamPatch'>, namespaces?: Schema<'Disposition'>): Write<Team> =>
  (mode) =>
    api.PATCH('/teams/{team}', { params: { ...identify(team), query: { ...mode, namespaces } }, body });

/** The review's digest guards a switch. If-Match would refuse it until the page has read its own last write. */
export const flip =
  (team: Team, body: Schema<'TeamPatch'>): Write<Team> =>
  (query) =>
    api.PATCH('/teams/{team}', { params: { path: { team: team.name }, query }, body });

function IsolationDialog({ team, onClose }: Props) {
  const isolation = team.isolation === 'on' ? 'off' : 'on';
  return (
    <ConfirmDialog
      title={`Turn isolation ${isolation} for ${team.name}?`}
      action={`Turn ${isolation}`}
      done={`Isolation turned ${isolation}`}
      danger={isolation === 'off'}
      write={flip(team, { isolation })}
      onClose={onClose}
    >
      {isolation === 'on' ? (
        <p>
          While the global switch is on, Bulkhead allows only{' '}
          {team.admit_own_team ? 'the team itself' : 'each namespace itself'}, {team.admit_platform && 'the platform, '}
          open node ports and exceptions.{' '}
          <Link href={`/preview?team=${team.name}`} onClick={onClose}>
            See the exceptions that its traffic needs
          </Link>
          .
        </p>
      ) : (
        <p>
          This removes the policies that isolate it{team.egress === 'restricted' && ' and that restrict its egress'}.
          Any blocked ranges and quarantines, and policies that are not Bulkhead’s, stay in force. Its exceptions are
          kept.
        </p>
      )}
      {isolation === 'on' && team.egress === 'restricted' && (
        <p>
          Its egress is set to restricted, and that takes effect too.{' '}
          <Link href={egressPreview(team.name)} onClick={onClose}>
            See what its outgoing traffic needs
          </Link>
          .
        </p>
      )}
      <FromFileNotice record={team} />
    </ConfirmDialog>
  );
}

export function IsolationSwitch({ team, label }: { team: Team; label: string }) {
  return (
    <ConfirmedSwitch
      label={label}
      checked={team.isolation === 'on'}
      disabled={!useMe().manages}
      dialog={(close) => <IsolationDialog team={team} onClose={close} />}
    />
  );
}

const nodePortChoices = {
  inherit: { title: nodePortModes.inherit, meaning: 'Follow the setting under Network.' },
  open: { title: nodePortModes.open, meaning: 'Everyone is allowed on the exposed ports, other teams included.' },
  closed: { title: nodePortModes.closed, meaning: 'While it is isolated, outsiders need an exception.' },
};

export function NodePortsDialog({ team, onClose }: Props) {
  const [mode, setMode] = useState(team.node_ports);
  return (
    <ConfirmDialog
      title={`Node ports of ${team.name}`}
      action="Save"
      done="Node ports saved"
      choice={mode}
      write={flip(team, { node_ports: mode })}
      onClose={onClose}
    >
      <Choices label="NodePort and LoadBalancer Services" choices={nodePortChoices} value={mode} onChange={setMode} />
    </ConfirmDialog>
  );
}

export function DisplayNameDialog({ team, onClose }: Props) {
  const [text, setText] = useState(team.display_name);
  const write = patch(team, { display_name: text.trim() || null });
  return (
    <FormDialog
      title={`Display name of ${team.name}`}
      action="Save"
      done="Display name saved"
      write={write}
      onClose={onClose}
    >
      <TextField label="Display name" name="display_name" value={text} onChange={setText} />
    </FormDialog>
  );
}

export function LabelsDialog({ team, onClose }: Props) {
  const [text, setText] = useState(formatLabels(team.labels));
  return (
    <FormDialog
      title={`Labels of ${team.name}`}
      action="Save"
      done="Labels saved"
      review={<Facts facts={{ Labels: text.trim() || 'None' }} />}
      write={(mode) => patch(team, { labels: parseTeamLabels(text) ?? null })(mode)}
      onClose={onClose}
    >
      <FromFileNotice record={team} />
      <TeamLabelsField value={text} onChange={setText} />
    </FormDialog>
  );
}

export function NamespacesDialog({ team, onClose }: Props) {
  const [ownership, setOwnership] = useState(toOwnership(team));
  const [disposition, setDisposition] = useState<Schema<'Disposition'>>('keep');
  const [typed, setTyped] = useState('');
  const body = fromOwnership(ownership);
  const kept = [...body.namespaces, ...body.namespace_patterns];
  const leaving = [...team.namespaces, ...team.namespace_patterns].filter((name) => !kept.includes(name)).join(', ');
  const deletes = leaving !== '' && disposition === 'delete';
  const write = patch(team, body, leaving ? disposition : undefined);
  const facts = {
    Namespaces: body.namespaces.join(', ') || 'None',
    Patterns: body.namespace_patterns.join(', '),
    Leaving: leaving && `${leaving}. ${dispositions[disposition].meaning}`,
  };
  return (
    <FormDialog
      title={`Namespaces of ${team.name}`}
      action="Save"
      done="Namespaces saved"
      danger={deletes}
      review={
        <>
          <Facts facts={facts} />
          {deletes && <TypedConfirmation name={team.name} value={typed} onChange={setTyped} />}
        </>
      }
      write={deletes ? requireTyped(team.name, typed, write) : write}
      onClose={onClose}
    >
      <NamespaceFields value={ownership} onChange={setOwnership} />
      {leaving && (
        <Choices
          label={`What becomes of ${leaving}?`}
          choices={dispositions}
          value={disposition}
          onChange={setDisposition}
        />
      )}
    </FormDialog>
  );
}

export function DeleteTeamDialog({ team, onClose }: Props) {
  const [namespaces, setNamespaces] = useState<Schema<'Disposition'>>('keep');
  const [typed, setTyped] = useState('');
  return (
    <ConfirmDialog
      title={`Delete ${team.name}?`}
      action="Delete team"
      done="Team deleted"
      danger
      choice={namespaces}
      write={requireTyped(team.name, typed, (mode) =>
        api.DELETE('/teams/{team}', { params: { ...identify(team), query: { ...mode, namespaces } } }),
      )}
      onSaved={() => navigate('/teams', { replace: true })}
      onClose={onClose}
    >
      <Choices
        label="What becomes of its namespaces?"
        choices={dispositions}
        value={namespaces}
        onChange={setNamespaces}
      />
      <TypedConfirmation name={team.name} value={typed} onChange={setTyped} />
    </ConfirmDialog>
  );
}
