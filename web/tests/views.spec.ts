import { admin, expect, test } from './harness';
import type { Records } from './harness/records';

async function smallCompany(records: Records) {
  const services = {
    shop: ['checkout', 'storefront'],
    payments: ['ledger'],
    search: ['index'],
    analytics: ['collector'],
  };
  for (const [team, names] of Object.entries(services)) {
    await records.team(team);
    await Promise.all(names.map((name) => records.service(team, name)));
  }
  await records.team('sandbox', {
    isolation: 'off',
    display_name: 'Experiments',
    namespace_patterns: ['sandbox-pr-*'],
  });
  await records.namespace('monitoring');
  await records.settings({ platform_namespaces: ['kube-system', 'monitoring'] });
  const end = (team: string, service: string) => ({ team, service });
  const from = (team: string, service: string) => ({ kind: 'service', team, service }) as const;
  const ports = [{ port: 443 }];
  const expires_at = new Date(Date.now() + 14 * 86_400_000).toISOString();
  for (const body of [
    { source: from('shop', 'checkout'), target: end('payments', 'ledger'), ports, reason: 'Checkout posts orders' },
    { source: from('shop', 'storefront'), target: end('search', 'index'), ports, reason: 'Product search' },
    { source: { kind: 'team', team: 'shop' }, target: end('analytics', 'collector'), reason: 'Page views and sales' },
    {
      source: from('analytics', 'collector'),
      target: end('payments', 'ledger'),
      ports,
      reason: 'Year-end export',
      expires_at,
    },
    {
      source: { kind: 'cidr', cidr: '203.0.113.0/24' },
      target: end('payments', 'ledger'),
      ports,
      reason: 'Callbacks from the bank',
    },
    { source: { kind: 'any' }, target: end('shop', 'storefront'), ports, reason: 'The public site' },
  ] as const) {
    await records.exception(body);
  }
}

test('the table, the matrix and the audit log tell the same story, each at a URL', async ({
  open,
  cluster,
  records,
}) => {
  await smallCompany(records);
  await cluster.kubectl('delete', 'service', 'index', '--namespace=search');
  await records.api.POST('/network/sync');
  const tab = await open('/settings/network', admin);
  const { page } = tab;
  const rows = page.locator('tbody tr');

  await expect(tab.row('search/index')).toContainText('Dormant');

  await tab.inspect('network');

  await page.getByLabel('Search exceptions').fill('bank');
  await expect(rows).toHaveText([/203\.0\.113\.0/]);
  await page.getByLabel('Search exceptions').clear();
  await page.getByLabel('Filter by status').selectOption('Active');
  await page.getByLabel('Filter by team').click();
  await expect(page.getByRole('listbox').getByRole('option')).toHaveCount(5);
  await tab.inspect('picker');
  await tab.pick(page.getByLabel('Filter by team'), 'ana', 'analytics');
  await page.reload();
  await expect(rows).toHaveText([/Page views/, /Year-end/]);

  await page.getByRole('link', { name: 'Who reaches whom' }).click();
  await expect(page.getByRole('img', { name: 'Not isolated by Bulkhead' })).toHaveCount(8);
  await tab.inspect('matrix');
  await page.getByRole('button', { name: /^shop to payments: Allowed/ }).click();
  await page.reload();
  await expect(tab.dialog.locator('tbody tr')).toHaveText([/Checkout posts orders/]);
  await tab.inspect('matrix-cell');

  await page.goto('/teams');
  await expect(tab.row('sandbox')).toContainText('Not isolated');
  await tab.inspect('teams');
  await page.goto('/teams/payments/exceptions');
  await expect(rows).toHaveCount(3);
  await tab.inspect('team-exceptions');

  await records.traffic('sandbox.csv', 'shop,checkout,sandbox,demo,8080');
  await page.goto('/connections?team=sandbox');
  await expect(page.getByText('No feed has reported live traffic')).toBeVisible();
  await expect(rows).toHaveText([/shop\/checkout.*From a file.*Would be refused/]);
  await tab.inspect('connections-no-feed');

  await page.goto('/audit?team=payments');
  await expect(tab.row('shop/checkout to payments/ledger')).toContainText('system:admin');
  await tab.inspect('audit');
  await page.goto('/audit?kind=settings');
  await rows.first().getByRole('link').click();
  await expect(tab.dialog.locator('del').first()).toContainText('"platform_namespaces": null');
  await expect(tab.dialog.locator('ins').first()).toContainText('monitoring');
  await tab.inspect('audit-entry');
});

test('with many teams, lists are paged and the matrix shows one team’s neighbours', async ({ open, records }) => {
  const names = Array.from({ length: 110 }, (_, index) => `many-${String(index).padStart(3, '0')}`);
  await Promise.all(names.map((name) => records.team(name, { isolation: 'off' })));
  await records.exception({
    source: { kind: 'team', team: 'many-003' },
    target: { team: 'many-108' },
    ports: [{ port: 80 }],
  });
  const tab = await open('/teams', admin);
  const { page } = tab;
  await expect(page.locator('tbody tr')).toHaveCount(50);
  await tab.button('Next page').click();
  await expect(tab.row('many-050')).toBeVisible();
  await page.getByLabel('Search teams').fill('many-00');
  await expect(page.locator('tbody tr')).toHaveCount(10);

  await page.getByRole('link', { name: 'Who reaches whom' }).click();
  await expect(page.getByText('110 teams are too many')).toBeVisible();
  await tab.pick(page.getByLabel('Filter by team'), '108', 'many-108');
  await expect(page.getByRole('rowheader')).toHaveText(['many-003', 'many-108', 'Platform', 'Node ports']);
});

test('the API reference needs no sign-in, and an unknown address says so', async ({ open }) => {
  const visitor = await open('/reference');
  await visitor.page.getByRole('link', { name: 'Exceptions' }).click();
  await visitor.page.getByText('Create or request an exception').click();
  await visitor.page.reload();
  await expect(visitor.page.getByText('expires_at', { exact: true })).toBeVisible();
  await visitor.inspect('reference');
  await visitor.page.goto('/reference/preview?operation=importFlows');
  await expect(visitor.page.getByText('body file the file itself')).toBeVisible();

  const tab = await open('/no/such/view', admin);
  await expect(tab.page.getByRole('heading', { name: 'Page not found' })).toBeVisible();
  await tab.inspect('not-found');
});

test('the whole menu fits a small laptop, and opens on a phone', async ({ open }) => {
  const tab = await open('/teams', admin);
  const { page } = tab;
  await page.setViewportSize({ width: 1280, height: 720 });
  await expect(tab.button('Sign out')).toBeInViewport({ ratio: 1 });
  await page.setViewportSize({ width: 400, height: 860 });
  await tab.button('Menu').click();
  await tab.inspect('menu');
  await page.getByRole('link', { name: 'Connections' }).click();
  await expect(page.getByRole('heading', { name: 'Connections' })).toBeInViewport();
});
