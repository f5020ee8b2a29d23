import { expect } from '@playwright/test';
import createClient from 'openapi-fetch';
import { read, type Schema } from '../../src/api/client';
import type { paths } from '../../src/api/schema.gen';
import type { Cluster } from './cluster';
import type { Server } from './server';

const query = { wait: true };

/** Creates a test's records through the REST API, so that a test clicks only through what it is about. */
export class Records {
  readonly api;

  constructor(
    server: Server,
    private readonly cluster: Cluster,
  ) {
    const headers = { Authorization: `Bearer ${server.adminToken}` };
    this.api = createClient<paths>({ baseUrl: `${server.url}/api/v1`, headers });
  }

  /** Back to an install without teams. Namespaces are slow to delete, so a test should use names of its own. */
  async reset() {
    for (const { id } of (await read(this.api.GET('/network/quarantines'))).items) {
      await read(this.api.DELETE('/network/quarantines/{id}', { params: { path: { id } } }));
    }
    for (const { name } of (await read(this.api.GET('/notifications/channels'))).items) {
      await read(this.api.DELETE('/notifications/channels/{name}', { params: { path: { name } } }));
    }
    // One between two selectors does not go with any team.
    for (const { id } of (
      await read(this.api.GET('/network/exceptions', { params: { query: { target_kind: 'teams' } } }))
    ).items) {
      await read(this.api.DELETE('/network/exceptions/{id}', { params: { path: { id } } }));
    }
    const { items } = await read(this.api.GET('/teams', { params: { query: { limit: 1000 } } }));
    for (const { name } of items) {
      await read(
        this.api.DELETE('/teams/{team}', { params: { path: { team: name }, query: { namespaces: 'release' } } }),
      );
    }
    await read(this.api.DELETE('/network/flows'));
    await this.settings({
      isolation_enabled: true,
      node_ports: 'open',
      platform_namespaces: null,
      team_admins_approve: false,
      require_reason: false,
      max_exception_days: 0,
      plugin: 'auto',
      admin_tier: false,
      blocked_ranges: null,
      cluster_dns: null,
    });
    for (const { name } of (await read(this.api.GET('/guardrails/rules'))).items) {
      await read(this.api.DELETE('/guardrails/rules/{name}', { params: { path: { name } } }));
    }
    const nobody = { usernames: null, groups: null };
    await this.guardrails({
      protect_isolation: { mode: 'deny' },
      service_addresses: { mode: 'off', namespace_selector: null },
      team_rules: { mode: 'deny', allowed_resources: null },
      image_notary: { mode: 'off', registries: null, teams: null, approvers: null },
      exempt: nobody,
      never_exempt: nobody,
      contact: null,
    });
    await read(this.api.POST('/network/sync'));
  }

  guardrails(body: Schema<'GuardrailsPatch'>) {
    return read(this.api.PATCH('/guardrails', { params: { query }, body }));
  }

  rule(team: string, body: Schema<'NewRule'>) {
    return read(this.api.POST('/teams/{team}/rules', { params: { path: { team }, query }, body }));
  }

  settings(body: Schema<'SettingsPatch'>) {
    return read(this.api.PATCH('/network/settings', { params: { query }, body }));
  }

  /** An earlier test may have left a namespace of the team's name, which is then deleted first. */
  async team(name: string, more: Partial<Schema<'NewTeam'>> = {}) {
    const create = () => this.api.POST('/teams', { params: { query }, body: { name, ...more } });
    const first = await create();
    if (first.error?.code !== 'namespace-exists' || more.namespaces) return read(Promise.resolve(first));
    await this.cluster.kubectl('delete', 'namespace', name);
    return read(create());
  }

  member(team: string, name: string, role: Schema<'Role'>) {
    const body = { kind: 'user', name, role } as const;
    return read(this.api.POST('/teams/{team}/members', { params: { path: { team }, query }, body }));
  }

  exception(body: Schema<'NewException'>) {
    return read(this.api.POST('/network/exceptions', { params: { query }, body }));
  }

  /** Imports rows of `source_namespace,source,target_namespace,target,port`. */
  async traffic(name: string, ...rows: string[]) {
    const body = ['source_namespace,source,target_namespace,target,port', ...rows].join('\n');
    const headers = { 'Content-Type': 'application/octet-stream' };
    await read(this.api.POST('/network/flows', { params: { query: { name } }, headers, body, bodySerializer: String }));
  }

  /** Stops Bulkhead's writes to the cluster while `run` runs. */
  async paused(run: () => Promise<void>) {
    const annotate = (change: string) => this.cluster.kubectl('annotate', 'namespace', 'bulkhead-system', change);
    await annotate('bulkhead.dev/paused=true');
    try {
      await this.seen(() => this.api.GET('/network/sync'), 'paused');
      await run();
    } finally {
      await annotate('bulkhead.dev/paused-');
    }
  }

  /** A Kubernetes Service whose port 80 leads to 8080, and 443 to 8443. */
  async service(team: string, name: string, type: 'clusterip' | 'nodeport' = 'clusterip') {
    await this.cluster.kubectl('create', 'service', type, name, '--namespace', team, '--tcp=80:8080,443:8443');
    await this.seen(() => this.api.GET('/teams/{team}/services/{name}', { params: { path: { team, name } } }));
  }

  async namespace(name: string) {
    await this.cluster.kubectl('create', 'namespace', name);
    await this.seen(() => this.api.GET('/namespaces', { params: { query: { q: name } } }), `"${name}"`);
  }

  /** Waits until Bulkhead's watch has seen what kubectl created. */
  private seen(request: () => Promise<{ data?: unknown }>, text = '{') {
    return expect.poll(async () => JSON.stringify((await request()).data ?? null)).toContain(text);
  }
}
