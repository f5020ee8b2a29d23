import { expect, test } from '@playwright/test';
import { Tab } from '../harness/tab';

function setting(name: string) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}

test.afterEach(async ({ page }, { status }) => {
  if (status !== 'passed') console.log(`The page shows:\n${await page.locator('body').innerText()}`);
});

test('an editor requests a refused call from Connections', async ({ page }) => {
  const tab = new Tab(page);
  await page.goto(`/login?return_to=/connections#token=${encodeURIComponent(setting('BULKHEAD_TOKEN'))}`);
  const call = tab.refusals
    .filter({ hasText: setting('REFUSED_SOURCE') })
    .filter({ hasText: setting('REFUSED_TARGET') });
  await call
    .getByRole('button', { name: /^Request / })
    .first()
    .click();
  await tab.field('Reason').fill('It was refused just now');
  await tab.review();
  await tab.save('Send request', 'Request sent');
  await expect(call.getByText('Request waits').first()).toBeVisible();
});
