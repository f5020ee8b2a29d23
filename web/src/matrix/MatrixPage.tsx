import { ArrowRightLeft } from 'lucide-react';
import { Link } from 'wouter';
import { api, type Schema } from '../api/client';
import { useRefreshAt } from '../api/expiry';
import { enforcementInDoubt, usePlugin } from '../api/plugin';
import { useRecord } from '../api/records';
import { useMe } from '../api/session';
import { ExceptionTable } from '../exceptions/ExceptionTable';
import { allTeams } from '../exceptions/labels';
import { NotEnforced } from '../network/NotEnforced';
import { NoTeams } from '../teams/NoTeams';
import { count } from '../text/words';
import { TeamFilter } from '../ui/filters';
import { Modal, ModalBody } from '../ui/Modal';
import { Notice } from '../ui/Notice';
import { Empty, Page } from '../ui/Page';
import { Loaded, Problem } from '../ui/Problem';
import { setParams, useChoiceParam, useParam } from '../ui/url';
import { Grid, Legend } from './Grid';
import { nonTeamSources, outsideColumns, outsideTargets } from './reach';

function CellDialog() {
  const from = useParam('from');
  const kind = useChoiceParam('from_kind', nonTeamSources);
  const to = useParam('to');
  const toKind = useChoiceParam('to_kind', outsideTargets);
  const covered = useParam('exception');
  if (!(to ?? toKind) || covered) return null;
  return (
    <Modal
      wide
      title={`${from ?? (kind === 'namespace' ? 'Namespaces' : kind ? nonTeamSources[kind] : 'All sources')} to ${toKind ? outsideTargets[toKind] : to}`}
      onClose={() => setParams({ from: undefined, from_kind: undefined, to: undefined, to_kind: undefined })}
    >
      <ModalBody>
        <ExceptionTable
          filter={{ source_team: from, source_kind: kind, target_team: to, target_kind: toKind }}
          empty={<Empty icon={ArrowRightLeft} title="No exceptions between these two" />}
        />
        {kind === 'namespace' && (
          <p className="hint">
            This lists every namespace. The matrix counts one that is in a team in that team’s row.
          </p>
        )}
      </ModalBody>
    </Modal>
  );
}

function useMatrix(team?: string) {
  const query = useRecord(['matrix', team], () => api.GET('/network/matrix', { params: { query: { team } } }));
  useRefreshAt([query.data?.next_expiry_at], query.dataUpdatedAt);
  return query;
}

/** A picture of some teams leaves out those that only a selector ties to them. */
function UndrawnTeams({ matrix: { across = [] } }: { matrix: Schema<'Matrix'> }) {
  const selectors = new Set(
    across.filter(({ active }) => active > 0).flatMap((cell) => [cell.source_teams, cell.target_teams]),
  );
  const named = [...selectors].flatMap((selector) => {
    if (!selector) return [];
    return selector === allTeams ? 'all teams' : `teams with ${selector}`;
  });
  if (named.length === 0) return null;
  return (
    <Notice>
      There are active exceptions from or to {named.join('; ')}. They may apply to teams that are not drawn here.
    </Notice>
  );
}

function Picture({ matrix, partial }: { matrix: Schema<'Matrix'>; partial: boolean }) {
  const { sees } = useMe();
  const query = usePlugin();
  const { data: plugin, error } = query;
  // Drawn sooner, an uncertain cell would look certain for a moment.
  if (query.isLoading) return <Loaded query={query}>{() => null}</Loaded>;
  return (
    <>
      {error && <Problem error={error} />}
      <NotEnforced />
      {partial && <UndrawnTeams matrix={matrix} />}
      <Grid matrix={matrix} plugin={plugin} />
      <Legend matrix={matrix} uncertain={Boolean(plugin?.unsure ?? enforcementInDoubt(plugin))} />
      <p className="hint">
        This is what Bulkhead’s policies say, not measured traffic. Teams’ own policies and cluster-wide ones are not
        drawn, and can allow or block more. <Link href="/check">Check</Link> counts them all.
      </p>
      {outsideColumns(matrix).length > 0 && (
        <p className="hint">
          A column outside the teams counts only the exceptions of its kind, though one to the internet also covers
          public domains and ranges. Blocked ranges are not drawn.
        </p>
      )}
      {matrix.teams.some(({ name }) => !sees(name)) && (
        <p className="hint">
          You cannot see whether other teams are restricted, so their rows show only what the target admits.
        </p>
      )}
    </>
  );
}

function Neighbours({ team }: { team: string }) {
  return (
    <Loaded query={useMatrix(team)}>
      {(matrix) => (
        <>
          <p className="muted">
            <strong>{team}</strong> and the teams that it has exceptions with
            {matrix.teams.length < matrix.total_teams &&
              ` (${matrix.teams.length} of ${count(matrix.total_teams, 'team')})`}
            .
          </p>
          <Picture matrix={matrix} partial />
        </>
      )}
    </Loaded>
  );
}

function Everyone() {
  const me = useMe();
  return (
    <Loaded query={useMatrix()}>
      {(matrix) => {
        const [first] = matrix.teams;
        if (!first) return <NoTeams />;
        if (matrix.teams.length === matrix.total_teams) return <Picture matrix={matrix} partial={!me.seesAll} />;
        return (
          <>
            <Notice>{count(matrix.total_teams, 'team')} are too many for one picture. Choose a team above.</Notice>
            <Neighbours team={(me.seesAll ? matrix.cells[0]?.target_team : me.teams[0]?.team) ?? first.name} />
          </>
        );
      }}
    </Loaded>
  );
}

export function MatrixPage() {
  const team = useParam('team');
  return (
    <Page
      title="Who reaches whom"
      description="Each row calls the columns. A number opens the exceptions behind it."
      actions={<TeamFilter />}
    >
      <div className="stack">{team ? <Neighbours team={team} /> : <Everyone />}</div>
      <CellDialog />
    </Page>
  );
}
