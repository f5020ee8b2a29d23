import { Link } from 'wouter';
import { api, ifMatch } from '../api/client';
import { useRecord } from '../api/records';
import { useMe } from '../api/session';
import { ConfirmDialog } from '../changes/dialogs';
import { FromFile } from '../config/FromFile';
import { DialogButton } from '../ui/DialogButton';
import { Notice } from '../ui/Notice';
import { Page } from '../ui/Page';
import { Loaded } from '../ui/Problem';
import { goTo } from '../ui/url';
import { ChannelForm, showSecret } from './ChannelForm';
import { Deliveries } from './Deliveries';
import { channelsPath, ChannelTerms, type Channel } from './labels';

const route = '/notifications/channels/{name}';
const unchanged = 'Nothing changes in the cluster.';

function Actions({ channel }: { channel: Channel }) {
  const params = { path: { name: channel.name }, header: ifMatch(channel) };
  const remove = (close: () => void) => (
    <ConfirmDialog
      title={`Delete ${channel.name}?`}
      action="Delete channel"
      done="Channel deleted"
      danger
      unchanged={unchanged}
      write={(query) => api.DELETE(route, { params: { ...params, query } })}
      onClose={close}
      onSaved={() => goTo(channelsPath, { replace: true })}
    >
      <p>Nothing more is sent to it. An undo does not bring its URL or its secret back.</p>
    </ConfirmDialog>
  );
  const rotate = (close: () => void) => (
    <ConfirmDialog
      title="Rotate the secret?"
      action="Rotate secret"
      done="Secret rotated"
      danger
      unchanged={unchanged}
      write={(query) => api.PATCH(route, { params: { ...params, query }, body: { rotate_secret: true } })}
      outcome={showSecret}
      onClose={close}
    >
      <p>Events are signed with a new secret at once. Those that the receiver refuses until it has it are retried.</p>
    </ConfirmDialog>
  );
  return (
    <>
      <DialogButton dialog={remove}>Delete</DialogButton>
      {channel.kind === 'webhook' && !channel.needs_url && <DialogButton dialog={rotate}>Rotate secret</DialogButton>}
      <DialogButton dialog={(close) => <ChannelForm channel={channel} onClose={close} />}>Edit</DialogButton>
    </>
  );
}

export function ChannelPage({ name }: { name: string }) {
  const { manages } = useMe();
  const query = useRecord(['channel', name], () => api.GET(route, { params: { path: { name } } }));
  return (
    <Page
      title={name}
      above={<Link href={channelsPath}>Notifications</Link>}
      badge={query.data && <FromFile record={query.data} />}
      actions={manages && query.data && <Actions channel={query.data} />}
    >
      <Loaded query={query}>
        {(channel) => (
          <>
            {channel.needs_url && (
              <Notice tone="warn" title="Nothing is sent to this channel">
                A config file or an undo left it without a URL. A system admin sets one with Edit.
              </Notice>
            )}
            <ChannelTerms channel={channel} />
            <Deliveries channel={channel} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
