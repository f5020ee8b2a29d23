import { Link } from 'wouter';
import type { Schema } from '../api/client';
import { useMe } from '../api/session';
import { FromFile } from '../config/FromFile';
import { connection } from '../exceptions/labels';
import { SuggestedException } from '../exceptions/SuggestedException';
import { useException } from '../exceptions/useException';
import { commandsIn } from '../text/server';
import { formatTime } from '../text/time';
import { count } from '../text/words';
import { CopyButton } from '../ui/Code';
import { DialogButton } from '../ui/DialogButton';
import { Sentence } from '../ui/Prose';
import { withParams } from '../ui/url';
import { AcknowledgeDialog, UndoDialog, type Props } from './acknowledging';
import { instancesOf, placeOf, sizeOf, type Finding, type Instance } from './list';

function ExceptionLink({ id }: { id: string }) {
  const { data } = useException(id);
  return <Link href={withParams({ exception: id })}>{data ? `Exception from ${connection(data)}` : 'Exception'}</Link>;
}

/** Names a finding's object, and leads to it if this page can change it. */
function Subject({ object }: { object: string }) {
  const { seesAll } = useMe();
  const [kind, name] = object.split('/');
  if (name && kind === 'Exception') return <ExceptionLink id={name} />;
  return name && kind === 'Namespace' && seesAll ? <Link href={`/namespaces?q=${name}`}>{object}</Link> : object;
}

function Whereabouts({ instance: { team, namespace, object } }: { instance: Instance }) {
  const { sees } = useMe();
  return (
    <span className="hint grow">
      {namespace && namespace !== team && !object.startsWith('Namespace/') && `in ${namespace}${team ? ', ' : ''}`}
      {team && <>team {sees(team) ? <Link href={`/teams/${team}`}>{team}</Link> : team}</>}
    </span>
  );
}

function Toggle(props: Omit<Props, 'onClose'>) {
  const { finding, instances } = props;
  if (!finding.can_acknowledge) return null;
  const [verb, Dialog] = finding.acknowledgement ? ['Reopen', UndoDialog] : ['Acknowledge', AcknowledgeDialog];
  const [only] = instances.length === 1 ? instances : [];
  const label = only ? verb : `${verb} ${props.unlisted ? 'the first' : 'all'} ${instances.length}`;
  return (
    <DialogButton
      aria-label={only ? `${verb} ${placeOf(only)}` : undefined}
      dialog={(close) => <Dialog {...props} onClose={close} />}
    >
      {label}
    </DialogButton>
  );
}

function Instances({ finding }: { finding: Finding }) {
  const instances = instancesOf(finding);
  const unlisted = sizeOf(finding) - instances.length;
  return (
    <details className="instances">
      <summary>Show where</summary>
      <ul>
        {instances.map((instance) => (
          <li key={placeOf(instance)} className="row">
            <span className="name">
              <Subject object={instance.object} />
            </span>
            <Whereabouts instance={instance} />
            <Toggle finding={finding} instances={[instance]} />
          </li>
        ))}
      </ul>
      {unlisted > 0 && <p className="hint">And {unlisted.toLocaleString('en')} more. Search or filter to see them.</p>}
    </details>
  );
}

function Acknowledged({ record }: { record: Schema<'Acknowledgement'> }) {
  const { acknowledged_by, expires_at, reason } = record;
  return (
    <p className="acknowledged">
      <span className="muted">
        Acknowledged by {acknowledged_by}
        {expires_at && ` until ${formatTime(expires_at)}`}:
      </span>{' '}
      {reason} <FromFile record={record} />
    </p>
  );
}

/** One finding, or a group of identical ones. */
export function FindingView({ finding }: { finding: Finding }) {
  const { code, object, message, suggestion, acknowledgement } = finding;
  const instances = instancesOf(finding);
  const size = sizeOf(finding);
  const sameObject = instances.every((instance) => instance.object === object);
  const groupTitle = sameObject ? `${object} in ${count(size, 'namespace')}` : `${object} and ${size - 1} more`;
  return (
    <li>
      <div className="finding">
        <div className="row">
          <h3>{size > 1 ? groupTitle : <Subject object={object} />}</h3>
          {size > 1 ? <span className="grow" /> : <Whereabouts instance={finding} />}
          <code className="muted">{code}</code>
        </div>
        <p className="readable">
          <Sentence text={message} />
        </p>
        {acknowledgement && <Acknowledged record={acknowledgement} />}
        {size > 1 && <Instances finding={finding} />}
        <div className="row finding-actions">
          {commandsIn(message).map((command, index, { length }) => (
            <CopyButton key={command} text={command} what={command}>
              {length > 1 ? `Copy command ${index + 1}` : 'Copy command'}
            </CopyButton>
          ))}
          <Toggle finding={finding} instances={instances} unlisted={size - instances.length} />
        </div>
      </div>
      {suggestion && <SuggestedException suggestion={suggestion} />}
    </li>
  );
}
