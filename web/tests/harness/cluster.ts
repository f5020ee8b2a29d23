import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Server } from './server';

interface Policy {
  metadata: { name: string };
  spec: { podSelector: object; ingress?: { from?: object[]; ports?: { port: number; protocol: string }[] }[] };
}

/** The server's own cluster, seen through kubectl and not through Bulkhead. */
export class Cluster {
  constructor(private readonly server: Server) {}

  async kubectl(...args: string[]) {
    const { kubectl, kubeconfig } = this.server;
    return (await promisify(execFile)(kubectl, ['--kubeconfig', kubeconfig, ...args])).stdout;
  }

  async apply(...items: object[]) {
    const { kubectl, kubeconfig } = this.server;
    const running = promisify(execFile)(kubectl, ['--kubeconfig', kubeconfig, 'apply', '--filename=-']);
    running.child.stdin?.end(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await running;
  }

  /** Gives the user `tenant` Kubernetes' own admin role in a namespace. */
  addTenant(namespace: string) {
    return this.kubectl('create', 'rolebinding', 'tenant', '--clusterrole=admin', '--user=tenant', '-n', namespace);
  }

  /** What the API server says to a create by `tenant`, as a dry run: `admitted`, a warning or a denial. */
  async answerTo(object: object, group = 'tenants') {
    const { kubectl, kubeconfig } = this.server;
    const args = ['--as=tenant', `--as-group=${group}`, 'create', '--dry-run=server', '--filename=-'];
    const running = promisify(execFile)(kubectl, ['--kubeconfig', kubeconfig, ...args]);
    running.child.stdin?.end(JSON.stringify(object));
    return running.then(
      ({ stderr }) => stderr || 'admitted',
      ({ stderr }: { stderr: string }) => `refused: ${stderr}`,
    );
  }

  /** A NetworkPolicy that a team wrote itself, for all pods of the namespace. */
  ownPolicy(namespace: string, name: string, ingress: object[]) {
    const spec = { podSelector: {}, policyTypes: ['Ingress'], ingress };
    return this.apply({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { namespace, name },
      spec,
    });
  }

  private async items<T>(namespace: string, resource: string, ...args: string[]) {
    const list = await this.kubectl('get', resource, '--namespace', namespace, '--output=json', ...args);
    return (JSON.parse(list) as { items: T[] }).items;
  }

  policies(
    namespace: string,
    kind?: 'isolation' | 'exception' | 'node-port' | 'egress' | 'blocked-ranges' | 'strict' | 'quarantine',
  ) {
    return this.items<Policy>(namespace, 'networkpolicies', ...(kind ? [`--selector=bulkhead.dev/kind=${kind}`] : []));
  }

  /** The pod ports that exceptions open in a namespace. */
  async openPorts(namespace: string) {
    const rules = (await this.policies(namespace, 'exception')).flatMap(({ spec }) => spec.ingress ?? []);
    return rules.flatMap(({ ports = [] }) => ports.map(({ port }) => port)).sort((a, b) => a - b);
  }

  async boundSubjects(namespace: string) {
    const bindings = await this.items<{ subjects?: { name: string }[] }>(namespace, 'rolebindings');
    return bindings.flatMap(({ subjects = [] }) => subjects.map(({ name }) => name)).join(' ');
  }

  async teamLabel(namespace: string) {
    const found = await this.kubectl('get', 'namespace', namespace, '--output=json');
    return (JSON.parse(found) as { metadata: { labels: Record<string, string> } }).metadata.labels['bulkhead.dev/team'];
  }
}
