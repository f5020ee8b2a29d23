import type { Schema } from '../api/client';
import { endName, Endpoint } from '../check/Endpoint';
import { formatPort } from '../text/ports';
import { count } from '../text/words';
import { Badge } from '../ui/Badge';
import { SearchFilter, useSearchText } from '../ui/filters';
import { LongTable, NoMatch, type Column } from '../ui/Table';
import { Time } from '../ui/Time';

export type Flow = Schema<'PreviewFlow'>;

function Seen({ flow }: { flow: Flow }) {
  if (flow.inferred) {
    return (
      <>
        <Badge tone="info">Inferred</Badge> <span className="hint">{flow.evidence}</span>
      </>
    );
  }
  return (
    <span className="muted">
      {flow.count === 1 ? 'Once' : count(flow.count, 'time')}
      {flow.last_seen && (
        <>
          , last <Time value={flow.last_seen} />
        </>
      )}
    </span>
  );
}

const columns: Column<Flow>[] = [
  { title: 'From', cell: ({ source }) => <Endpoint end={source} /> },
  { title: 'To', cell: ({ target }) => <Endpoint end={target} /> },
  { title: 'Port', kind: 'tight', cell: ({ port, protocol }) => formatPort({ port, protocol }) },
  { title: 'Seen', cell: (flow) => <Seen flow={flow} /> },
];

interface Props {
  label: string;
  flows: Flow[];
  more?: Column<Flow>;
}

export function FlowTable({ label, flows, more }: Props) {
  return (
    <LongTable
      label={label}
      columns={more ? [...columns, more] : columns}
      rows={flows}
      rowKey={(flow) => flows.indexOf(flow)}
    />
  );
}

/** Short lists need no search. */
export function SearchableFlows({ flows, ...table }: Props) {
  const q = useSearchText()?.toLowerCase();
  const text = (flow: Flow) => `${endName(flow.source)} ${endName(flow.target)} ${formatPort(flow)}`.toLowerCase();
  const found = q ? flows.filter((flow) => text(flow).includes(q)) : flows;
  return (
    <>
      {(q ?? flows.length > 10) && (
        <div className="filters">
          <SearchFilter label="Search connections" />
        </div>
      )}
      {found.length > 0 ? <FlowTable key={q} flows={found} {...table} /> : <NoMatch />}
    </>
  );
}
