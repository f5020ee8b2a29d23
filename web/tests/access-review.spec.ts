import { readFile } from 'node:fs/promises';
import { read } from '../src/api/client';
import { admin, editor, expect, test } from './harness';

test('the review lists all access with its last use, and downloads as a file', async ({ open, cluster, records }) => {
  await records.team('rv-shop', { isolation: 'off' });
  await records.team('rv-pay', { isolation: 'on' });
  await records.member('rv-shop', editor.email, 'viewer');
  await records.service('rv-pay', 'front', 'nodeport');
  await cluster.ownPolicy('rv-pay', 'let-all-in', [{}]);
  const ends = { source: { kind: 'team', team: 'rv-shop' }, target: { team: 'rv-pay' } } as const;
  await records.exception({ ...ends, ports: [{ port: 8080 }], reason: 'posts orders' });
  await records.exception({ ...ends, ports: [{ port: 5432 }], reason: '=1+1 <b>reports</b>' });
  const pod = (namespace: string) => ({ namespace, pod_name: 'web', labels: ['k8s:app=web'] });
  const flow = {
    time: new Date().toISOString(),
    verdict: 'FORWARDED',
    IP: { source: '192.0.2.1', destination: '192.0.2.2' },
    l4: { TCP: { source_port: 40000, destination_port: 8080, flags: { SYN: true } } },
    source: pod('rv-shop'),
    destination: pod('rv-pay'),
    Type: 'L3_L4',
    is_reply: false,
  };
  const headers = { 'Content-Type': 'application/octet-stream' };
  await read(records.api.POST('/network/flows', { headers, body: JSON.stringify({ flow }), bodySerializer: String }));
  await expect.poll(async () => JSON.stringify(await read(records.api.GET('/network/review')))).toContain('let-all-in');

  const tab = await open('/teams', admin);
  const { page } = tab;
  await page.getByRole('link', { name: 'Access review' }).click();
  await expect(page.getByText('Traffic is not watched')).toBeVisible();
  await expect(tab.row('posts orders').getByRole('cell').last().locator('time')).toBeVisible();
  await expect(tab.row('=1+1 <b>reports</b>')).toContainText('Not seen');
  await expect(tab.row('Node port').first()).toContainText('Anyone to rv-pay/front');
  await expect(tab.row('Anyone to team rv-shop')).toContainText('its own switch is off');
  await expect(tab.row('Other policy')).toContainText('let-all-in');
  await tab.inspect('access-review');

  const [download] = await Promise.all([page.waitForEvent('download'), tab.button('Download CSV').click()]);
  expect(download.suggestedFilename()).toBe('access-review.csv');
  const file = await readFile(await download.path(), 'utf8');
  expect(file).toMatch(/^\uFEFFid,kind,owner,/);
  expect(file).toContain(",'=1+1 <b>reports</b>,");

  await tab.row('posts orders').getByRole('link').click();
  await expect(tab.dialog.locator('dt:text-is("Last used") + dd time')).toBeVisible();
  await page.goto('/review?usage=unused');
  await expect(page.getByText('No access is known to be unused')).toBeVisible();

  const member = await open('/review', editor);
  await expect(member.row('posts orders')).toBeVisible();
  await expect(member.row(/rv-pay\/front|let-all-in/)).toHaveCount(0);
});
