import { useState } from 'react';
import { useRoute } from 'wouter';
import { api, badInput, ifMatch, type Schema } from '../api/client';
import { useMe } from '../api/session';
import { useSettings } from '../api/settings';
import { FormDialog } from '../changes/dialogs';
import type { Write } from '../changes/write';
import { describeExpiry, ExpiryField, type Expiry } from '../ui/ExpiryField';
import { CheckField, TextField } from '../ui/fields';
import { Notice } from '../ui/Notice';
import { Facts } from '../ui/Page';
import { useDraft } from '../ui/useDraft';
import { draftOf, newDraft, sourceOf, targetOf, toBody, toPatch, toSuggested } from './draft';
import { DomainsUnavailable, SourceFields, TargetFields } from './EndFields';
import { waits, withoutPorts, type Exception } from './labels';
import { PortsField } from './PortsField';
import { WithTeams } from './Terms';

const wording = {
  add: { title: 'Add exception', action: 'Add exception', done: 'Exception added' },
  edit: { title: 'Edit exception', action: 'Save', done: 'Exception saved' },
  offer: { title: 'Offer access', action: 'Offer access', done: 'Access offered' },
  offerWaits: {
    title: 'Offer access',
    action: 'Send request',
    done: 'Request sent',
    unchanged: 'The calling team is restricted, so this opens nothing until a system admin approves it.',
  },
  request: {
    title: 'Request exception',
    action: 'Send request',
    done: 'Request sent',
    unchanged: 'A request opens nothing until it is approved, so there is no policy to show yet.',
  },
  requestEdit: {
    title: 'Request an edit',
    action: 'Send request',
    done: 'Request sent',
    unchanged: 'The edit waits for approval. Whatever is approved now stays in force until then.',
  },
  withdraw: {
    title: 'Request an edit',
    action: 'Withdraw',
    done: 'Request withdrawn',
    unchanged: 'The approved terms stay in force.',
  },
};

/** What a member's write comes to, which only its dry run can tell. */
function askedBy(exception: Exception | undefined, offer: boolean, reply?: Exception): keyof typeof wording {
  if (!exception && offer) return reply && waits(reply) ? 'offerWaits' : 'offer';
  if (!exception) return reply && !waits(reply) ? 'offer' : 'request';
  // Asking for the approved terms again takes back the edit that waits.
  if (reply && !waits(reply)) return exception.pending ? 'withdraw' : 'edit';
  return 'requestEdit';
}

interface Props {
  /** The one to edit. Without it the form makes a new one. */
  exception?: Exception;
  /** What a new one starts from. */
  suggestion?: Schema<'NewException'>;
  /** A team's admin lets another team reach one of their own services. */
  offer?: boolean;
  onClose: () => void;
  onSaved?: () => void;
}

export function ExceptionForm({ exception, suggestion, offer = false, ...dialog }: Props) {
  const { admin, editedTeams, ledTeams } = useMe();
  const offers = offer && !admin;
  const [, shown] = useRoute('/teams/:team/*');
  const [initial] = useState(() => {
    if (suggestion) return draftOf(suggestion, suggestion);
    if (offers) return newDraft(undefined, ledTeams.find((team) => team === shown?.team) ?? ledTeams[0]);
    if (!exception) return newDraft(admin ? undefined : editedTeams[0]);
    // An editor starts from the pending edit. An admin starts from the approved terms.
    return draftOf(exception, admin ? exception : (exception.pending ?? exception));
  });
  const [typed, bind] = useDraft(initial);
  const { require_reason: needsReason, max_exception_days: maxDays } = useSettings().data ?? {};
  const [opened] = useState(Date.now);
  // Under a limit, only an exception that never expired can stay so. A new one starts with the longest life.
  const mayLast = !maxDays || (Boolean(exception) && initial.expiry.choice === 'never');
  const longest: Expiry = { choice: `${maxDays ?? 0}d`, date: '', since: opened };
  const draft = !mayLast && typed.expiry.choice === 'never' ? { ...typed, expiry: longest } : typed;
  const [tried, setTried] = useState<Exception>();
  const [refusedInside, setRefusedInside] = useState(false);
  const send: Write<Exception> = async (query) => {
    if (!exception) {
      const body = suggestion ? toSuggested(draft, initial, suggestion) : toBody(draft);
      return api.POST('/network/exceptions', { params: { query }, body });
    }
    const params = { path: { id: exception.id }, header: ifMatch(exception), query };
    const reply = await api.PATCH('/network/exceptions/{id}', { params, body: toPatch(draft, initial) });
    // Only the server knows whether two spellings, such as 80 and 80/tcp, are the same terms.
    if (reply.data?.dry_run?.total_records === 0) {
      throw badInput('', `Nothing is changed, so there is nothing to ${admin ? 'save' : 'send'}.`);
    }
    return reply;
  };
  const write: Write<Exception> = async (query) => {
    const reply = await send(query);
    if (reply.data?.dry_run) setTried(reply.data);
    // Only the server knows which team a namespace is in.
    if ((reply.error as Schema<'Problem'> | undefined)?.code === 'same-team') setRefusedInside(true);
    return reply;
  };
  const source = sourceOf(draft.source);
  const target = targetOf(draft.target);
  const ends = { From: <WithTeams end={source} />, To: <WithTeams end={target} /> };
  const inside = refusedInside || draft.insideTeam || (Boolean(source.team) && source.team === target.team);
  const words = wording[admin ? (exception ? 'edit' : 'add') : askedBy(exception, offers, tried)];
  const review = (
    <Facts
      facts={{
        ...ends,
        Ports: draft.ports.trim() || withoutPorts(target),
        Reason: draft.reason,
        Expires: describeExpiry(draft.expiry),
        Labels: draft.labels.trim(),
      }}
    />
  );
  return (
    <FormDialog {...words} review={review} write={write} {...dialog}>
      {admin && exception?.pending && (
        <Notice tone="warn" title={`An edit by ${exception.requested_by?.join(', ')} is waiting`}>
          These are the approved terms. Changing them supersedes that edit, which can then no longer be approved.
        </Notice>
      )}
      {exception && !admin ? (
        <Facts facts={ends} />
      ) : (
        <div className="columns">
          <SourceFields offer={offers} {...bind('source')} />
          <TargetFields offer={offers} {...bind('target')} />
        </div>
      )}
      {inside && (
        <CheckField
          label="Prepare a strict team or service"
          name="inside_team"
          hint="Both ends are in one team. Tick this to add the exception while that traffic is still allowed without it."
          {...bind('insideTeam')}
        />
      )}
      {target.kind === 'domain' && <DomainsUnavailable />}
      <PortsField target={target} {...bind('ports')} />
      <TextField
        label="Reason"
        name="reason"
        spellCheck
        placeholder="Why is this connection needed?"
        required={needsReason && (!exception || initial.reason !== '')}
        hint={needsReason && 'The settings require a reason.'}
        {...bind('reason')}
      />
      <ExpiryField optional={mayLast} maxDays={maxDays} {...bind('expiry')} value={draft.expiry} />
      <TextField
        label="Labels"
        name="labels"
        hint="Optional. Such as ticket=OPS-123. They change nothing that is allowed."
        {...bind('labels')}
      />
    </FormDialog>
  );
}
