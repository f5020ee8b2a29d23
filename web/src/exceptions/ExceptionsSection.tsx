import { ArrowRightLeft } from 'lucide-react';
import { useMe } from '../api/session';
import { useSettings } from '../api/settings';
import { AddButton } from '../ui/AddButton';
import { ChoiceFilter, SearchFilter, TeamFilter, useSearchText } from '../ui/filters';
import { Empty, Section } from '../ui/Page';
import { useChoiceParam, useParam } from '../ui/url';
import { ExceptionTable } from './ExceptionTable';
import { sourceKinds, statuses, targetKinds } from './labels';

export function NewExceptionButton() {
  const { manages, editedTeams } = useMe();
  if (!manages && editedTeams.length === 0) return null;
  return <AddButton params={{ exception: 'new' }}>{manages ? 'Add exception' : 'Request exception'}</AddButton>;
}

function OfferButton({ team }: { team?: string }) {
  const { admin, ledTeams } = useMe();
  const allowed = useSettings().data?.team_admins_approve;
  if (admin || !allowed || !(team ? ledTeams.includes(team) : ledTeams.length > 0)) return null;
  return (
    <AddButton variant="plain" params={{ exception: 'offer' }}>
      Offer access
    </AddButton>
  );
}

/** The exceptions with their filters: all of them, or those of one team. */
export function ExceptionsSection({ team }: { team?: string }) {
  const chosen = {
    q: useSearchText(),
    team: useParam('team'),
    status: useChoiceParam('status', statuses),
    source_kind: useChoiceParam('source_kind', sourceKinds),
    target_kind: useChoiceParam('target_kind', targetKinds),
  };
  return (
    <Section
      title="Exceptions"
      description="The connections that may enter an isolated team, or leave a restricted one."
      actions={
        <>
          <OfferButton team={team} />
          <NewExceptionButton />
        </>
      }
    >
      <div className="filters">
        <SearchFilter label="Search exceptions" />
        {!team && <TeamFilter />}
        <ChoiceFilter param="source_kind" label="Filter by source" all="All sources" options={sourceKinds} />
        <ChoiceFilter param="target_kind" label="Filter by target" all="All targets" options={targetKinds} />
        <ChoiceFilter
          param="status"
          label="Filter by status"
          all="All statuses"
          options={{ ...statuses, declined: 'Declined or withdrawn' }}
        />
      </div>
      <ExceptionTable
        filter={{ ...chosen, team: team ?? chosen.team }}
        filtered={Object.values(chosen).some(Boolean)}
        empty={
          <Empty icon={ArrowRightLeft} title="No exceptions yet">
            An exception lets one source reach one service of an isolated team, on the ports that you choose. It also
            lets a restricted team reach a domain, a range or the internet.
          </Empty>
        }
      />
    </Section>
  );
}
