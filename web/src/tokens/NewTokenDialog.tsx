import { api } from '../api/client';
import { useMe } from '../api/session';
import { FormDialog } from '../changes/dialogs';
import { ExpiryField, expiryIn, fromExpiry } from '../ui/ExpiryField';
import { CheckField, TextField } from '../ui/fields';
import { SecretDialog } from '../ui/SecretDialog';
import { useDraft } from '../ui/useDraft';

export function NewTokenDialog({ onClose }: { onClose: () => void }) {
  const me = useMe();
  const [draft, bind] = useDraft({
    name: '',
    owner: '',
    readOnly: false,
    auditor: false,
    expiry: expiryIn('90d'),
  });
  const body = () => ({
    name: draft.name.trim(),
    owner: draft.owner.trim() || undefined,
    read_only: draft.readOnly,
    auditor: draft.auditor || undefined,
    expires_at: fromExpiry(draft.expiry),
  });
  return (
    <FormDialog
      title="Create token"
      action="Create token"
      done="Token created"
      write={(query) => api.POST('/tokens', { params: { query }, body: body() })}
      outcome={({ secret = '', warnings }, close) => (
        <SecretDialog title="Copy your token" what="the token" secret={secret} warnings={warnings} onClose={close}>
          It is shown only this once. Bulkhead keeps just a hash of it.
        </SecretDialog>
      )}
      onClose={onClose}
    >
      <TextField
        label="Name"
        name="name"
        required
        hint="What will use it, such as deploy-pipeline."
        {...bind('name')}
      />
      {me.admin && (
        <TextField
          label="Acts as"
          name="owner"
          placeholder={me.name}
          hint="Name another user to give the token only that user’s roles."
          {...bind('owner')}
        />
      )}
      <ExpiryField {...bind('expiry')} />
      <CheckField label="Read-only" name="read_only" {...bind('readOnly')} />
      {me.admin && (
        <CheckField
          label="For an auditor"
          name="auditor"
          hint="It reads everything, as the user named above, and is never a system admin."
          {...bind('auditor')}
        />
      )}
    </FormDialog>
  );
}
