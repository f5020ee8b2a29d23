import { Link } from 'wouter';
import { api } from '../api/client';
import { useRecord } from '../api/records';
import { useMe } from '../api/session';
import { Section } from '../ui/Page';

/** Leads the admin of a new install to the first isolated team. */
export function FirstSteps() {
  const { manages } = useMe();
  const { data } = useRecord(['any team'], () => api.GET('/teams', { params: { query: { limit: 1 } } }), manages);
  if (data?.items.length !== 0) return null;
  const start = (
    <Link href="/teams?new=team" className="button primary">
      Create your first team
    </Link>
  );
  return (
    <div className="card first-steps">
      <Section title="Isolate your first team" description="Nothing is isolated until a team owns it." actions={start}>
        <ol>
          <li>
            <strong>Create a team</strong>
            It gets a new namespace, isolated from the start, or adopts namespaces that you already run.
          </li>
          <li>
            <strong>Add exceptions</strong>
            Name the few connections that other teams need, by service and port.
          </li>
          <li>
            <strong>Turn its isolation on</strong>A team that adopts starts with it off, so you can add those first.
          </li>
        </ol>
      </Section>
    </div>
  );
}
