import { FileCode } from 'lucide-react';
import { api } from '../api/client';
import { usePages } from '../api/records';
import { Code, CopyButton } from '../ui/Code';
import { Empty, Section } from '../ui/Page';
import { Paged } from '../ui/Table';

export function Policies({ team }: { team: string }) {
  const pages = usePages(['policies', team], (query) =>
    api.GET('/teams/{team}/policies', { params: { path: { team }, query } }),
  );
  const empty = (
    <Empty icon={FileCode} title="Nothing is rendered">
      A team that is not isolated gets policies of Bulkhead’s only for blocked ranges and quarantines.
    </Empty>
  );
  return (
    <Section title="Rendered YAML" description="What the team’s namespaces should hold. Bulkhead undoes edits by hand.">
      <Paged pages={pages} empty={empty}>
        {(manifests) =>
          manifests.map(({ kind, namespace, name, yaml }) => {
            const path = namespace ? `${namespace}/${name}` : name;
            return (
              <div key={kind + path} className="card manifest">
                <div className="row">
                  <span className="muted">{kind}</span>
                  <code className="grow">{path}</code>
                  <CopyButton text={yaml} what={`${kind} ${path}`} />
                </div>
                <Code label={`${kind} ${path}`}>{yaml}</Code>
              </div>
            );
          })
        }
      </Paged>
    </Section>
  );
}
