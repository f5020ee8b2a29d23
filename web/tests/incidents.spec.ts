import { admin, expect, test } from './harness';

test('a quarantine shows wherever its team does, and outlasts the emergency stop', async ({
  open,
  cluster,
  records,
}) => {
  await Promise.all([records.team('hacked', { isolation: 'off' }), records.team('calm')]);
  await Promise.all([records.service('hacked', 'miner'), records.service('calm', 'books')]);
  await records.exception({ source: { kind: 'team', team: 'hacked' }, target: { team: 'calm', service: 'books' } });
  const tab = await open('/teams/hacked', admin);
  const { page } = tab;
  await tab.button('Quarantine team').click();
  await expect(tab.dialog).toContainText('own node');
  await tab.inspect('quarantine-dialog');
  await tab.button('Quarantine', tab.dialog).click();
  await expect(tab.field('Reason')).toHaveAccessibleDescription(/Say why/);
  await tab.field('Reason').fill('it mines coins');
  await tab.save('Quarantine', 'Quarantine of hacked started');
  const notice = page.getByRole('main').getByRole('alert');
  await expect(notice).toContainText(/hacked is quarantined.*it mines coins.*own node/);
  await expect(page.locator('.badge').filter({ hasText: /open|isolated/i })).toHaveCount(0);
  expect(await cluster.policies('hacked', 'quarantine')).not.toEqual([]);
  expect(await cluster.openPorts('calm')).toEqual([]);
  await tab.inspect('team-quarantined');

  for (const [path, row] of [
    ['/teams/hacked/services', 'miner'],
    ['/namespaces?q=hacked', 'hacked'],
    ['/teams', 'hacked'],
  ] as const) {
    await page.goto(path);
    await expect(tab.row(row)).toContainText('Quarantined');
    await expect(tab.row(row)).not.toContainText(/open|isolated/i);
  }
  await tab.inspect('teams-quarantined');
  await page.goto('/matrix');
  await expect(page.getByTitle('calm to hacked: Quarantined')).toBeVisible();
  await expect(page.getByTitle('hacked to calm: Quarantined')).toBeVisible();
  await tab.inspect('matrix-quarantined');
  await page.goto('/check?source=calm/books&target=hacked/miner&port=80');
  await expect(page.getByRole('region', { name: 'Answer' })).toContainText(/blocked.*Quarantined/i);

  await page.goto('/settings/network');
  await expect(tab.row('calm/books')).toContainText(/Quarantined.*Dormant.*By a quarantine/);
  await tab.inspect('network-quarantined');
  await page.getByRole('switch', { name: 'Team isolation' }).click();
  await expect(tab.dialog).toContainText('Still quarantined afterwards: hacked.');
  await tab.save('Turn off', 'Isolation turned off');
  expect(await cluster.policies('hacked', 'quarantine')).not.toEqual([]);

  await tab.button('Lift the quarantine of hacked').click();
  await tab.save('Lift quarantine', 'Quarantine of hacked lifted');
  await expect(page.getByText('hacked is quarantined')).toHaveCount(0);
  expect(await cluster.policies('hacked')).toEqual([]);
});

test('a team’s admin quarantines a service, which says when that is not applied', async ({ open, records }) => {
  await records.team('leaky');
  await Promise.all([records.service('leaky', 'tap'), records.member('leaky', 'lead@example.com', 'admin')]);
  await records.paused(async () => {
    const body = { team: 'leaky', service: 'tap', reason: 'it leaks' };
    await records.api.POST('/network/quarantines', { body });
    const { page } = await open('/teams/leaky/services', { email: 'lead@example.com' });
    await expect(page.getByText('The quarantine of leaky/tap is not applied yet')).toBeVisible();
    await expect(page.getByText('A system admin can lift it.')).toBeVisible();
    await expect(page.getByRole('button', { name: /^Lift/ })).toHaveCount(0);
  });
  await records.service('leaky', 'pipe');
  const tab = await open('/teams/leaky/services', { email: 'lead@example.com' });
  await tab.button('Quarantine pipe').click();
  await tab.field('Reason').fill('it leaks too');
  await tab.save('Quarantine', 'Quarantine of leaky/pipe started');
  await expect(tab.page.getByText('2 services quarantined')).toBeVisible();
  await expect(tab.row('pipe')).toContainText('Quarantined');
  await expect(tab.button('Lift the quarantine of leaky/pipe')).toBeVisible();
  await tab.inspect('services-quarantined');
});

test('an exception is suspended and resumed, and its deletion is undone', async ({ open, cluster, records }) => {
  await records.team('undone');
  const { id } = await records.exception({
    source: { kind: 'any' },
    target: { team: 'undone' },
    ports: [{ port: 81 }],
  });
  const tab = await open(`/teams/undone/exceptions?exception=${id}`, admin);
  const { page } = tab;
  await tab.button('Suspend').click();
  await tab.field('Reason').fill('a flood');
  await tab.save('Suspend', 'Exception suspended');
  await expect(tab.row('Anyone')).toContainText('Suspended');
  expect(await cluster.openPorts('undone')).toEqual([]);
  await page.getByRole('link', { name: 'Anyone to undone' }).click();
  await expect(tab.dialog).toContainText('a flood');
  await tab.inspect('exception-suspended');
  await tab.button('Resume').click();
  await tab.save('Resume', 'Exception resumed');
  expect(await cluster.openPorts('undone')).toEqual([81]);

  await records.api.PATCH('/network/exceptions/{id}', { params: { path: { id } }, body: { ports: [{ port: 82 }] } });
  await records.api.DELETE('/network/exceptions/{id}', { params: { path: { id }, query: { wait: true } } });
  const undo = page.getByRole('button', { name: /^Undo revision/ });
  await page.goto('/audit?team=undone');
  await page.getByRole('link', { name: 'Update Exception' }).click();
  tab.provokes(409);
  await undo.click();
  await expect(tab.dialog.getByRole('alert')).toContainText('revision');
  await expect(tab.button('Undo', tab.dialog)).toBeDisabled();
  await tab.inspect('undo-refused');
  await tab.dialog.getByRole('link', { name: 'Open the later change' }).click();
  await expect(tab.dialog).toHaveAccessibleName('Delete exception');
  await undo.click();
  await expect(tab.impact('Opens')).toContainText('82/TCP');
  await tab.inspect('undo');
  await tab.save('Undo', 'undone');
  expect(await cluster.openPorts('undone')).toEqual([82]);
  await expect(page.getByText(/^Undoes revision/)).toBeVisible();

  await records.team('regretted');
  await page.goto('/audit?team=regretted&kind=team');
  await page.getByRole('link', { name: 'Create Team regretted' }).first().click();
  await undo.click();
  await expect(tab.dialog).toContainText(/What this does not restore.*regretted/);
  await tab.inspect('undo-not-restored');
});
