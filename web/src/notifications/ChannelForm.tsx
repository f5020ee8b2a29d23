import { api, ifMatch, type Schema } from '../api/client';
import { teamNames } from '../api/suggestions';
import { FormDialog } from '../changes/dialogs';
import type { Write } from '../changes/write';
import { FromFileNotice } from '../config/FromFile';
import { CheckField, SelectField, TextField, type Value } from '../ui/fields';
import { PickerField } from '../ui/Picker';
import { SecretDialog } from '../ui/SecretDialog';
import { useDraft } from '../ui/useDraft';
import { ChannelTerms, eventTypes, kinds, type Channel } from './labels';

/** Shows the secret of a write that made one. */
export const showSecret = ({ secret }: Channel, close: () => void) =>
  secret && (
    <SecretDialog title="Copy the signing secret" what="the secret" secret={secret} onClose={close}>
      It is shown only this once. The receiver needs it to check that an event comes from Bulkhead.
    </SecretDialog>
  );

function EventsField({ value, onChange }: Value<string[]>) {
  return (
    <fieldset className="event-types">
      <legend>Events</legend>
      {Object.entries(eventTypes).map(([event, label]) => (
        <CheckField
          key={event}
          label={label}
          name=""
          value={value.includes(event)}
          onChange={(on) => onChange(on ? [...value, event] : value.filter((other) => other !== event))}
        />
      ))}
      <p className="hint">With none ticked, it gets all of them.</p>
    </fieldset>
  );
}

function urlHint(kind: Schema<'ChannelKind'>, channel?: Channel) {
  if (channel && !channel.needs_url) return `Leave it empty to keep the one at ${channel.origin}.`;
  return kind === 'slack'
    ? 'That of an incoming webhook. It is not shown again.'
    : 'Each event is posted to it as JSON.';
}

export function ChannelForm({ channel, onClose }: { channel?: Channel; onClose: () => void }) {
  const [draft, bind] = useDraft({
    name: '',
    kind: channel?.kind ?? 'webhook',
    url: '',
    team: channel?.team ?? '',
    events: channel?.events ?? [],
  });
  const { kind, events } = draft;
  const [name, url, team] = [draft.name.trim(), draft.url.trim(), draft.team.trim()];
  const write: Write<Channel> = (query) =>
    channel
      ? api.PATCH('/notifications/channels/{name}', {
          params: { path: { name: channel.name }, query, header: ifMatch(channel) },
          body: { url: url || undefined, team: team || null, events },
        })
      : api.POST('/notifications/channels', {
          params: { query },
          body: { name, kind, url, team: team || undefined, events },
        });
  return (
    <FormDialog
      title={channel ? `Edit ${channel.name}` : 'Add channel'}
      action={channel ? 'Save' : 'Add'}
      done="Channel saved"
      unchanged="Nothing changes in the cluster."
      review={(reply) => <ChannelTerms channel={reply} />}
      write={write}
      outcome={showSecret}
      onClose={onClose}
    >
      {channel ? (
        <FromFileNotice record={channel} />
      ) : (
        <div className="columns">
          <TextField label="Name" name="name" required {...bind('name')} />
          <SelectField label="Kind" name="kind" options={kinds} {...bind('kind')} />
        </div>
      )}
      <TextField label="URL" name="url" required={!channel} hint={urlHint(kind, channel)} {...bind('url')} />
      <PickerField
        label="Team"
        name="team"
        placeholder="All teams"
        hint="With a team, it carries only what that team may see."
        from={teamNames}
        {...bind('team')}
      />
      <EventsField {...bind('events')} />
    </FormDialog>
  );
}
