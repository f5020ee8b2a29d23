import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { read } from '../src/api/client';
import { operationsOf, type Spec } from '../src/reference/spec';
import { expect, test } from './harness';
import { startReceiver } from './harness/receiver';

test.use({ samples: true });

type Variables = Record<string, string>;

test('every operation shows a command, which runs as it is shown', async ({ open, server, records }) => {
  test.slow();
  const spec = (await (await fetch(`${server.url}/api/v1/openapi.json`)).json()) as Spec;
  const tab = await open('/reference');
  const { page } = tab;
  const commands = new Map<string, string>();
  for (const tag of spec.tags) {
    await page.getByRole('navigation', { name: 'Topics' }).getByRole('link', { name: tag.name, exact: true }).click();
    for (const { operationId, summary = '', requestBody } of operationsOf(spec, tag.name)) {
      const fold = page.locator('.folds > details').filter({ has: page.getByText(summary, { exact: true }) });
      await fold.locator('> summary').click();
      const command = fold.getByRole('group', { name: 'Example command' });
      await expect(command, `the example of ${operationId} in openapi.yaml`).toBeVisible();
      commands.set(operationId, await command.innerText());
      const hasText = requestBody && operationId !== 'uploadModule';
      await expect(fold.getByRole('group', { name: 'Example body' })).toHaveCount(hasText ? 1 : 0);
      if (operationId === 'createException') await tab.inspect('reference-example');
    }
  }
  const described = JSON.stringify(spec.paths).match(/"operationId":/g);
  expect(commands.size, 'operations that the page lists').toBe(described?.length);

  await writeFile(join(server.dataDir, 'rule.wasm'), '\0asm\x01\0\0\0');
  const ran = new Set<string>();
  async function run(operation: string, variables: Variables = {}, command = commands.get(operation)) {
    const env = { PATH: process.env.PATH, BULKHEAD_TOKEN: server.adminToken, ...variables };
    const script = `${command} --silent --show-error --write-out '%{stderr}%{http_code}'`;
    const { stdout, stderr } = await promisify(execFile)('sh', ['-uc', script], { env, cwd: server.dataDir });
    expect.soft(stderr, `${operation}: ${stdout.slice(0, 400)}`).toMatch(/^20[014]$/);
    ran.add(operation);
    return stdout;
  }
  /** Runs the dry run, then the write itself as the page says, for the examples that need its record. */
  async function store(operation: string, variables: Variables = {}) {
    await run(operation, variables);
    const reply = await run(operation, variables, commands.get(operation)?.replace('dry_run=true', ''));
    return JSON.parse(reply) as Variables;
  }
  async function runAll(operations: string[], variables: Variables) {
    for (const operation of operations) await run(operation, variables);
  }

  for (const operation of ['createRule', 'createClusterRule', 'createBundle', 'createClusterBundle']) {
    await store(operation);
  }
  await store('createChannel', { RECEIVER: (await startReceiver()).url });
  const usersOfId = {
    createMember: ['updateMember', 'deleteMember'],
    createException: ['getException', 'updateException', 'deleteException'],
    createAcknowledgement: ['getAcknowledgement', 'updateAcknowledgement', 'deleteAcknowledgement'],
    createApproval: ['deleteApproval'],
    createToken: ['deleteToken'],
    importFlows: ['deleteFlowImport'],
  };
  for (const [creation, users] of Object.entries(usersOfId)) {
    await runAll(users, { ID: (await store(creation)).id ?? '' });
  }
  const { items: exceptions } = await read(records.api.GET('/network/exceptions'));
  const suspended = { ID: exceptions[0]?.id ?? '' };
  await store('suspendException', suspended);
  await run('resumeException', suspended);
  await run('downloadModule', { DIGEST: (await store('uploadModule')).digest ?? '' });
  await run('redeemLoginCode', { CODE: (await store('createLoginCode')).code ?? '' });
  const { items: entries } = await read(records.api.GET('/audit'));
  await run('getAuditEntry', { ID: String(entries[0]?.id) });

  const { secret } = await read(records.api.POST('/tokens', { body: { name: 'asks', owner: 'alice@example.com' } }));
  const request = await read(
    records.api.POST('/network/exceptions', {
      headers: { Authorization: `Bearer ${secret}` },
      body: { source: { kind: 'team', team: 'shop' }, target: { team: 'search', service: 'indexer' }, reason: 'asks' },
    }),
  );
  await runAll(['approveException', 'declineException'], { ID: request.id, REVISION: String(request.revision) });

  await run('revertRevision', {}, commands.get('revertRevision')?.replace('/2/', `/${String(request.revision)}/`));

  await records.team('former');
  await read(records.api.DELETE('/teams/{team}', { params: { path: { team: 'former' }, query: { wait: true } } }));
  await run('updateNamespace', { NAMESPACE: 'former' });

  // The shell refuses a variable that is not set, so a new example that needs one fails here.
  const rest = [...commands.keys()].filter((operation) => !ran.has(operation));
  const needQuarantine = ['getQuarantine', 'liftQuarantine'];
  await runAll(
    rest.filter((operation) => !needQuarantine.includes(operation)),
    {},
  );
  // Last, since a quarantine refuses some of the other examples.
  await runAll(needQuarantine, { ID: (await store('startQuarantine')).id ?? '' });
});
