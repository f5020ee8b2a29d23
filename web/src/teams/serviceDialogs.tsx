import { Link } from 'wouter';
import { api, ifMatch, type Schema } from '../api/client';
import { ConfirmDialog, FormDialog } from '../changes/dialogs';
import type { Write } from '../changes/write';
import { FromFileNotice } from '../config/FromFile';
import { formatLabels, parseLabels } from '../text/labels';
import { formatPorts, parseServicePorts } from '../text/ports';
import { CheckField, SelectField, TextField } from '../ui/fields';
import { Facts } from '../ui/Page';
import { useDraft } from '../ui/useDraft';
import type { Team } from './labels';

type Service = Schema<'Service'>;

function stated(service?: Service) {
  const ports = service?.follows.ports === false ? service.ports : [];
  return {
    selector: service?.follows.selector === false ? formatLabels(service.selector) : '',
    ports: formatPorts(ports.map((port) => ({ ...port, target_port: port.pod_ports[0] }))),
    strict: service?.strict ?? false,
  };
}

const identify = (service: Service, mode: object) => ({
  path: { team: service.team, name: service.name },
  header: ifMatch(service),
  query: { ...mode, namespace: service.namespace },
});

const strictPreview = ({ team, namespace, name }: Service) =>
  `/preview?team=${team}&strict=${encodeURIComponent(namespace === team ? name : `${namespace}/${name}`)}`;

const follows = 'As the Kubernetes Service';

export function ServiceForm({ team, service, onClose }: { team: Team; service?: Service; onClose: () => void }) {
  const namespaces = team.namespace_details.map(({ name }) => name);
  const initial = stated(service);
  const [draft, bind] = useDraft({
    name: service?.name ?? '',
    namespace: service?.namespace ?? namespaces[0] ?? '',
    ...initial,
  });
  const write: Write<Service> = (mode) => {
    const selector = parseLabels('selector', draft.selector, 'app=worker');
    const ports = draft.ports.trim() ? parseServicePorts(draft.ports) : undefined;
    if (service?.registered) {
      // The server hides the selector of a service that has a problem, so an untouched field must not be sent back.
      const body = {
        ...(draft.selector !== initial.selector && { selector: selector ?? null }),
        ...(draft.ports !== initial.ports && { ports: ports ?? null }),
        ...(draft.strict !== initial.strict && { strict: draft.strict }),
      };
      return api.PATCH('/teams/{team}/services/{name}', { params: identify(service, mode), body });
    }
    const body = {
      name: draft.name.trim(),
      namespace: draft.namespace,
      selector,
      ports,
      strict: draft.strict || undefined,
    };
    return api.POST('/teams/{team}/services', { params: { path: { team: team.name }, query: mode }, body });
  };
  const facts = {
    Service: `${draft.namespace}/${draft.name}`,
    Pods: draft.selector || follows,
    Ports: draft.ports || follows,
    Strict: (draft.strict || initial.strict) && (draft.strict ? 'Yes' : 'No'),
  };
  return (
    <FormDialog
      title={service ? `Edit ${service.name}` : 'Register service'}
      action={service ? 'Save' : 'Register'}
      done="Service saved"
      review={<Facts facts={facts} />}
      write={write}
      onClose={onClose}
    >
      {service && <FromFileNotice record={service} />}
      {!service && (
        <div className="columns">
          <TextField label="Name" name="name" required {...bind('name')} />
          <SelectField
            label="Namespace"
            name="namespace"
            options={Object.fromEntries(namespaces.map((name) => [name, name]))}
            {...bind('namespace')}
          />
        </div>
      )}
      <TextField
        label="Pod labels"
        name="selector"
        placeholder={follows}
        hint="Such as app=worker, tier=batch."
        {...bind('selector')}
      />
      <TextField
        label="Ports"
        name="ports"
        placeholder={follows}
        hint="Such as 9090, 53/UDP, or 80:8080 where the pod’s port differs. A service that only calls needs none."
        {...bind('ports')}
      />
      <CheckField
        label="Strict"
        name="strict"
        hint={
          <>
            While the team is isolated, only exceptions to this service reach its pods. Its own team, the platform and
            node ports do not.{' '}
            {service && !service.strict && (
              <Link href={strictPreview(service)} onClick={onClose}>
                See the exceptions that it would need
              </Link>
            )}
          </>
        }
        {...bind('strict')}
      />
    </FormDialog>
  );
}

export function DeleteServiceDialog({ service, onClose }: { service: Service; onClose: () => void }) {
  return (
    <ConfirmDialog
      title={`Delete the record of ${service.name}?`}
      action="Delete record"
      done="Record deleted"
      danger
      write={(mode) => api.DELETE('/teams/{team}/services/{name}', { params: identify(service, mode) })}
      onClose={onClose}
    >
      <p>Exceptions that name it are deleted with it. A Kubernetes Service of this name is left alone.</p>
    </ConfirmDialog>
  );
}
