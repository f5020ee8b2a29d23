import { useState, type ReactNode } from 'react';
import type { Schema } from '../api/client';
import { endName, Endpoint } from '../check/Endpoint';
import { formatPort } from '../text/ports';
import { Badge } from '../ui/Badge';
import { Button } from '../ui/Button';
import { Sentence } from '../ui/Prose';
import { Table, type Column } from '../ui/Table';
import { Time } from '../ui/Time';
import { setParams } from '../ui/url';
import { useSteadyRows } from './useSteadyRows';
import { useShadow, VerdictBadge, verdictOf, type Shadow } from './verdicts';

type Connection = Schema<'Connection'>;

/** Opens the exception form. The view keeps it, since a row may go while it is open. */
export type OnSuggest = (suggestion: Schema<'NewException'>) => void;

/** Nothing stands in its way but a switch that the reader has not asked about. */
const needsNothing = (connection: Connection, shadow?: Shadow) =>
  verdictOf(connection, shadow) === 'allowed' && connection.policies !== 'refuse';

function Why({ connection }: { connection: Connection }) {
  const shadow = useShadow();
  if (needsNothing(connection, shadow)) {
    return (
      <div className="why">
        <span>
          <VerdictBadge verdict="allowed" />
        </span>
      </div>
    );
  }
  const { verdict, policies, reasons = [], uncertain = [], next_step: step, advice, exception } = connection;
  // The row's button opens the exception, so its id would only be noise.
  const withoutId = (text: string) => text.replace(`exception ${exception}`, 'an exception');
  const explained = step === 'request' || step === 'create' || step === 'wait';
  return (
    <div className="why">
      <span className="badges">
        <VerdictBadge verdict={verdictOf(connection, shadow)} />
        {verdict === 'allowed' && policies === 'refuse' && <Badge tone="bad">Blocked now</Badge>}
        {step === 'wait' && <Badge tone="info">Request waits</Badge>}
      </span>
      {reasons.map((reason) => (
        <p key={reason}>
          <Sentence text={withoutId(reason)} />
        </p>
      ))}
      {uncertain.map((doubt) => (
        <p key={doubt} className="caution">
          <Sentence text={doubt} />
        </p>
      ))}
      {advice && !explained && (
        <p className="muted">
          <Sentence text={withoutId(advice)} />
        </p>
      )}
    </div>
  );
}

function LastSeen({ connection: { last_seen_at, imported } }: { connection: Connection }) {
  return (
    <>
      {last_seen_at ? <Time value={last_seen_at} /> : <span className="muted">Not known</span>}
      {imported && <p className="hint">From a file</p>}
    </>
  );
}

const columns: Column<Connection>[] = [
  { title: 'From', cell: ({ source }) => <Endpoint end={source} /> },
  { title: 'To', cell: ({ target }) => <Endpoint end={target} /> },
  { title: 'Port', kind: 'tight', cell: ({ port, protocol }) => formatPort({ port, protocol }) },
  { title: 'Last seen', kind: 'tight', cell: (connection) => <LastSeen connection={connection} /> },
  { title: 'Verdict', kind: 'wide', cell: (connection) => <Why connection={connection} /> },
];

function actionOf({ next_step: step, suggestion, exception }: Connection, onSuggest: OnSuggest) {
  if (suggestion && (step === 'request' || step === 'create')) {
    return { title: step === 'create' ? 'Allow' : 'Request', run: () => onSuggest(suggestion) };
  }
  return exception ? { title: 'Open', run: () => setParams({ exception }) } : undefined;
}

interface Props {
  label: string;
  connections: Connection[];
  onSuggest: OnSuggest;
  /** How many rows show until all are asked for. */
  first?: number;
  empty?: ReactNode;
}

export function ConnectionTable({ label, connections, onSuggest, first = Infinity, empty }: Props) {
  const [focused, setFocused] = useState<string>();
  const [all, setAll] = useState(false);
  const shadow = useShadow();
  const rows = useSteadyRows(connections, focused);
  if (rows.length === 0) return empty;
  const actions: Column<Connection> = {
    title: 'Actions',
    kind: 'actions',
    // It is one button whatever it does, so that it keeps the focus once the request is sent.
    cell: (connection) => {
      const { id, source, target, port, protocol } = connection;
      const action = actionOf(connection, onSuggest);
      if (!action || needsNothing(connection, shadow)) return null;
      const what = `${endName(source)} to ${endName(target)} on ${formatPort({ port, protocol })}`;
      return (
        <Button
          aria-haspopup="dialog"
          aria-label={`${action.title} ${action.title === 'Open' ? 'the exception for ' : ''}${what}`}
          onClick={action.run}
          onFocus={() => setFocused(id)}
          onBlur={() => document.querySelector('[role=dialog]') ?? setFocused(undefined)}
        >
          {action.title}
        </Button>
      );
    },
  };
  return (
    <>
      <Table
        label={label}
        columns={[...columns, actions]}
        rows={rows.filter(({ id }, index) => all || index < first || id === focused)}
        rowKey={({ id }) => id}
      />
      {(all || rows.length > first) && (
        <div>
          <Button onClick={() => setAll(!all)}>{all ? 'Show fewer' : `Show ${rows.length - first} more`}</Button>
        </div>
      )}
    </>
  );
}
