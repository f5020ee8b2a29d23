import { useState } from 'react';
import { api, badInput } from '../api/client';
import { subjectName, type Quarantine, type Subject } from '../api/quarantines';
import { ConfirmDialog } from '../changes/dialogs';
import type { Write } from '../changes/write';
import { TextField } from '../ui/fields';
import { Facts } from '../ui/Page';
import { StillPasses } from './labels';

export function QuarantineDialog({ subject, onClose }: { subject: Subject & { team: string }; onClose: () => void }) {
  const [reason, setReason] = useState('');
  const name = subjectName(subject);
  // The review is made before the reason is typed, so its digest would refuse the write.
  const write: Write<Quarantine> = ({ dry_run, wait }) => {
    if (!dry_run && !reason.trim()) throw badInput('reason', 'Say why, for whoever finds it cut off.');
    const body = { ...subject, reason: dry_run ? 'the reason that you type' : reason.trim() };
    return api.POST('/network/quarantines', { params: { query: { dry_run, wait } }, body });
  };
  return (
    <ConfirmDialog
      title={`Quarantine ${name}?`}
      action="Quarantine"
      done={`Quarantine of ${name} started`}
      danger
      urgent
      write={write}
      found={(quarantine: Quarantine) => <StillPasses quarantine={quarantine} open />}
      onClose={onClose}
    >
      <p>
        This cuts its pods off in both directions, whether or not the team is isolated. It overrides exceptions, the
        platform, node ports and the team’s own pods, until someone lifts it.
      </p>
      <TextField label="Reason" name="reason" spellCheck value={reason} onChange={setReason} />
    </ConfirmDialog>
  );
}

export function LiftDialog({ quarantine, onClose }: { quarantine: Quarantine; onClose: () => void }) {
  const name = subjectName(quarantine);
  return (
    <ConfirmDialog
      title={`Lift the quarantine of ${name}?`}
      action="Lift quarantine"
      done={`Quarantine of ${name} lifted`}
      write={(query) => api.DELETE('/network/quarantines/{id}', { params: { path: { id: quarantine.id }, query } })}
      onClose={onClose}
    >
      <p>Its switches and exceptions take effect again as they are stored now. Any other quarantine stays.</p>
      <Facts facts={{ Reason: quarantine.reason, 'Started by': quarantine.started_by }} />
    </ConfirmDialog>
  );
}
