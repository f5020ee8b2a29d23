import type { Schema } from '../src/api/client';
import { admin, editor, expect, test, type Tab } from './harness';

test.use({ live: true });

const listed = (tab: Tab) => tab.page.getByRole('table', { name: 'Connections', exact: true }).locator('tbody tr');

test('a refused call appears by itself, is requested from its row, and is allowed once approved', async ({
  open,
  records,
  hubble,
  cluster,
}) => {
  await Promise.all(['shop', 'payments', 'search'].map((team) => records.team(team)));
  await Promise.all([records.service('shop', 'checkout'), records.service('payments', 'ledger')]);
  await records.member('shop', editor.email, 'editor');
  const tab = await open('/teams/shop', editor);
  const { page } = tab;
  await page.getByRole('link', { name: 'Its connections' }).click();
  await expect(page.getByText('No refusal was seen')).toBeVisible();

  await hubble.refuses('search/indexer', 'payments/ledger');
  await hubble.refuses('shop/checkout', 'payments/ledger');
  await expect(tab.refusals).toHaveText([/shop\/checkout.*payments\/ledger.*8080.*Refused.*isolated/]);
  await expect(listed(tab)).toHaveCount(1);
  await tab.inspect('connections-refused');

  // More refusals than the table shows take neither the focus nor the open form.
  const call = tab.refusals.filter({ hasText: 'shop/checkout' });
  const button = call.getByRole('button');
  await button.focus();
  for (const name of 'abcdef') await hubble.refuses(`search/${name}`, 'shop/cart');
  await expect(tab.button('Show 2 more')).toBeVisible();
  await expect(button).toBeFocused();
  await expect(tab.refusals.first().getByRole('button')).toHaveCount(0);
  await page.keyboard.press('Enter');
  await tab.field('Reason').fill('Posts orders');
  await hubble.refuses('search/g', 'shop/cart');
  await expect(page.getByText('Show 3 more')).toBeAttached();
  await expect(tab.field('Reason')).toBeFocused();
  await tab.review();
  await tab.save('Send request', 'Request sent');
  await expect(call).toContainText('Request waits');
  await expect(button).toBeFocused();
  expect(await cluster.openPorts('payments')).toEqual([]);

  const approver = await open('/connections?team=payments', admin);
  await approver.page
    .getByRole('button', { name: /^Open the exception for shop\/checkout/ })
    .first()
    .click();
  await expect(approver.dialog).toContainText('Posts orders');
  await approver.button('Approve', approver.dialog).click();
  await approver.save('Approve', 'Request approved');
  await expect(call).toContainText('Refused earlier');
  expect(await cluster.openPorts('payments')).toEqual([8080]);

  const body = { name: 'audit', owner: 'auditor@example.com', auditor: true };
  const auditor = await open(
    `/login?return_to=/connections#token=${(await records.api.POST('/tokens', { body })).data?.secret}`,
  );
  await auditor.button('Show 4 more').click();
  await expect(auditor.refusals.filter({ hasText: 'search/indexer' })).toContainText('Refused');
  await expect(auditor.page.getByRole('button', { name: /^(Allow|Request) / })).toHaveCount(0);

  await approver.refusals.getByRole('button', { name: /^Allow search\/indexer/ }).click();
  await approver.review();
  await expect(approver.dialog.getByRole('group', { name: 'Watched traffic' })).toContainText('Hubble');
  await approver.save('Add exception', 'Exception added');
  await expect(approver.refusals.filter({ hasText: 'search/indexer' })).toContainText('Refused earlier');
});

test('a team’s map tells the verdicts apart, and it and shadow mode filter the list', async ({
  open,
  records,
  hubble,
}) => {
  await records.team('orders', { isolation: 'off' });
  await Promise.all(['web', 'billing', 'reports'].map((team) => records.team(team)));
  const services = {
    orders: ['api', 'worker'],
    web: ['storefront'],
    billing: ['invoices', 'tax'],
    reports: ['export'],
  };
  for (const [team, names] of Object.entries(services)) {
    await Promise.all(names.map((name) => records.service(team, name)));
  }
  const service = (team: string, name: string) => ({ kind: 'service', team, service: name }) as const;
  await records.exception({ source: service('web', 'storefront'), target: service('orders', 'api') });
  await records.exception({ source: service('orders', 'worker'), target: service('billing', 'invoices') });
  await hubble.forwards('web/storefront', 'orders/api');
  await hubble.forwards('reports/export', 'orders/api');
  await hubble.forwards('orders/api', 'orders/worker');
  await hubble.forwards('orders/worker', 'billing/invoices');
  await hubble.refuses('orders/api', 'billing/tax');
  await expect.poll(async () => (await records.api.GET('/network/flows')).data?.live).toBe(5);

  const tab = await open('/connections?team=orders', admin);
  const { page } = tab;
  const column = (name: string) => page.getByRole('group', { name, exact: true }).getByRole('button');
  await expect(column('Callers')).toHaveText([/reports\/export Would be refused/, /web\/storefront Allowed/]);
  await expect(column('The team')).toHaveText([/orders\/api.*In the team, calls worker/, /orders\/worker/]);
  await expect(column('What it calls')).toHaveText([/billing\/tax Refused/, /billing\/invoices Allowed/]);
  await expect(listed(tab)).toHaveCount(5);
  await tab.inspect('connections');

  await column('The team').last().press('Enter');
  await page.reload();
  await expect(column('The team').last()).toHaveAttribute('aria-pressed', 'true');
  await expect(listed(tab)).toHaveText([/orders\/worker/, /orders\/worker/]);
  await page.getByRole('link', { name: 'if it were isolated' }).click();
  await expect(listed(tab)).toHaveText([/reports\/export.*Would be refused.*Allow/]);
  await page.getByRole('link', { name: 'if its egress were restricted' }).click();
  await expect(page.getByText('Nothing matches')).toBeVisible();
  await page.getByLabel('Filter by verdict').selectOption('Refused');
  await page.getByLabel('Filter by time').selectOption('Last hour');
  await expect(page).toHaveURL('/connections?team=orders&verdict=refused&since=1h');
  await expect(listed(tab)).toHaveText([/billing\/tax/]);

  const long = 'nightly-reconciliation-of-customer-accounts-in-europe-west';
  for (let n = 10; n < 22; n++) await hubble.forwards(`reports/${long}-${n}`, 'orders/worker');
  await hubble.refuses(`orders/${long.slice(0, 40)}`, `billing/${long.slice(0, 40)}`);
  await expect.poll(async () => (await records.api.GET('/network/flows')).data?.live).toBe(18);
  await page.goto('/connections?team=orders');
  await expect(column('Callers')).toHaveCount(7);
  await tab.button('Show 7 more').click();
  await expect(column('Callers')).toHaveCount(14);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(1280);
  await tab.inspect('connections-many');

  const watched = page.getByRole('group', { name: 'Watched traffic' });
  await page.goto('/preview?team=orders');
  await expect(watched).toContainText('through Hubble');
  await page.goto('/preview/traffic');
  await expect(page.getByText('0 connections from files, 18 seen live')).toBeVisible();
  await expect(watched).toContainText('through Hubble');
  await tab.inspect('stored-traffic');
});

test('an empty list says why, and a hidden tab asks for nothing', async ({ open }) => {
  const tab = await open('/connections', admin);
  const { page } = tab;
  await expect(page.getByText('No refusal was seen')).toBeVisible();

  // The server takes half a minute to call a feed down, so its replies are edited.
  let change: Partial<Schema<'Watched'>> = {};
  await page.route(/\/network\/connections\?/, async (route) => {
    const list = (await (await route.fetch()).json()) as Schema<'ConnectionList'>;
    await route.fulfill({ json: { ...list, watched: { ...list.watched, ...change } } });
  });
  change = { sees_refusals: false };
  await expect(page.getByText('This feed does not see refusals')).toBeVisible();
  const gap = { from: '2026-01-05T10:00:00Z', to: '2026-01-05T10:12:00Z', cause: 'events-lost', lost: 40 };
  change = { live: false, complete: false, total_gaps: 1, gaps: [{ ...gap, message: 'the feed lost flows' }] };
  await expect(page.getByText('The feed is down')).toBeVisible();
  await page.getByText('1 gap', { exact: true }).click();
  await expect(page.getByText('for 12 minutes: the feed lost flows (40 flows).')).toBeVisible();
  await tab.inspect('connections-feed-down');
  await page.unrouteAll({ behavior: 'wait' });

  await page.clock.install();
  await page.addInitScript(() => {
    const send = fetch;
    window.fetch = (request) => {
      if (document.visibilityState === 'hidden') console.error('a hidden tab sent a request');
      return send(request);
    };
  });
  await page.reload();
  await expect(page.getByText('No refusal was seen')).toBeVisible();
  const becomes = (value: DocumentVisibilityState) =>
    page.evaluate((state) => {
      Object.defineProperty(document, 'visibilityState', { value: state, configurable: true });
      document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    }, value);
  await becomes('hidden');
  await page.clock.runFor(30_000);
  await Promise.all([page.waitForRequest(/verdict=refused/), becomes('visible')]);
  expect(tab.errors).toEqual([]);
});
