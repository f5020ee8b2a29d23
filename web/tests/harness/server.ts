import { expect } from '@playwright/test';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmod, mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Hubble } from './hubble';
import { start } from './process';
import type { Provider } from './provider';

export const adminGroup = 'platform-admins';
export const auditorGroup = 'auditors';
export const binary = resolve(process.env.BULKHEAD_BIN || '../bin/bulkhead');

export async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

export interface Server {
  url: string;
  adminToken: string;
  /** The link that the server printed, which signs in. */
  link: string;
  kubeconfig: string;
  kubectl: string;
  log: () => string;
  dataDir: string;
  env: NodeJS.ProcessEnv;
  /** Where the server expects the webhook, if it was told of one. */
  webhookAddress?: string;
  /** Stops the webhook while `meanwhile` runs. It is set where there is one. */
  withoutWebhook?: (meanwhile: () => Promise<void>) => Promise<void>;
}

/** The private PostgreSQL that this test's `bulkhead dev` started. */
export async function databaseUrl({ dataDir }: Server) {
  const text = (path: string) => readFile(join(dataDir, 'dev/postgres', path), 'utf8');
  const port = (await text('cluster/data/postmaster.pid')).split('\n')[3];
  return `postgres://bulkhead:${encodeURIComponent((await text('password')).trim())}@127.0.0.1:${port}/bulkhead?sslmode=disable`;
}

export interface Options {
  webhook: boolean;
  samples: boolean;
  rechecks: boolean;
  live: boolean;
}

/** Runs `bulkhead dev`, with its own PostgreSQL and API server, for as long as `run` takes. */
export async function withServer(
  provider: Provider,
  hubble: Hubble,
  { webhook, samples, rechecks, live }: Options,
  run: (server: Server) => Promise<void>,
) {
  const dataDir = await mkdtemp(join(tmpdir(), 'bulkhead-browser-'));
  // Under root, PostgreSQL runs as another account, which must be able to enter this folder.
  await chmod(dataDir, 0o711);
  const listen = `127.0.0.1:${await freePort()}`;
  const url = `http://${listen}`;
  const adminToken = randomBytes(24).toString('hex');
  const webhookAddress = webhook ? `127.0.0.1:${await freePort()}` : undefined;
  const flags = {
    listen,
    'data-dir': dataDir,
    samples,
    'public-url': url,
    'oidc-issuer': provider.issuer,
    'oidc-client-id': provider.client_id,
    'oidc-admin-group': adminGroup,
    'oidc-auditor-group': auditorGroup,
    ...(live && { 'hubble-address': hubble.address }),
    ...(webhookAddress && { 'admission-url': `https://${webhookAddress}` }),
  };
  provider.serve(`${url}/auth/callback`);
  const env = {
    ...process.env,
    BULKHEAD_ADMIN_TOKEN: adminToken,
    BULKHEAD_OIDC_CLIENT_SECRET: provider.client_secret,
    ...(rechecks && { BULKHEAD_OIDC_RECHECK_INTERVAL: '1s', BULKHEAD_OIDC_CONSENT: 'true' }),
  };
  const program = start(binary, ['dev', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)], {
    env,
  });
  try {
    const link = await program.printed(/(http:\S+#token=\S+)\s/);
    const kubeconfig = await program.printed(/export KUBECONFIG='?([^\n']+)'?\n/);
    const kubectl = await program.printed(/alias kubectl='?([^\n']+)'?\n/);
    await expect(async () => expect((await fetch(`${url}/readyz`)).status).toBe(200)).toPass({ timeout: 60_000 });
    await run({ url, adminToken, link, kubeconfig, kubectl, log: program.output, dataDir, env, webhookAddress });
  } finally {
    await program.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
}
