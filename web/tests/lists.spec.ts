import { read } from '../src/api/client';
import { admin, expect, test } from './harness';

const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();

test('a search finds what the row shows, and no hidden id', async ({ open, records }) => {
  await records.namespace('sought-pr-7');
  await records.team('sought', { namespace_patterns: ['sought-pr-*'] });
  const target = { team: 'sought' };
  await records.exception({ source: { kind: 'nodes' }, target, ports: [{ port: 80 }] });
  const { id } = await records.exception({ source: { kind: 'any' }, target, ports: [{ port: 53, protocol: 'UDP' }] });
  const digest = `sha256:${'5b'.repeat(32)}`;
  await read(records.api.POST('/images/approvals', { body: { image: `example.com/app:1@${digest}`, team: 'sought' } }));
  const { page } = await open('/teams', admin);
  for (const [view, text, shown] of [
    ['/settings/network', 'nodes', /Cluster nodes/],
    ['/settings/network', '80', /Cluster nodes/],
    ['/settings/network', 'udp', /Anyone/],
    ['/settings/network', 'anyone', /Anyone/],
    ['/teams', 'sought-pr-7', /sought/],
    ['/namespaces', 'sought-pr-7', /In a team/],
    ['/images', `example.com/app:1@${digest}`, /example\.com\/app/],
  ] as const) {
    await page.goto(`${view}?q=${encodeURIComponent(text)}`);
    await expect.soft(page.locator('tbody tr'), `${text} in ${view}`).toHaveText([shown]);
  }
  await page.goto(`/settings/network?q=${id.slice(1, -1)}`);
  await expect(page.getByText('Nothing matches')).toBeVisible();
});

test('the matrix counts every exception behind a cell, and knows nothing that is not applied', async ({
  open,
  cluster,
  records,
}) => {
  await Promise.all([records.team('counted'), records.team('late', { isolation: 'off' }), records.namespace('caller')]);
  await records.service('counted', 'gone');
  const ports = [{ port: 80 }];
  const source = { kind: 'namespace', namespace: 'caller' } as const;
  await records.exception({ source, target: { team: 'counted' }, ports });
  await records.exception({ source, target: { team: 'counted', service: 'gone' }, ports });
  await cluster.kubectl('delete', 'service', 'gone', '--namespace=counted');
  await records.api.POST('/network/sync');
  const tab = await open('/matrix', admin);
  const { page } = tab;
  await expect(page.getByRole('button', { name: /to counted: .*1 active exception, 1 inactive/ })).toHaveText('2');

  await records.paused(async () => {
    await read(records.api.PATCH('/teams/{team}', { params: { path: { team: 'late' } }, body: { isolation: 'on' } }));
    await expect(page.getByRole('columnheader', { name: 'late not applied' })).toBeVisible();
    await expect(page.getByTitle(/^counted to late: Not known/)).toBeVisible();
    await tab.inspect('matrix-not-applied');
    await page.goto('/namespaces?q=late');
    await expect(tab.row('late')).toContainText('Open, not applied yet');
  });
  await expect(tab.row('late')).toContainText('Isolated');
});

test('an expiry shows without waiting for a sweep', async ({ open, records }) => {
  await records.team('fleeting');
  const ends = { source: { kind: 'any' }, target: { team: 'fleeting' } } as const;
  const { id } = await records.exception({ ...ends, ports: [{ port: 80 }] });
  async function openWithoutSync(path: string) {
    const tab = await open(path, admin);
    // With no sync status, a view learns of neither a revision nor a sweep.
    await tab.page.route('**/api/v1/network/sync', () => {});
    return tab;
  }
  const table = await openWithoutSync('/teams/fleeting/exceptions');
  const matrix = await openWithoutSync('/matrix');
  const dialog = await openWithoutSync(`/teams?exception=${id}`);
  const tokens = await openWithoutSync('/settings/tokens');
  const expires_at = inSeconds(12);
  await read(records.api.PATCH('/network/exceptions/{id}', { params: { path: { id } }, body: { expires_at } }));
  await read(records.api.POST('/tokens', { body: { name: 'fleeting', expires_at } }));
  await Promise.all([table, matrix, dialog, tokens].map(({ page }) => page.reload()));
  const patient = expect.configure({ timeout: 30_000 });
  await patient(table.row('Anyone')).toContainText('Expired');
  await expect(matrix.page.getByRole('button', { name: /^Anyone to fleeting: Dormant, expired/ })).toBeVisible();
  await expect(dialog.dialog).toContainText('StatusExpired');
  await expect(tokens.row('fleeting')).toContainText('Expired');
  await tokens.inspect('tokens-expired');
});

test('a namespace in no team is called open', async ({ open, records }) => {
  await records.namespace('stray');
  await records.settings({ platform_namespaces: ['kube-system'] });
  const tab = await open('/namespaces?state=untrusted&q=stray', admin);
  await expect(tab.row('stray').getByRole('cell')).toContainText(['Untrusted', 'Open']);
  await tab.inspect('namespaces-open');
});

test('a link to an old audit entry opens it', async ({ open, records }) => {
  await records.team('ancient');
  const [entry] = (await read(records.api.GET('/audit', { params: { query: { team: 'ancient' } } }))).items;
  for (let change = 0; change < 51; change++) {
    const body = { display_name: `Name ${change}` };
    await read(records.api.PATCH('/teams/{team}', { params: { path: { team: 'ancient' } }, body }));
  }
  const tab = await open(`/audit?entry=${entry?.id}`, admin);
  await expect(tab.dialog.getByRole('heading')).toHaveText('Create team');
  await expect(tab.dialog).toContainText(entry?.summary ?? 'a summary', { ignoreCase: true });
  await tab.inspect('audit-old-entry');
  tab.provokes(404);
  await tab.page.goto('/audit?entry=999999999');
  await expect(tab.dialog).toContainText('no such entry');
});

test('a token’s owner is named when it is unknown, when it is revoked, and in the audit log', async ({ open }) => {
  const tab = await open('/settings/tokens', admin);
  await tab.button('Create token').click();
  await tab.field('Name').fill('mistyped');
  await tab.field('Acts as').fill('alcie@example.com');
  await tab.button('Create token', tab.dialog).click();
  await expect(tab.field('Secret')).toBeVisible();
  await expect(tab.dialog).toContainText('alcie@example.com');
  await tab.inspect('token-unknown-owner');
  await tab.button('Done').click();
  await tab.button('Revoke mistyped of alcie@example.com').click();
  await expect(tab.dialog).toContainText('acts as alcie@example.com');
  await tab.save('Revoke', 'Token revoked');
  await tab.page.goto('/audit?kind=token');
  await expect(tab.row('mistyped of alcie@example.com')).toHaveCount(2);
});

test('real service names stay whole at 1280 px', async ({ open, records }) => {
  const source = { team: 'observability', service: 'kube-prometheus-stack-prometheus' };
  const target = { team: 'payments-platform', service: 'paymentreconciliationservice-headless' };
  for (const { team, service } of [source, target]) {
    await records.team(team);
    await records.service(team, service);
  }
  const reason =
    'Prometheus scrapes the reconciliation metrics, as agreed in https://tickets.example.com/browse/OPS-12345';
  await records.exception({ source: { kind: 'service', ...source }, target, reason, expires_at: inSeconds(9e6) });
  const tab = await open('/settings/network', admin);
  for (const view of ['/settings/network', `/teams/${target.team}/services`]) {
    await tab.page.goto(view);
    await expect(tab.row(target.service)).toBeVisible();
    const lines = (parts: Element[]) => parts.map((part) => part.getClientRects().length);
    expect(await tab.page.locator('td .whole').evaluateAll(lines), `lines of each name in ${view}`).not.toContain(2);
    // Only prose gives way, and this reason has an address that is wider than its column.
    expect((await tab.splitWords()).filter((word) => !reason.includes(word))).toEqual([]);
    expect(await tab.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(1280);
    await tab.inspect(`long-names-${view.split('/').at(-1)}`);
  }
});
