import { admin, expect, test } from './harness';
import { auditorGroup } from './harness/server';

test('an auditor sees every team, is offered no change, and searches the audit log', async ({ open, records }) => {
  await records.team('books');
  const { id } = await records.exception({ source: { kind: 'any' }, target: { team: 'books' }, ports: [{ port: 80 }] });
  const tab = await open('/teams', { email: 'auditor@example.com', groups: [auditorGroup] });
  const { page } = tab;
  await expect(page.getByText('Auditor', { exact: true })).toBeVisible();
  const writes = page.getByRole('button', {
    name: /^(Add|Create|New|Edit|Delete|Suspend|Quarantine|Import|Scan|Review|Release)\b/,
  });
  for (const [path, shows] of [
    ['/teams', 'books'],
    ['/teams/books', 'Node ports'],
    ['/namespaces', 'kube-system'],
    ['/settings/config', 'Export'],
    ['/settings/guardrails', 'Exemptions'],
    ['/settings/network', 'Require a reason'],
  ] as const) {
    await page.goto(path);
    await expect(page.getByText(shows).first()).toBeVisible();
    await expect(writes).toHaveCount(0);
    await expect(page.getByRole('switch', { disabled: false })).toHaveCount(0);
  }

  await page.goto(`/settings/network?exception=${id}`);
  await expect(tab.dialog).toContainText('books');
  await expect(writes).toHaveCount(0);

  await page.goto('/audit?team=books&kind=team');
  const entry = tab.row('Added team books').first();
  await page.getByLabel('By user (whole name)').fill('nobody');
  await expect(entry).toBeHidden();
  await page.getByLabel('By user (whole name)').fill('system:admin');
  await page.getByLabel('From', { exact: true }).fill('2020-01-01');
  await expect(entry).toBeVisible();
  await tab.inspect('audit-search');
  await page.getByLabel('To', { exact: true }).fill('2020-01-01');
  await expect(entry).toBeHidden();
});

test('the form shows the limits on exceptions, and starts with the longest life', async ({ open, records }) => {
  await records.team('limits');
  await records.service('limits', 'api');
  await records.exception({ source: { kind: 'nodes' }, target: { team: 'limits' }, ports: [{ port: 80 }] });
  await records.settings({ require_reason: true });
  const tab = await open('/settings/network', admin);
  await tab.button('Edit the longest life of an exception').click();
  await tab.field('Days').fill('14');
  await tab.review();
  await expect(tab.dialog).toContainText('from the nodes to team limits');
  await tab.save('Save', 'Setting saved');

  await tab.button('Add exception').click();
  await expect(tab.dialog).toContainText('The settings require a reason.');
  await expect(tab.field('Expires').getByRole('option')).toHaveText([
    'In 1 day',
    'In 7 days',
    'In 14 days, the longest allowed',
    'On a date…',
  ]);
  await expect(tab.field('Expires')).toHaveValue('14d');
  await tab.field('Kind').first().selectOption('any');
  await tab.pickEnd('To', 'limits', 'api');
  await tab.field('Reason').fill('a public API');
  await tab.inspect('exception-limits');
  await tab.review();
  await tab.save('Add exception', 'Exception added');
  await expect(tab.row('a public API')).toContainText('in 14 days');
});
