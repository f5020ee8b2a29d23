import type { ReactNode } from 'react';
import { Button } from './Button';
import { CopyButton } from './Code';
import { Modal, ModalActions, ModalBody } from './Modal';
import { Notice } from './Notice';
import { Warnings } from './Prose';

interface Props {
  title: string;
  /** What the copy button says that it copies. */
  what: string;
  secret: string;
  warnings?: string[];
  onClose: () => void;
  children: ReactNode;
}

/** Shows a secret that no later request returns. */
export function SecretDialog({ title, what, secret, warnings, onClose, children }: Props) {
  return (
    <Modal
      title={title}
      onClose={onClose}
      ignoreOutsideClick
      holdsUnsaved="The secret is not shown again. Close anyway?"
    >
      <ModalBody>
        <Warnings warnings={warnings} />
        <Notice tone="warn">{children}</Notice>
        <div className="row">
          <input
            className="grow secret"
            aria-label="Secret"
            readOnly
            value={secret}
            onFocus={(event) => event.target.select()}
          />
          <CopyButton text={secret} what={what} />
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
