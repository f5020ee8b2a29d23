import type { ComponentProps, ReactNode } from 'react';
import { formatPorts } from '../text/ports';
import { formatTime } from '../text/time';
import { Labels } from '../ui/Labels';
import { Facts } from '../ui/Page';
import { End, isOutside, portsText, waits, type Exception } from './labels';
import { MatchingTeams } from './MatchingTeams';

export const describeTerms = (terms: NonNullable<Exception['pending']>, target: Exception['target']) => ({
  Ports: portsText(terms.ports, target),
  Reason: terms.reason || 'None given',
  Expires: terms.expires_at ? formatTime(terms.expires_at) : 'Never',
});

/** An end and, for a selector, the teams that it matches. */
export function WithTeams({ end }: ComponentProps<typeof End>) {
  return (
    <>
      <End end={end} />
      {end.teams && <MatchingTeams selector={end.teams} />}
    </>
  );
}

function Comparison({ approved, requested }: Record<'approved' | 'requested', Record<string, string>>) {
  return (
    <table className="comparison" aria-label="Requested edit">
      <thead>
        <tr>
          <th scope="col">Term</th>
          <th scope="col">Approved</th>
          <th scope="col">Requested</th>
        </tr>
      </thead>
      <tbody>
        {Object.entries(approved).map(([term, old]) => (
          <tr key={term}>
            <th scope="row">{term}</th>
            <td>{old}</td>
            <td>{requested[term] === old ? <span className="muted">Unchanged</span> : <ins>{requested[term]}</ins>}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** What an exception allows and, if an edit is pending, the old terms against the new. */
export function Terms({ exception, more }: { exception: Exception; more?: Record<string, ReactNode> }) {
  const { source, target, pending, pod_ports, labels = {} } = exception;
  return (
    <>
      <Facts
        facts={{
          From: <WithTeams end={source} />,
          To: <WithTeams end={target} />,
          ...(!pending && describeTerms(exception, target)),
          'Pod ports': !isOutside(target) && formatPorts(pod_ports ?? []),
          'Listens on': target.kind === 'api-server' && formatPorts(pod_ports ?? []),
          Labels: Object.keys(labels).length > 0 && <Labels labels={labels} />,
          'Offered by': exception.offered && exception.created_by,
          'Requested by': waits(exception) && exception.requested_by?.join(', '),
          ...more,
        }}
      />
      {pending && <Comparison approved={describeTerms(exception, target)} requested={describeTerms(pending, target)} />}
    </>
  );
}
