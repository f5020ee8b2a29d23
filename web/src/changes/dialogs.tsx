import type { UseMutationResult } from '@tanstack/react-query';
import { useEffect, useRef, type ReactNode } from 'react';
import { Button } from '../ui/Button';
import { Modal, ModalActions, ModalBody } from '../ui/Modal';
import { Loaded } from '../ui/Problem';
import { Form, FormProblem } from './Form';
import { PlanView } from './PlanView';
import { StaleNotice } from './StaleNotice';
import { useReviewedWrite, type ReviewedWrite } from './useReviewedWrite';
import { breaksSomething } from './verdict';
import type { Saving } from './write';

interface Props<T> extends Saving<T> {
  title: string;
  /** The label of the button that saves. */
  action: string;
  danger?: boolean;
  /** What to say when the dry run finds nothing to change in the cluster. */
  unchanged?: string;
  onClose: () => void;
  children: ReactNode;
}

const savingOf = <T,>({ write, done, outcome, onSaved, onClose }: Props<T>) => ({
  write,
  done,
  outcome,
  onSaved: onSaved ?? onClose,
});

interface FindingsProps<T> extends Pick<ConfirmProps<T>, 'unchanged' | 'found'> {
  of: ReviewedWrite<T>;
  waiting?: string;
}

function Findings<T>({ of, unchanged, found, waiting }: FindingsProps<T>) {
  return (
    <Loaded query={of.review} waiting={waiting ?? 'Working out what would change…'}>
      {({ reply, revision }) => (
        <>
          {found?.(reply)}
          <PlanView outcome={reply} unchanged={unchanged} unfold={revision !== undefined} />
        </>
      )}
    </Loaded>
  );
}

interface ActionsProps<T> {
  of: ReviewedWrite<T>;
  leave: { label: string; onClick: () => void };
  danger?: boolean;
  disabled: boolean;
  children: string;
}

function Actions<T>({ of: { saving, review }, leave, danger, disabled, children }: ActionsProps<T>) {
  const breaks = breaksSomething(review.data?.reply.dry_run?.impact);
  return (
    <ModalActions>
      {saving && <p className="hint grow">It has been sent, and can no longer be cancelled.</p>}
      <Button disabled={saving} onClick={leave.onClick}>
        {leave.label}
      </Button>
      <Button type="submit" variant={danger || breaks ? 'danger' : 'primary'} disabled={disabled || saving}>
        {saving ? 'Saving…' : children}
      </Button>
    </ModalActions>
  );
}

interface FormProps<T> extends Props<T> {
  /** Shown above the dry run, whose reply it may use. Without it the form saves at once. */
  review?: ReactNode | ((reply: T) => ReactNode);
  wide?: boolean;
  /** Another request that the form's fields make. While it is the latest, its error is the one shown. */
  sideRequest?: Pick<UseMutationResult, 'error' | 'submittedAt' | 'reset'>;
}

/** A form, then what its dry run found, then the write. */
export function FormDialog<T>(props: FormProps<T>) {
  const { title, action, danger, review: terms, wide, sideRequest, unchanged, onClose, children } = props;
  const change = useReviewedWrite(savingOf(props));
  const { review, refused, saving } = change;
  const reviewing = review.isSuccess || (refused && review.isFetching);
  const saves = reviewing || !terms;

  const summary = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // Move the focus off the submit button, so that a second Enter does not save what nobody has read.
    if (reviewing) summary.current?.focus();
  }, [reviewing]);

  const submit = () => {
    if (saving || review.isFetching) return;
    sideRequest?.reset();
    if (saves) change.confirm();
    else change.start();
  };
  const error = sideRequest?.submittedAt ? sideRequest.error : (change.saveError ?? review.error);
  const leave = reviewing ? { label: 'Back', onClick: change.discard } : { label: 'Cancel', onClick: onClose };
  return (
    <Modal title={title} onClose={onClose} wide={wide} locked={saving} ignoreOutsideClick>
      <Form error={error} onSubmit={submit}>
        <ModalBody>
          {reviewing ? (
            <>
              <div ref={summary} tabIndex={-1} className="stack">
                <StaleNotice of={change} />
                {typeof terms === 'function' ? review.data && terms(review.data.reply) : terms}
              </div>
              <Findings of={change} unchanged={unchanged} />
            </>
          ) : (
            // What is saved has to be what was sent, so nothing can be typed in between.
            <div className="stack" inert={review.isFetching || saving}>
              {children}
            </div>
          )}
          <FormProblem />
        </ModalBody>
        <Actions of={change} leave={leave} danger={danger && saves} disabled={review.isFetching}>
          {saves ? action : 'Review'}
        </Actions>
      </Form>
    </Modal>
  );
}

interface ConfirmProps<T> extends Props<T> {
  /** The dry run is made again when this changes. */
  choice?: string;
  /** It can be confirmed while the dry run is slow, or has failed. */
  urgent?: boolean;
  /** Shows what else the dry run's reply holds, above its impact. */
  found?: (reply: T) => ReactNode;
}

/** Shows a write's dry run at once, and lets it be confirmed only after that. */
export function ConfirmDialog<T>(props: ConfirmProps<T>) {
  const { title, action, danger, choice, urgent, unchanged, found, onClose, children } = props;
  const change = useReviewedWrite({ ...savingOf(props), atOnce: true, choice });
  const ready = urgent || change.review.isSuccess;
  const waiting = urgent ? 'Working out what would change. You do not have to wait for it.' : undefined;
  return (
    <Modal title={title} onClose={onClose} locked={change.saving}>
      <Form error={change.saveError} onSubmit={() => ready && change.confirm()}>
        <ModalBody>
          <div className="stack" inert={change.saving}>
            {children}
          </div>
          <StaleNotice of={change} />
          <Findings of={change} unchanged={unchanged} found={found} waiting={waiting} />
          {urgent && change.review.isError && <p>What this changes is not known. You can still go ahead.</p>}
          <FormProblem />
        </ModalBody>
        <Actions of={change} leave={{ label: 'Cancel', onClick: onClose }} danger={danger} disabled={!ready}>
          {action}
        </Actions>
      </Form>
    </Modal>
  );
}
