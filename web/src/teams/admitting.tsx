import { Link } from 'wouter';
import { useMe } from '../api/session';
import { ConfirmDialog } from '../changes/dialogs';
import { FromFileNotice } from '../config/FromFile';
import { ConfirmedSwitch } from '../ui/ConfirmedSwitch';
import type { Team } from './labels';
import { flip } from './teamDialogs';

/** The two switches that make a team strict. */
export const admissions = {
  admit_platform: {
    title: 'Admit the platform',
    whom: 'the platform',
    on: 'platform namespaces, such as your ingress controller’s and monitoring’s, need no exception to reach it',
    off: 'platform namespaces, such as your ingress controller’s and monitoring’s, need an exception to reach it',
  },
  admit_own_team: {
    title: 'Admit its own namespaces',
    whom: 'its own namespaces',
    on: 'its namespaces need no exception to reach each other',
    off: 'each of its namespaces admits only itself, and needs an exception to reach the others',
  },
};

export type Admission = keyof typeof admissions;

export const allAdmissions = Object.keys(admissions) as Admission[];

export const admissionPreview = (team: string, admission: Admission) => `/preview?team=${team}&${admission}=false`;

interface Props {
  team: Team;
  admission: Admission;
}

function AdmissionDialog({ team, admission, onClose }: Props & { onClose: () => void }) {
  const admits = !team[admission];
  const { whom, on, off } = admissions[admission];
  return (
    <ConfirmDialog
      title={admits ? `Let ${team.name} admit ${whom}?` : `Stop ${team.name} admitting ${whom}?`}
      action={admits ? 'Admit' : 'Stop admitting'}
      done="Team saved"
      write={flip(team, { [admission]: admits })}
      onClose={onClose}
    >
      <p>
        {team.isolated ? 'From now on,' : 'The team is not isolated, so this is not in force yet. Once it is,'}{' '}
        {admits ? on : off}.{' '}
        {!admits && (
          <>
            <Link href={admissionPreview(team.name, admission)} onClick={onClose}>
              See the exceptions that its traffic needs
            </Link>
            .
          </>
        )}
      </p>
      <FromFileNotice record={team} />
    </ConfirmDialog>
  );
}

export function AdmissionSwitch({ team, admission }: Props) {
  return (
    <ConfirmedSwitch
      label={admissions[admission].title}
      checked={team[admission]}
      disabled={!useMe().manages}
      dialog={(close) => <AdmissionDialog team={team} admission={admission} onClose={close} />}
    />
  );
}
