import { apiRoot } from '../api/client';
import { deleteRule, type Rule } from '../api/rules';
import { ConfirmDialog } from '../changes/dialogs';
import { Form, FormProblem } from '../changes/Form';
import { FromFileNotice } from '../config/FromFile';
import { Code } from '../ui/Code';
import { DialogButton } from '../ui/DialogButton';
import { Modal, ModalActions, ModalBody } from '../ui/Modal';
import { Notice } from '../ui/Notice';
import { Sentence } from '../ui/Prose';
import { setParams } from '../ui/url';
import { conditionOf, RuleTerms, StatusBadge } from './labels';
import { RuleForm } from './RuleForm';
import { Trial, useTrial } from './Trial';

const leave = () => setParams({ rule: undefined });

function DeleteRuleDialog({ rule, onClose }: { rule: Rule; onClose: () => void }) {
  return (
    <ConfirmDialog
      title={`Delete ${rule.name}?`}
      action="Delete rule"
      done="Rule deleted"
      danger
      write={deleteRule(rule)}
      onClose={onClose}
      onSaved={leave}
    >
      <p>Writes will no longer be checked against it. To keep it for later, set its mode to off.</p>
    </ConfirmDialog>
  );
}

function TypeWarnings({ warnings }: { warnings: string[] }) {
  if (warnings.length === 0) return null;
  return (
    <>
      <Notice tone="warn" title="The cluster’s type check found a fault">
        A write fails the rule if the expression reads a field that does not exist.
      </Notice>
      <div className="card">
        <Code label="Type warnings">
          <span>{warnings.join('\n')}</span>
        </Code>
      </div>
    </>
  );
}

function SavedTrial({ rule }: { rule: Rule }) {
  const trial = useTrial(rule);
  return (
    <div className="card folds">
      <details>
        <summary>Try it on a manifest</summary>
        <Form error={trial.request.error} onSubmit={trial.run}>
          <Trial trial={trial} rows={8} />
          <FormProblem />
        </Form>
      </details>
    </div>
  );
}

interface Props {
  name: string;
  /** Absent if there is no rule of that name. */
  rule?: Rule;
  mayEdit: boolean;
  mayTry: boolean;
}

export function OpenedRule({ name, rule, mayEdit, mayTry }: Props) {
  return (
    <Modal title={`Rule ${name}`} onClose={leave}>
      <ModalBody>
        {rule ? (
          <>
            <p>
              <StatusBadge rule={rule} /> <Sentence text={conditionOf(rule)} />
            </p>
            <RuleTerms rule={rule} />
            {rule.module && (
              <p>
                <a href={`${apiRoot}/guardrails/modules/${rule.module}`} download={`${rule.name}.wasm`}>
                  Download the module
                </a>
              </p>
            )}
            <TypeWarnings warnings={rule.type_warnings} />
            <FromFileNotice record={rule} />
            {mayTry && (mayEdit || !rule.module) && <SavedTrial rule={rule} />}
          </>
        ) : (
          <Notice tone="neutral">There is no rule of this name. It may have been deleted.</Notice>
        )}
      </ModalBody>
      {rule && mayEdit && (
        <ModalActions>
          <span className="grow">
            <DialogButton dialog={(close) => <DeleteRuleDialog rule={rule} onClose={close} />}>Delete</DialogButton>
          </span>
          <DialogButton dialog={(close) => <RuleForm team={rule.team} rule={rule} onClose={close} onSaved={leave} />}>
            Edit
          </DialogButton>
        </ModalActions>
      )}
    </Modal>
  );
}
