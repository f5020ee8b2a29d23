import { quarantineOver, useQuarantines, type Quarantine, type Subject } from '../api/quarantines';
import { Badge } from '../ui/Badge';
import { Sentences } from '../ui/Prose';

export function QuarantineBadge({ quarantine }: { quarantine: Quarantine }) {
  return <Badge tone="bad">{quarantine.applied ? 'Quarantined' : 'Quarantine not applied yet'}</Badge>;
}

/** Marks a team or a service in a view whose own data does not say that it is quarantined. */
export function QuarantineMark(subject: Subject) {
  const quarantine = quarantineOver(useQuarantines().data?.items, subject);
  return quarantine && <QuarantineBadge quarantine={quarantine} />;
}

export function StillPasses({ quarantine, open }: { quarantine: Pick<Quarantine, 'still_passes'>; open?: boolean }) {
  return (
    <details className="still-passes" open={open}>
      <summary>What still gets through ({quarantine.still_passes.length})</summary>
      <Sentences texts={quarantine.still_passes} />
    </details>
  );
}
