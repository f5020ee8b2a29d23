import { admin, expect, test } from './harness';

test('one exception lets Prometheus scrape every team, and the next new one', async ({ open, cluster, records }) => {
  await Promise.all([records.team('north'), records.team('south'), records.namespace('scraping')]);
  const tab = await open('/settings/network', admin);
  const [from, to] = [tab.dialog.getByRole('group', { name: 'From' }), tab.dialog.getByRole('group', { name: 'To' })];
  await tab.button('Add exception').click();
  await from.getByLabel('Kind').selectOption('A namespace');
  await tab.pick(from.getByLabel('Namespace', { exact: true }), 'scraping', /^scraping/);
  await tab.field('Pod labels').fill('app=prometheus');
  await to.getByLabel('Kind').selectOption('Many teams');
  await expect(to).toContainText('2 teams now: north, south.');
  await tab.field('Ports').fill('9100-');
  await tab.button('Review').click();
  await expect(tab.field('Ports')).toHaveAccessibleDescription(/“9100-” is not a port/);
  await tab.field('Ports').fill('9100-9102, metrics');
  await tab.field('Labels').fill('ticket=OPS-7');
  await tab.review();
  await tab.button('Back').click();
  await tab.inspect('all-teams-form');
  await tab.review();
  await tab.save('Add exception', 'Exception added');
  await expect(tab.row('scraping/app=prometheus')).toContainText(/All teams.*9100-9102, metrics.*ticket=OPS-7/);
  await tab.inspect('all-teams-list');

  await records.team('west');
  for (const team of ['north', 'south', 'west']) {
    const [policy] = await cluster.policies(team, 'exception');
    expect(policy?.spec.ingress).toMatchObject([
      { from: [{ podSelector: { matchLabels: { app: 'prometheus' } } }], ports: [{ port: 9100, endPort: 9102 }] },
    ]);
  }

  await tab.page.getByRole('link', { name: 'to All teams' }).click();
  await expect(tab.dialog).toContainText('3 teams now');
  await tab.button('Edit', tab.dialog).click();
  await tab.field('Labels').fill('ticket=OPS-8');
  await tab.review();
  await tab.save('Save', 'Exception saved');
  await tab.page.getByLabel('Search exceptions').fill('OPS-7');
  await expect(tab.page.getByText('Nothing matches')).toBeVisible();
  await tab.page.getByLabel('Search exceptions').fill('OPS-8');
  await expect(tab.row('scraping/app=prometheus')).toContainText('9100-9102, metrics');
});

test('a shared service follows the labels of teams, and lists its callers', async ({ open, cluster, records }) => {
  await Promise.all([records.team('queue'), records.team('site', { labels: { tier: 'web' } }), records.team('batch')]);
  await Promise.all([records.service('queue', 'kafka'), records.service('site', 'front', 'nodeport')]);
  const tab = await open('/settings/network?exception=new', admin);
  const { page } = tab;
  const from = tab.dialog.getByRole('group', { name: 'From' });
  await from.getByLabel('Kind').selectOption('Many teams');
  await tab.field('Teams').selectOption('Those with certain labels');
  tab.provokes(422);
  await tab.field('Team labels').fill('tier in (');
  await expect(from).toContainText('is not a selector');
  await tab.field('Team labels').fill('tier=web');
  await expect(from).toContainText('1 team now: site.');
  await tab.pickEnd('To', 'queue', 'kafka');
  await tab.inspect('selector-form');
  await tab.review();
  await tab.save('Add exception', 'Exception added');
  const admitted = async () => JSON.stringify((await cluster.policies('queue', 'exception')).map(({ spec }) => spec));
  expect(await admitted()).toContain('"site"');
  expect(await admitted()).not.toContain('"batch"');

  await page.goto('/matrix');
  await expect(page.getByTitle('batch to queue: Isolated, with no exception')).toBeVisible();
  await expect(page.getByTitle('Platform to queue: Admitted without an exception')).toBeVisible();
  await expect(page.getByTitle('Node ports to site: Admitted without an exception, on 1 service')).toBeVisible();
  await expect(page.getByTitle('Node ports to queue: No node port is open')).toBeVisible();
  await tab.inspect('matrix-selector');
  await page.getByRole('button', { name: /^site to queue: Allowed/ }).click();
  await expect(tab.dialog).toContainText('Teams with tier=web');

  await page.goto('/teams/batch');
  await tab.button('Edit labels').click();
  await tab.field('Labels').fill('tier=web');
  await tab.review();
  await expect(tab.impact('Opens')).toContainText('kafka');
  await tab.save('Save', 'Labels saved');
  expect(await admitted()).toContain('"batch"');

  await page.goto('/teams/queue/services');
  await page.getByRole('link', { name: 'Who can reach it? kafka' }).click();
  await expect(tab.row('Teams with tier=web')).toContainText('8080, 8443');
  await expect(tab.dialog.getByRole('cell', { name: /^The platform/ }).first()).toBeVisible();
  await tab.inspect('callers');

  // A member is not told which other teams a selector matches, and must not read that as "none".
  await records.exception({ source: { kind: 'team', team: 'queue' }, target: { team: 'site' }, ports: [{ port: 80 }] });
  await records.member('queue', 'viewer@example.com', 'viewer');
  const member = await open('/matrix', { email: 'viewer@example.com' });
  await expect(member.page.getByTitle('site to queue: Not known')).toBeVisible();
  await expect(member.page.getByText('active exceptions from or to teams with tier=web')).toBeVisible();
});

test('a team’s admin offers access to their own service', async ({ open, cluster, records }) => {
  await Promise.all([records.team('host'), records.team('guest')]);
  await Promise.all([records.service('host', 'api'), records.member('host', 'host-admin@example.com', 'admin')]);
  await records.settings({ team_admins_approve: true });
  const tab = await open('/teams/host/exceptions', { email: 'host-admin@example.com' });
  await tab.button('Offer access').click();
  const from = tab.dialog.getByRole('group', { name: 'From' });
  await from.getByLabel('Kind').selectOption('A whole team');
  await tab.pick(from.getByLabel('Team', { exact: true }), 'gue', 'guest');
  await tab.pickEnd('To', undefined, 'api');
  await tab.review();
  await tab.save('Offer access', 'Access offered');
  await expect(tab.row('host/api')).toContainText('Active');
  expect(await cluster.openPorts('host')).toEqual([8080, 8443]);
});
