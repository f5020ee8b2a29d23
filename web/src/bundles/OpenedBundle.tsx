import { deleteBundle, type Bundle } from '../api/bundles';
import { ConfirmDialog } from '../changes/dialogs';
import { FromFileNotice } from '../config/FromFile';
import { Code, CopyButton } from '../ui/Code';
import { DialogButton } from '../ui/DialogButton';
import { Modal, ModalActions, ModalBody } from '../ui/Modal';
import { Notice } from '../ui/Notice';
import { Sentence } from '../ui/Prose';
import { setParams } from '../ui/url';
import { BundleForm } from './BundleForm';
import { BundleTerms, StatusBadge } from './labels';

const leave = () => setParams({ bundle: undefined, granted: undefined });

function DeleteBundleDialog({ bundle, onClose }: { bundle: Bundle; onClose: () => void }) {
  return (
    <ConfirmDialog
      title={`Delete ${bundle.name}?`}
      action="Delete bundle"
      done="Bundle deleted"
      danger
      write={deleteBundle(bundle)}
      onClose={onClose}
      onSaved={leave}
    >
      <p>New pods that ask for it will be refused. Running pods go on, and its sources stay.</p>
    </ConfirmDialog>
  );
}

function Annotation({ bundle: { team, name } }: { bundle: Bundle }) {
  // Quoted, since YAML takes a name such as 2024 or yes for something other than text.
  const text = `bulkhead.dev/inject-${team ? '' : 'cluster-'}bundle: "${name}"`;
  return (
    <>
      <div className="row">
        <p className="grow muted">A pod, or a pod template, asks for it with this annotation.</p>
        <CopyButton text={text} what="the annotation" />
      </div>
      <div className="card">
        <Code label="Annotation">
          <span className="wrapped">{text}</span>
        </Code>
      </div>
    </>
  );
}

export function OpenedBundle({ name, among, mayEdit }: { name: string; among: Bundle[]; mayEdit: boolean }) {
  const bundle = among.find((other) => other.name === name);
  return (
    <Modal title={`Bundle ${name}`} onClose={leave}>
      <ModalBody>
        {bundle ? (
          <>
            <p>
              <StatusBadge bundle={bundle} /> {bundle.status_reason && <Sentence text={bundle.status_reason} />}
              {bundle.status === 'invalid' && ' Pods that would get it are refused.'}
            </p>
            <BundleTerms bundle={bundle} />
            <Annotation bundle={bundle} />
            <FromFileNotice record={bundle} />
          </>
        ) : (
          <Notice tone="neutral">There is no bundle of this name here. It may have been deleted.</Notice>
        )}
      </ModalBody>
      {bundle && mayEdit && (
        <ModalActions>
          <span className="grow">
            <DialogButton dialog={(close) => <DeleteBundleDialog bundle={bundle} onClose={close} />}>
              Delete
            </DialogButton>
          </span>
          <DialogButton
            dialog={(close) => <BundleForm team={bundle.team} bundle={bundle} onClose={close} onSaved={leave} />}
          >
            Edit
          </DialogButton>
        </ModalActions>
      )}
    </Modal>
  );
}
