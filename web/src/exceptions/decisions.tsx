import { useState } from 'react';
import { api, ifMatch } from '../api/client';
import { ConfirmDialog } from '../changes/dialogs';
import { TextField } from '../ui/fields';
import { connection, isOutside, type Exception } from './labels';
import { Terms } from './Terms';
import { useException } from './useException';

interface Props {
  exception: Exception;
  onClose: () => void;
  onSaved: () => void;
}

const identify = (exception: Exception) => ({ path: { id: exception.id }, header: ifMatch(exception) });

const outcomes = { Approve: 'approved', Decline: 'declined', Withdraw: 'withdrawn' };

export function DecisionDialog({ exception, verb, ...dialog }: Props & { verb: keyof typeof outcomes }) {
  const [note, setNote] = useState('');
  // If someone changes it meanwhile, the write is refused and reviewed again, under its present terms.
  const present = useException(exception.id).data ?? exception;
  const readers = isOutside(exception.target) ? 'The team' : 'Both teams';
  const route = verb === 'Approve' ? '/network/exceptions/{id}/approve' : '/network/exceptions/{id}/decline';
  return (
    <ConfirmDialog
      title={`${verb} this ${exception.pending ? 'edit' : 'request'}?`}
      action={verb}
      done={`Request ${outcomes[verb]}`}
      write={(query) =>
        api.POST(route, { params: { ...identify(exception), query }, body: { note: note || undefined } })
      }
      {...dialog}
    >
      <Terms exception={present} />
      <TextField label="Note" name="note" hint={`Optional. ${readers} can read it.`} value={note} onChange={setNote} />
    </ConfirmDialog>
  );
}

export function SuspendDialog({ exception, ...dialog }: Props) {
  const [reason, setReason] = useState('');
  return (
    <ConfirmDialog
      title="Suspend this exception?"
      action="Suspend"
      done="Exception suspended"
      danger
      urgent
      // The review is made before the reason is typed, so its digest would refuse the write.
      write={({ dry_run, wait }) =>
        api.POST('/network/exceptions/{id}/suspend', {
          params: { path: { id: exception.id }, query: { dry_run, wait } },
          body: { reason: reason.trim() || undefined },
        })
      }
      {...dialog}
    >
      <p>
        The exception from <strong>{connection(exception)}</strong> opens nothing until it is resumed. It keeps its
        terms and its approval. Whether open connections survive depends on the network plugin.
      </p>
      <TextField label="Reason" name="reason" hint="Optional." spellCheck value={reason} onChange={setReason} />
    </ConfirmDialog>
  );
}

export function ResumeDialog({ exception, ...dialog }: Props) {
  const present = useException(exception.id).data ?? exception;
  return (
    <ConfirmDialog
      title="Resume this exception?"
      action="Resume"
      done="Exception resumed"
      write={(query) => api.POST('/network/exceptions/{id}/resume', { params: { ...identify(exception), query } })}
      {...dialog}
    >
      <Terms exception={present} />
    </ConfirmDialog>
  );
}

export function DeleteExceptionDialog({ exception, ...dialog }: Props) {
  return (
    <ConfirmDialog
      title="Delete this exception?"
      action="Delete exception"
      done="Exception deleted"
      danger
      write={(query) => api.DELETE('/network/exceptions/{id}', { params: { ...identify(exception), query } })}
      {...dialog}
    >
      <p>
        This deletes the exception from <strong>{connection(exception)}</strong>. Whether open connections survive
        depends on the network plugin.
      </p>
    </ConfirmDialog>
  );
}
