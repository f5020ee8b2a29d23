import { useRefreshAt } from '../api/expiry';
import { FromFileNotice } from '../config/FromFile';
import { DialogButton } from '../ui/DialogButton';
import { Modal, ModalActions, ModalBody } from '../ui/Modal';
import { Notice } from '../ui/Notice';
import { Loaded } from '../ui/Problem';
import { Sentence, Warnings } from '../ui/Prose';
import { Time } from '../ui/Time';
import { setParams, useParam } from '../ui/url';
import { DecisionDialog, DeleteExceptionDialog, ResumeDialog, SuspendDialog } from './decisions';
import { ExceptionForm } from './ExceptionForm';
import { comingExpiry, isOutside, Status, waits, type Exception } from './labels';
import { byAndWhen, LastRequest } from './LastRequest';
import { Terms } from './Terms';
import { useException } from './useException';

const closeException = () => setParams({ exception: undefined });

function Details({ exception }: { exception: Exception }) {
  const { status, status_reason, pending, suspension, can, approved_by, approved_at, last_request: last } = exception;
  const approved = status !== 'requested' && status !== 'declined';
  return (
    <>
      <Terms
        exception={exception}
        more={{
          Status: <Status exception={exception} />,
          Suspended:
            suspension && byAndWhen(suspension.by, suspension.at) + (suspension.reason && `: “${suspension.reason}”`),
          Created: byAndWhen(exception.created_by, exception.created_at),
          Approved: approved && (byAndWhen(approved_by, approved_at) || 'It was not recorded who approved these terms'),
          'Last used':
            approved && (exception.last_used_at ? <Time value={exception.last_used_at} /> : 'No call was seen'),
          ID: <code>{exception.id}</code>,
        }}
      />
      {last && last.outcome !== 'waiting' && <LastRequest request={last} target={exception.target} />}
      <FromFileNotice record={exception} />
      {status_reason && (
        <Notice tone={exception.idle && !exception.in_cluster ? 'neutral' : 'warn'}>
          <Sentence text={status_reason} />
        </Notice>
      )}
      <Warnings warnings={exception.warnings} />
      {waits(exception) && !can.approve && (
        <Notice>
          This waits for {isOutside(exception.target) ? 'a system admin' : 'someone else'} to approve it.{' '}
          {pending ? 'Until then the approved version stays in force.' : 'Until then it opens nothing.'}
        </Notice>
      )}
    </>
  );
}

function Actions({ exception }: { exception: Exception }) {
  const { can, can_suspend, can_resume } = exception;
  if (![...Object.values(can), can_suspend, can_resume].some(Boolean)) return null;
  const props = (close: () => void) => ({ exception, onClose: close, onSaved: closeException });
  const declineVerb = exception.can_withdraw ? 'Withdraw' : 'Decline';
  return (
    <ModalActions>
      {can.delete && (
        <span className="grow">
          <DialogButton dialog={(close) => <DeleteExceptionDialog {...props(close)} />}>Delete</DialogButton>
        </span>
      )}
      {can_suspend && <DialogButton dialog={(close) => <SuspendDialog {...props(close)} />}>Suspend</DialogButton>}
      {can_resume && <DialogButton dialog={(close) => <ResumeDialog {...props(close)} />}>Resume</DialogButton>}
      {can.edit && <DialogButton dialog={(close) => <ExceptionForm {...props(close)} />}>Edit</DialogButton>}
      {can.decline && (
        <DialogButton dialog={(close) => <DecisionDialog verb={declineVerb} {...props(close)} />}>
          {declineVerb}
        </DialogButton>
      )}
      {can.approve && (
        <DialogButton variant="primary" dialog={(close) => <DecisionDialog verb="Approve" {...props(close)} />}>
          Approve
        </DialogButton>
      )}
    </ModalActions>
  );
}

function ExceptionDialog({ id }: { id: string }) {
  const query = useException(id);
  useRefreshAt([query.data && comingExpiry(query.data)], query.dataUpdatedAt);
  return (
    <Modal title="Exception" onClose={closeException}>
      <ModalBody>
        <Loaded query={query}>{(exception) => <Details exception={exception} />}</Loaded>
      </ModalBody>
      {query.data && <Actions exception={query.data} />}
    </Modal>
  );
}

/** Shows `?exception=ID`, `?exception=new` or `?exception=offer` above whichever view is open. */
export function OpenedException() {
  const id = useParam('exception');
  if (!id) return null;
  if (id === 'new' || id === 'offer') return <ExceptionForm key={id} offer={id === 'offer'} onClose={closeException} />;
  return <ExceptionDialog key={id} id={id} />;
}
