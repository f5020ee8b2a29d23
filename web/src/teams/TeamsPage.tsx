import { Link } from 'wouter';
import { api } from '../api/client';
import { usePages } from '../api/records';
import { useMe } from '../api/session';
import { FromFile } from '../config/FromFile';
import { NotEnforced } from '../network/NotEnforced';
import { firstFew } from '../text/words';
import { AddButton } from '../ui/AddButton';
import { SearchFilter, useSearchText } from '../ui/filters';
import { Labels } from '../ui/Labels';
import { Name } from '../ui/Name';
import { Page } from '../ui/Page';
import { PagedTable, type Column } from '../ui/Table';
import { setParams, useParam } from '../ui/url';
import { EgressBadge, IsolationBadge, nodePortsText, type Team } from './labels';
import { NewTeamDialog } from './NewTeamDialog';
import { NoTeams } from './NoTeams';

/** What the search found comes first, since only a few are named. */
function describeNamespaces({ namespace_details, namespace_patterns }: Team, q = '') {
  const found = (name: string) => Number(name.includes(q.toLowerCase()));
  const names = [...namespace_details.map(({ name }) => name), ...namespace_patterns];
  return firstFew(
    names.toSorted((a, b) => found(b) - found(a)),
    3,
  );
}

const columns = (q?: string): Column<Team>[] => [
  {
    title: 'Team',
    cell: ({ name, display_name, labels, applied_by }) => (
      <>
        <Link href={`/teams/${name}`} className="row-link">
          <Name>{name}</Name>
        </Link>{' '}
        {display_name !== name && <span className="muted">{display_name}</span>} <FromFile record={{ applied_by }} />
        <Labels labels={labels} />
      </>
    ),
  },
  { title: 'Namespaces', cell: (team) => describeNamespaces(team, q) },
  {
    title: 'Node ports',
    kind: 'tight',
    cell: (team) => <span className="muted">{nodePortsText(team)}</span>,
  },
  { title: 'Isolation', kind: 'tight', cell: (team) => <IsolationBadge team={team} /> },
  { title: 'Egress', kind: 'tight', cell: (team) => <EgressBadge team={team} /> },
];

export function TeamsPage() {
  const { manages, seesAll } = useMe();
  const q = useSearchText();
  const creating = useParam('new') && manages;
  const pages = usePages(['teams', q], (page) => api.GET('/teams', { params: { query: { q, ...page } } }));
  const create = manages && <AddButton params={{ new: 'team' }}>Create team</AddButton>;
  return (
    <Page
      title="Teams"
      description={seesAll ? 'A team owns namespaces.' : 'The teams that you are in.'}
      actions={create}
    >
      <NotEnforced />
      <div className="stack">
        <div className="filters">
          <SearchFilter label="Search teams" />
        </div>
        <PagedTable
          label="Teams"
          pages={pages}
          columns={columns(q)}
          rowKey={(team) => team.name}
          filtered={Boolean(q)}
          empty={<NoTeams />}
        />
      </div>
      {creating && <NewTeamDialog onClose={() => setParams({ new: undefined })} />}
    </Page>
  );
}
