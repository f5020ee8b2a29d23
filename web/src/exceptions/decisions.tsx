import { useState } from 'react';
import { api, ifMatch } from '../api/client';
import { ConfirmDialog } from '../changes/dialogs';
import { TextField } from '../ui/fields';
import { connection, type Exception } from './labels';
import { Terms } from './Terms';

interface Props {
  exception: Exception;
  onClose: () => void;
  onSaved: () => void;
}

const identify = (exception: Exception) => ({ path: { id: exception.id }, header: ifMatch(exception) });

const outcomes = { Approve: 'approved', Decline: 'declined', Withdraw: 'withdrawn' };

export function DecisionDialog({ exception, verb, ...dialog }: Props & { verb: keyof typeof outcomes }) {
  const [note, setNote] = useState('');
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
      <Terms exception={exception} />
      <TextField label="Note" name="note" hint="Optional. Both teams can read it." value={note} onChange={setNote} />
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
        It will no longer let new connections through from <strong>{connection(exception)}</strong>. Those that are
        already open may survive.
      </p>
    </ConfirmDialog>
  );
}
