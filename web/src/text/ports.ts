import { badInput, type Schema } from '../api/client';
import { splitList } from './words';

/** An exception's port may be a range or a name, and a service's may lead to another on its pods. */
type Port = Schema<'Port'> & { target_port?: number };

export function formatPort({ port, end_port, name = '', target_port, protocol = 'TCP' }: Port) {
  const range = end_port ? `-${end_port}` : '';
  const target = target_port && target_port !== port ? `:${target_port}` : '';
  return `${port ?? name}${range}${target}${protocol === 'TCP' ? '' : `/${protocol}`}`;
}

export const formatPorts = (ports: Port[]) => ports.map(formatPort).join(', ');

/** No entry is ever dropped, since no ports means all ports. */
function parseEach<T>(text: string, examples: string, parse: (text: string) => T | undefined) {
  const entries = splitList(text);
  if (entries.length === 0 && text.trim()) {
    throw badInput('ports', `“${text.trim()}” names no port. Write a number, such as 8080, or empty the field.`);
  }
  return entries.map((entry) => {
    const [, first = '', protocol] = /^([^/]+)(?:\/([a-z]+))?$/i.exec(entry) ?? [];
    const port = parse(first);
    if (!port) throw badInput('ports', `“${entry}” is not a port. Write ${examples}.`);
    return { ...port, protocol: protocol?.toUpperCase() };
  });
}

/** Reads an exception's ports: `80, 53/udp, 9000-9100, metrics`. */
export const parsePorts = (text: string): Schema<'Port'>[] =>
  parseEach<Schema<'Port'>>(text, 'a number, a range or a name, such as 53/UDP, 9000-9100 or metrics', (entry) => {
    const [, port, end] = /^(\d+)(?:-(\d+))?$/.exec(entry) ?? [];
    if (port) return { port: Number(port), end_port: end ? Number(end) : undefined };
    return /^[a-z\d-]+$/i.test(entry) && /[a-z]/i.test(entry) ? { name: entry.toLowerCase() } : undefined;
  });

/** Reads a service's ports: `80:8080, 53/udp`. */
export const parseServicePorts = (text: string): Schema<'StatedPort'>[] =>
  parseEach(text, 'a number, such as 8080 or 53/UDP', (entry) => {
    const [, port, target] = /^(\d+)(?::(\d+))?$/.exec(entry) ?? [];
    return port ? { port: Number(port), target_port: target ? Number(target) : undefined } : undefined;
  });
