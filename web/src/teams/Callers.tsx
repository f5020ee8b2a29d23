import { Link } from 'wouter';
import { api, type Schema } from '../api/client';
import { useRecord } from '../api/records';
import { splitService } from '../exceptions/draft';
import { StillPasses } from '../quarantine/labels';
import { formatPorts } from '../text/ports';
import { capitalize } from '../text/words';
import { Badge } from '../ui/Badge';
import { Modal, ModalBody } from '../ui/Modal';
import { Notice } from '../ui/Notice';
import { Loaded } from '../ui/Problem';
import { Marked, Sentence, Sentences } from '../ui/Prose';
import { LongTable, type Column } from '../ui/Table';
import { setParams, useParam, withParams } from '../ui/url';

const columns: Column<Schema<'Caller'>>[] = [
  {
    title: 'Who',
    cell: ({ who, uncertain = [] }) => (
      <>
        <Marked text={/^[a-z]+( |$)/.test(who) ? capitalize(who) : who} />{' '}
        {uncertain.length > 0 && <Badge tone="warn">Uncertain</Badge>}
      </>
    ),
  },
  { title: 'Pod ports', cell: ({ ports }) => formatPorts(ports) || 'Every port' },
  {
    title: 'Why',
    kind: 'wide',
    cell: ({ why, exception, notes = [], uncertain = [] }) => (
      <>
        <Sentence text={exception ? why.replace(`exception ${exception}`, 'an exception') : why} />{' '}
        {exception && <Link href={withParams({ exception })}>Open the exception</Link>}
        {[...notes, ...uncertain].map((text) => (
          <p key={text} className={uncertain.includes(text) ? 'caution' : 'hint'}>
            <Sentence text={text} />
          </p>
        ))}
      </>
    ),
  },
];

function CallerList({ answer }: { answer: Schema<'Callers'> }) {
  const { callers, uncertain, notes, quarantine_id, still_passes = [] } = answer;
  return (
    <>
      {uncertain.length > 0 && (
        <Notice tone="warn" title="There may be more ways in than these">
          <Sentences texts={uncertain} />
        </Notice>
      )}
      {(notes.length > 0 || quarantine_id) && (
        <Notice tone={quarantine_id ? 'bad' : 'info'}>
          <Sentences texts={notes} />
          {quarantine_id && <StillPasses quarantine={{ still_passes }} />}
        </Notice>
      )}
      {callers.length > 0 ? (
        <LongTable label="Callers" columns={columns} rows={callers} rowKey={(caller) => callers.indexOf(caller)} />
      ) : (
        <p>No way in was found.</p>
      )}
      <p className="hint">
        This is what the policies say, not measured traffic. A caller’s own egress policies may still stop it.{' '}
        <Link href="/check">Check</Link> tests one connection at both ends.
      </p>
    </>
  );
}

function CallersDialog({ team, named }: { team: string; named: string }) {
  const { service: name, namespace } = splitService(named);
  const query = useRecord(['callers', team, named], () =>
    api.GET('/teams/{team}/services/{name}/callers', { params: { path: { team, name }, query: { namespace } } }),
  );
  return (
    <Modal wide title={`Who can reach ${team}/${name}?`} onClose={() => setParams({ callers: undefined })}>
      <ModalBody>
        <Loaded query={query}>{(answer) => <CallerList answer={answer} />}</Loaded>
      </ModalBody>
    </Modal>
  );
}

export function CallersLink({ service: { namespace, name } }: { service: Schema<'Service'> }) {
  return (
    <Link href={withParams({ callers: `${namespace}/${name}` })}>
      Who can reach it?<span className="unseen"> {name}</span>
    </Link>
  );
}

/** Shows `?callers=NAMESPACE/SERVICE`, unless one of its exceptions is open. */
export function OpenedCallers({ team }: { team: string }) {
  const named = useParam('callers');
  const covered = useParam('exception');
  return named && !covered && <CallersDialog team={team} named={named} />;
}
