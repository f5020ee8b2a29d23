import { Link } from 'wouter';
import { subjectName, useQuarantines, type Quarantine } from '../api/quarantines';
import { formatTime } from '../text/time';
import { DialogButton } from '../ui/DialogButton';
import { Notice } from '../ui/Notice';
import { Problem } from '../ui/Problem';
import { Sentences } from '../ui/Prose';
import { LiftDialog } from './dialogs';
import { StillPasses } from './labels';

function QuarantineNotice({ quarantine, open }: { quarantine: Quarantine; open?: boolean }) {
  const { applied, deny_by, reason, started_by, created_at, can_lift, warnings } = quarantine;
  const name = subjectName(quarantine);
  const lift = can_lift && (
    <DialogButton
      aria-label={`Lift the quarantine of ${name}`}
      dialog={(close) => <LiftDialog quarantine={quarantine} onClose={close} />}
    >
      Lift
    </DialogButton>
  );
  return (
    <Notice
      tone="bad"
      title={applied ? `${name} is quarantined` : `The quarantine of ${name} is not applied yet`}
      action={lift}
    >
      <p>Reason: {reason}</p>
      <p>
        Started {formatTime(created_at)} by {started_by}. {!can_lift && 'A system admin can lift it.'}
      </p>
      {applied ? (
        <p>The cluster holds its policies{deny_by && `, and a ${deny_by} denies its traffic`}.</p>
      ) : (
        <p>
          The cluster is not known to hold its policies, so anything may still get through. The{' '}
          <Link href="/settings/network">sync status</Link> says why.
        </p>
      )}
      {warnings && <Sentences texts={warnings} />}
      <StillPasses quarantine={quarantine} open={open} />
    </Notice>
  );
}

export function QuarantineNotices({ quarantines = [], open }: { quarantines?: Quarantine[]; open?: boolean }) {
  return quarantines.map((quarantine) => <QuarantineNotice key={quarantine.id} quarantine={quarantine} open={open} />);
}

/** Every quarantine that the user may see. */
export function AllQuarantines() {
  const { data, error } = useQuarantines();
  return error ? <Problem error={error} /> : <QuarantineNotices quarantines={data?.items} />;
}
