import { api, type Schema } from '../api/client';
import { useRecord } from '../api/records';
import { useMe } from '../api/session';
import { formatPort } from '../text/ports';
import { splitList } from '../text/words';
import { Field, type Value } from '../ui/fields';
import { useDebounced } from '../ui/useDebounced';
import { isOutside, withoutPorts } from './labels';

/** The target's real ports, for those who may see them. It searches, so that a partly typed name is not an error. */
function useDeclaredPorts({ team = '', service, namespace }: Schema<'Target'>) {
  const q = useDebounced(service);
  const { data } = useRecord(
    ['declared ports', team, q],
    () => api.GET('/teams/{team}/services', { params: { path: { team }, query: { q } } }),
    useMe().sees(team) && Boolean(q) && q === service,
  );
  return data?.items.find((item) => item.name === service && (!namespace || item.namespace === namespace))?.ports ?? [];
}

function hintFor(target: Schema<'Target'>) {
  if (target.kind === 'api-server') return 'Leave it empty to follow the ports that the API server listens on.';
  if (target.kind === 'namespace') {
    return 'The ports that the pods listen on, such as 9090, 53/UDP, 9000-9100. Leave it empty for every port.';
  }
  if (isOutside(target))
    return 'The ports that callers connect to, such as 443, 53/UDP, 9000-9100. Leave it empty for every port.';
  return target.service === undefined
    ? 'The ports that the pods listen on, such as 9090, 53/UDP, 9000-9100. A name such as metrics opens only the pods that declare it.'
    : 'The ports that callers connect to, such as 80, 53/UDP, 9000-9100 or a name. Leave it empty for all that the service declares.';
}

export function PortsField({ target, value, onChange }: Value<string> & { target: Schema<'Target'> }) {
  const declared = useDeclaredPorts(target);
  const wholeTeam = !isOutside(target) && target.service === undefined;
  const chosen = splitList(value.replaceAll(/\/\w+/g, (protocol) => protocol.toUpperCase()).replaceAll('/TCP', ''));
  const toggle = (port: string) =>
    onChange((chosen.includes(port) ? chosen.filter((other) => other !== port) : [...chosen, port]).join(', '));
  return (
    <Field label="Ports" name="ports" hint={hintFor(target)}>
      {(control) => (
        <div className="row">
          <input
            {...control}
            className="grow"
            autoComplete="off"
            required={wholeTeam}
            placeholder={wholeTeam ? undefined : withoutPorts(target)}
            value={value}
            onChange={(event) => onChange(event.target.value)}
          />
          {declared.map((port) => {
            const text = formatPort(port);
            return (
              <button
                key={text}
                type="button"
                className="chip"
                aria-pressed={chosen.includes(text)}
                onClick={() => toggle(text)}
              >
                {text} {port.name && <span className="muted">({port.name})</span>}
              </button>
            );
          })}
        </div>
      )}
    </Field>
  );
}
