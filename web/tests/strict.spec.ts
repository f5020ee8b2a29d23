import { admin, expect, test } from './harness';

test('a team shuts out the platform, once the preview has suggested what it needs', async ({
  open,
  cluster,
  records,
}) => {
  await Promise.all([records.team('cards'), records.namespace('doorway')]);
  await records.service('cards', 'vault');
  await records.traffic('doorway', 'doorway,,cards,vault,8080');
  const tab = await open('/teams/cards', admin);
  const { page } = tab;
  const platform = page.getByRole('switch', { name: 'Admit the platform' });
  await platform.click();
  await expect(tab.impact('Breaks')).toContainText('doorway');
  await tab.dialog.getByRole('link', { name: 'See the exceptions that its traffic needs' }).click();
  await expect(page.getByLabel('As if it did not admit the platform')).toBeChecked();
  await expect(page.getByRole('table', { name: 'Suggested exceptions' })).toContainText('doorway');
  await tab.inspect('preview-strict');
  await tab.button('Accept 1 exception').click();
  await tab.save('Accept', '1 exception added');

  await platform.click();
  await tab.save('Stop admitting', 'Team saved');
  await expect(platform).not.toBeChecked();
  await expect(page.getByText('Isolated, strict')).toBeVisible();
  const rules = (await cluster.policies('cards', 'isolation')).flatMap(({ spec }) => spec.ingress ?? []);
  expect(JSON.stringify(rules)).not.toMatch(/DoesNotExist|NotIn/);
  expect(await cluster.openPorts('cards')).toEqual([8080]);

  await page.goto('/teams/cards');
  await page.getByRole('switch', { name: 'Admit its own namespaces' }).click();
  await tab.save('Stop admitting', 'Team saved');
  await expect(page.getByText('Its pods admit their own namespace and its exceptions')).toBeVisible();
  await tab.inspect('team-strict');
  await page.goto('/matrix');
  await expect(page.getByTitle('Platform to cards: Strict')).toBeVisible();
  await expect(page.getByTitle('cards to cards: Strict')).toBeVisible();
});

test('an exception inside a team prepares a strict service', async ({ open, cluster, records }) => {
  await records.team('bank');
  await Promise.all([records.service('bank', 'teller'), records.service('bank', 'safe')]);
  const tab = await open('/teams/bank/exceptions?exception=new', admin);
  await tab.pickEnd('From', 'bank', 'teller');
  await tab.pickEnd('To', 'bank', 'safe');
  tab.provokes(422);
  await tab.button('Review').click();
  await expect(tab.dialog.getByRole('alert').first()).toContainText('Both ends are in team bank');
  await tab.field('Prepare a strict team or service').check();
  await tab.review();
  await tab.save('Add exception', 'Exception added');

  await tab.page.goto('/teams/bank/services');
  await tab.button('Edit safe').click();
  await tab.field('Strict').check();
  await tab.inspect('service-strict-form');
  await tab.review();
  await tab.save('Save', 'Service saved');
  await expect(tab.row('safe')).toContainText('Only by its own exceptions');
  expect(await cluster.policies('bank', 'strict')).toHaveLength(1);
  await tab.inspect('services-strict');
  await tab.page.getByRole('link', { name: 'Who can reach it? safe' }).click();
  await expect(tab.dialog.getByRole('table')).toContainText('teller');
  await expect(tab.dialog.getByRole('table')).not.toContainText('The platform');
});
