import { api, type Schema } from '../api/client';
import { useMe } from '../api/session';
import { FormDialog } from '../changes/dialogs';
import { Button } from '../ui/Button';
import { CopyButton } from '../ui/Code';
import { ExpiryField, expiryIn, fromExpiry } from '../ui/ExpiryField';
import { CheckField, TextField } from '../ui/fields';
import { Modal, ModalActions, ModalBody } from '../ui/Modal';
import { Notice } from '../ui/Notice';
import { Warnings } from '../ui/Prose';
import { useDraft } from '../ui/useDraft';

function SecretDialog({ token, onClose }: { token: Schema<'Token'>; onClose: () => void }) {
  const { secret = '', warnings } = token;
  return (
    <Modal
      title="Copy your token"
      onClose={onClose}
      ignoreOutsideClick
      holdsUnsaved="The secret is not shown again. Close anyway?"
    >
      <ModalBody>
        <Warnings warnings={warnings} />
        <Notice tone="warn">It is shown only this once. Bulkhead keeps just a hash of it.</Notice>
        <div className="row">
          <input
            className="grow secret"
            aria-label="Secret"
            readOnly
            value={secret}
            onFocus={(event) => event.target.select()}
          />
          <CopyButton text={secret} what="the token" />
        </div>
      </ModalBody>
      <ModalActions>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </ModalActions>
    </Modal>
  );
}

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
      outcome={(token, close) => <SecretDialog token={token} onClose={close} />}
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
