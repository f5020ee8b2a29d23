import { KeyRound, Plus, UserX } from 'lucide-react';
import { api, type Schema } from '../api/client';
import { usePages } from '../api/records';
import { useMe } from '../api/session';
import { FormDialog } from '../changes/dialogs';
import { Badge } from '../ui/Badge';
import { DialogButton } from '../ui/DialogButton';
import { Notice } from '../ui/Notice';
import { Empty, Page } from '../ui/Page';
import { Sentence } from '../ui/Prose';
import { PagedTable, type Column } from '../ui/Table';
import { Time } from '../ui/Time';
import { NewTokenDialog } from './NewTokenDialog';
import { RevokeUserDialog } from './RevokeUserDialog';

type Token = Schema<'Token'>;

function RevokeDialog({ token, onClose }: { token: Token; onClose: () => void }) {
  return (
    <FormDialog
      title="Revoke this token?"
      action="Revoke"
      done="Token revoked"
      danger
      write={(query) => api.DELETE('/tokens/{id}', { params: { path: { id: token.id }, query } })}
      onClose={onClose}
    >
      <p>
        <strong>{token.name}</strong>, which acts as <strong>{token.owner}</strong>, stops working at once, and the
        browser sessions that it started end.
      </p>
    </FormDialog>
  );
}

function access({ auditor, read_only }: Token) {
  if (auditor) return read_only ? 'Auditor, read-only' : 'Auditor';
  return read_only ? 'Read-only' : 'Read and write';
}

const columns: Column<Token>[] = [
  { title: 'Name', cell: ({ name }) => <span className="name">{name}</span> },
  {
    title: 'Acts as',
    cell: ({ owner, suspended, warnings }) => (
      <>
        {owner} {suspended && <Badge tone="bad">Suspended</Badge>}
        {warnings?.map((warning) => (
          <p key={warning} className="hint">
            <Sentence text={warning} />
          </p>
        ))}
      </>
    ),
  },
  { title: 'Access', cell: (token) => <Badge>{access(token)}</Badge> },
  { title: 'Last used', kind: 'tight', cell: ({ last_used_at }) => <Time value={last_used_at} /> },
  {
    title: 'Expires',
    kind: 'tight',
    cell: ({ expires_at, expired }) => (
      <>
        {expired && <Badge tone="bad">Expired</Badge>} <Time value={expires_at} ahead={!expired} />
      </>
    ),
  },
];

const revoke = (me: string, anyones: boolean): Column<Token> => ({
  title: 'Actions',
  kind: 'actions',
  cell: (token) =>
    (anyones || token.owner === me) && (
      <DialogButton
        aria-label={token.owner === me ? `Revoke ${token.name}` : `Revoke ${token.name} of ${token.owner}`}
        dialog={(close) => <RevokeDialog token={token} onClose={close} />}
      >
        Revoke
      </DialogButton>
    ),
});

export function TokensPage() {
  const me = useMe();
  const pages = usePages(
    ['tokens'],
    (query) => api.GET('/tokens', { params: { query } }),
    ({ expired, expires_at }) => (expired ? undefined : expires_at),
  );
  const create = me.can_create_tokens && (
    <DialogButton variant="primary" icon={Plus} dialog={(close) => <NewTokenDialog onClose={close} />}>
      Create token
    </DialogButton>
  );
  return (
    <Page
      title="API tokens"
      above="Settings"
      description="For the command line and other programs. A token can do no more than its owner, except that an auditor’s reads everything."
      actions={
        <>
          {me.manages && (
            <DialogButton icon={UserX} dialog={(close) => <RevokeUserDialog onClose={close} />}>
              Revoke a user
            </DialogButton>
          )}
          {create}
        </>
      }
    >
      {!create && <Notice tone="neutral">You signed in with an API token, and one token cannot create another.</Notice>}
      <PagedTable
        label="API tokens"
        pages={pages}
        columns={me.read_only ? columns : [...columns, revoke(me.name, me.admin)]}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={KeyRound} title="No tokens yet">
            The command line reads one from BULKHEAD_TOKEN, or gets its own with <code>bulkhead login</code>.
          </Empty>
        }
      />
    </Page>
  );
}
