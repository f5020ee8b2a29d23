import { admin, expect, test } from './harness';

test('the switch shows what it will change, and changes nothing until it is confirmed', async ({
  open,
  cluster,
  records,
}) => {
  await Promise.all([records.team('north'), records.team('south')]);
  const tab = await open('/settings/network', admin);
  const toggle = tab.page.getByRole('switch', { name: 'Team isolation' });
  await toggle.click();
  await tab.dialog.getByText('north/bulkhead-team-isolation').click();
  await expect(tab.dialog).toContainText('south/bulkhead-team-isolation');
  await tab.inspect('switch');
  await tab.button('Cancel').click();
  await expect(toggle).toBeChecked();
  expect(await cluster.policies('north')).toHaveLength(1);

  await toggle.click();
  await tab.save('Turn off', 'Isolation turned off');
  await expect(toggle).not.toBeChecked();
  expect([...(await cluster.policies('north')), ...(await cluster.policies('south'))]).toEqual([]);

  await toggle.click();
  await tab.save('Turn on', 'Isolation turned on');
  await expect(toggle).toBeChecked();
  expect(await cluster.policies('north', 'isolation')).toHaveLength(1);
  expect(await cluster.policies('south', 'isolation')).toHaveLength(1);
});

test('node ports, platform namespaces and who approves can be changed', async ({ open, cluster, records }) => {
  await records.team('edge');
  await Promise.all([records.service('edge', 'proxy', 'nodeport'), records.namespace('ingress')]);
  await expect.poll(() => cluster.policies('edge', 'node-port')).toHaveLength(1);
  const tab = await open('/settings/network', admin);
  const nodePorts = tab.page.getByRole('switch', { name: 'Open node ports' });
  await nodePorts.click();
  await tab.inspect('node-ports');
  await tab.save('Close node ports', 'Node ports closed');
  await expect(nodePorts).not.toBeChecked();
  expect(await cluster.policies('edge', 'node-port')).toEqual([]);

  await tab.button('Edit platform namespaces').click();
  await tab.dialog.getByRole('radio', { name: /^Only those/ }).check();
  await tab.pick(tab.field('Namespaces'), 'ingr', /^ingress/);
  await tab.inspect('platform');
  await tab.review();
  await tab.save('Save', 'Platform namespaces saved');
  await expect(tab.page.getByText('Every team admits ingress, unless it is strict.')).toBeVisible();
  expect(JSON.stringify(await cluster.policies('edge', 'isolation'))).toContain('"ingress"]');

  const approval = tab.page.getByRole('switch', { name: 'Team admins approve requests' });
  await approval.click();
  await tab.inspect('approval');
  await tab.save('Save', 'Setting saved');
  await expect(approval).toBeChecked();
});

test('a namespace that refuses its policy is named, until Sync now succeeds', async ({ open, cluster, records }) => {
  await records.team('full', { isolation: 'off' });
  const quota = ['quota', 'none', '--namespace=full'];
  await cluster.kubectl('create', ...quota, '--hard=count/networkpolicies.networking.k8s.io=0');
  await cluster.kubectl(
    'patch',
    ...quota,
    '--subresource=status',
    '--type=merge',
    '--patch',
    JSON.stringify({
      status: {
        hard: { 'count/networkpolicies.networking.k8s.io': 0 },
        used: { 'count/networkpolicies.networking.k8s.io': 0 },
      },
    }),
  );
  await records.api.PATCH('/teams/{team}', { params: { path: { team: 'full' } }, body: { isolation: 'on' } });
  const tab = await open('/settings/network', admin);
  await expect(tab.page.getByRole('group', { name: 'Sync errors' })).toContainText(/full: .*quota/);
  await tab.inspect('sync-error');

  await cluster.kubectl('delete', ...quota);
  await tab.button('Sync now').click();
  await expect(tab.page.getByRole('status', { name: 'Sync status' })).toHaveText('Applied');
  expect(await cluster.policies('full', 'isolation')).toHaveLength(1);
});

test('a change during a hold is said to be stored and not applied, and resuming shows it first', async ({
  open,
  cluster,
  records,
}) => {
  await records.team('held');
  const foreign = JSON.stringify({ data: { token: 'of-another-database' } });
  await cluster.kubectl('patch', 'configmap', 'bulkhead-marker', '--namespace=bulkhead-system', '--patch', foreign);
  const tab = await open('/settings/network', admin);
  const status = tab.page.getByRole('status', { name: 'Sync status' });
  await expect(status).toHaveText('On hold');

  await tab.page.getByRole('switch', { name: 'Team isolation' }).click();
  await tab.save('Turn off', 'stored, not applied yet');
  expect(await cluster.policies('held')).toHaveLength(1);
  await tab.inspect('hold');

  await tab.button('Review and resume').click();
  await expect(tab.dialog).toContainText('held/bulkhead-team-isolation');
  await tab.inspect('resume');
  await tab.save('Resume', 'Resumed');
  await expect(status).toHaveText('Applied');
  expect(await cluster.policies('held')).toEqual([]);
});

test('a busy or unavailable server is explained, and the form keeps what was typed', async ({ open, records }) => {
  await records.team('retry');
  const tab = await open('/teams/retry', admin);
  await tab.button('Edit display name').click();
  await tab.field('Display name').fill('Second try');
  // The real server cannot be made to give these on demand.
  for (const [status, words] of [
    [429, 'Wait a little'],
    [503, 'Try again shortly'],
  ] as const) {
    tab.provokes(status);
    await tab.page.route(/wait=true/, (route) => route.fulfill({ status, json: { detail: 'the cause' } }), {
      times: 1,
    });
    await tab.button('Save').click();
    await expect(tab.dialog.getByRole('alert')).toContainText(words);
  }
  await tab.inspect('unavailable');
  await tab.save('Save', 'Display name saved');
  await expect(tab.page.getByText('Second try').first()).toBeVisible();
});
