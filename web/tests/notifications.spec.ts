import { admin, expect, test } from './harness';
import { startReceiver } from './harness/receiver';

test('a channel is added, tested, changed and deleted', async ({ open, records }) => {
  const [receiver] = await Promise.all([startReceiver(), records.team('notified')]);
  const tab = await open('/settings/notifications', admin);
  const { page } = tab;
  const main = page.getByRole('main');
  tab.provokes(422);
  await tab.button('Add channel').click();
  await tab.field('Name').fill('approvers');
  await tab.field('URL').fill('hooks.example/t0ken');
  await tab.pick(tab.field('Team'), 'not', 'notified');
  await tab.field('Access requested').check();
  await tab.button('Review').click();
  await expect(tab.field('URL')).toHaveAccessibleDescription(/must start with https/);
  await tab.inspect('channel-form');
  await tab.field('URL').fill(`${receiver.url}/t0ken`);
  await tab.review();
  await expect(tab.dialog).toContainText('plain http');
  await tab.button('Add', tab.dialog).click();
  await expect(tab.field('Secret')).toHaveValue(/^whsec_/);
  const secret = await tab.field('Secret').inputValue();
  await tab.button('Done').click();
  await expect(tab.row('approvers')).toContainText(/notified.*Access requested/);

  await page.getByRole('link', { name: 'approvers' }).click();
  await tab.button('Edit').click();
  await tab.field('Team').fill('');
  await tab.field('Access requested').click();
  await tab.field('Writes on hold').check();
  await tab.review();
  await expect(tab.dialog).toContainText('no longer limited to team notified');
  await tab.save('Save', 'Channel saved');

  await tab.button('Send a test').click();
  await expect(main).toContainText('The receiver took the test.');
  expect(receiver.paths).toEqual(['/t0ken']);
  receiver.status = 500;
  await tab.button('Send a test').click();
  await expect(main.getByRole('alert')).toContainText(/not delivered.*500/);
  await expect(tab.row('Failed')).toContainText('500');
  await expect(tab.row('Delivered')).toHaveCount(1);
  await expect(main).not.toContainText('t0ken');
  await tab.inspect('channel');

  // A write without a secret came before this one, and must not keep its dialog from showing.
  await tab.button('Rotate secret').click();
  await tab.button('Rotate secret', tab.dialog).click();
  await expect(tab.field('Secret')).toHaveValue(/^whsec_/);
  await expect(tab.field('Secret')).not.toHaveValue(secret);
  await tab.button('Done').click();

  // The page may ask for the deliveries once more while the channel is being deleted.
  tab.provokes(404);
  await tab.button('Delete').click();
  await tab.save('Delete channel', 'Channel deleted');
  await expect(main).toContainText('No channels yet');
});
