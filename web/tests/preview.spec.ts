import { admin, editor, expect, test } from './harness';

const header = 'source_namespace,source,target_namespace,target,port,protocol\n';
const markup = '<img src=x onerror=alert(1)>';

test('a team is isolated by importing, accepting and switching on', async ({ open, cluster, records }) => {
  await Promise.all([records.team('front'), records.team('depot', { isolation: 'off' })]);
  await Promise.all([
    records.service('front', 'site'),
    records.service('depot', 'stock'),
    records.service('depot', 'labels'),
  ]);
  await cluster.apply({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace: 'front', name: 'site' },
    spec: {
      replicas: 0,
      selector: { matchLabels: { app: 'site' } },
      template: {
        metadata: { labels: { app: 'site' } },
        spec: {
          containers: [{ name: 'site', image: 'site', env: [{ name: 'LABELS', value: 'http://labels.depot.svc:80' }] }],
        },
      },
    },
  });
  const tab = await open('/preview', admin);
  const { page } = tab;
  const rows = (table: string) => page.getByRole('table', { name: table, exact: true }).locator('tbody tr');
  await expect(page.getByText('No traffic is stored yet')).toBeVisible();
  await tab.inspect('preview-empty');

  const traffic = `${header}front,site,depot,stock,443,TCP\n,192.0.2.10,depot,stock,80,TCP\nfront,site,depot,gone,,ICMP\n`;
  await tab.chooseFile('Import a file', `${markup}.csv`, traffic);
  await expect(page.getByRole('status', { name: 'Import' })).toContainText(
    /onerror.*2 connections.*1 line skipped, at line 4/,
  );
  await tab.button('Scan workloads').click();
  await expect(rows('Blocked connections')).toHaveCount(3);
  await expect(rows('Blocked connections').filter({ hasText: 'Inferred' })).toContainText(/depot\/labels.*LABELS/);
  await tab.inspect('preview');

  await page.getByRole('link', { name: 'Switch on' }).click();
  await expect(tab.row('depot')).toContainText('3 connections');
  await tab.inspect('preview-teams');
  const toggle = page.getByRole('switch', { name: 'Isolation of depot' });
  await toggle.click();
  await expect(tab.impact('Breaks')).toContainText(/192\.0\.2\.10.*depot\/stock/);
  await tab.inspect('preview-switch');
  await tab.dialog.getByRole('link', { name: /^See the exceptions/ }).click();
  await expect(page).toHaveURL(/\/preview\?team=depot$/);

  await page.getByRole('checkbox', { name: /192\.0\.2\.10/ }).uncheck();
  await tab.button('Accept 2 exceptions').click();
  await tab.inspect('preview-accept');
  await tab.save('Accept', '2 exceptions added');
  await expect(rows('Blocked connections')).toHaveText([/192\.0\.2\.10/]);
  await tab.button('Select all').click();
  await tab.button('Accept 1 exception').click();
  await tab.save('Accept', '1 exception added');
  await expect(page.getByText('Nothing would be blocked')).toBeVisible();
  await toggle.click();
  await expect(tab.dialog.getByRole('region', { name: 'Impact' })).toBeVisible();
  await expect(tab.impact('Breaks').getByText(/192\.0\.2\.10|front\/site/)).toHaveCount(0);
  await tab.save('Turn on', 'Isolation turned on');
  expect(await cluster.openPorts('depot')).toEqual([8080, 8080, 8443]);

  await page.goto('/audit?kind=flows');
  await expect(page.locator('tbody tr').nth(1)).toContainText(`Import Traffic ${markup}.csv`);
  await expect(page.getByRole('main').locator('img')).toHaveCount(0);
});

test('the preview names what it cannot fix and what it widens, and a bad file stores nothing', async ({
  open,
  cluster,
  records,
}) => {
  await records.team('mint', { isolation: 'off' });
  await records.team('ringer');
  await Promise.all([
    records.service('mint', 'safe'),
    records.service('mint', 'teller'),
    records.service('ringer', 'app'),
  ]);
  await cluster.ownPolicy('mint', 'deny-all', []);
  await records.settings({ isolation_enabled: false });
  const tab = await open('/preview', admin);
  const { page } = tab;

  tab.provokes(400);
  tab.provokes(422);
  // Long enough that the answer comes while the browser is still sending.
  await tab.chooseFile('Import a file', 'letter.txt', 'Dear reader\n'.repeat(1_000_000));
  await expect(page.getByRole('alert')).toContainText(/letter\.txt was refused.*CSV/);
  await expect(page.getByText('No traffic is stored yet')).toBeVisible();

  const flow = (name: string) => ({
    source: { namespace: 'ringer', pod_name: 'app-1', labels: ['k8s:app=app'] },
    destination: { namespace: 'mint', pod_name: name, workloads: [{ name, kind: 'Deployment' }] },
    l4: { TCP: { destination_port: 7000 } },
    verdict: 'FORWARDED',
    is_reply: false,
  });
  await tab.dropFile('hubble.jsonl', JSON.stringify({ flow: flow(markup) }));
  await expect(page.getByRole('alert')).toContainText(markup);
  await expect(page.getByRole('main').locator('img')).toHaveCount(0);
  await tab.dropFile('hubble.jsonl', JSON.stringify({ flow: flow('gone') }));
  await expect(page.getByRole('table', { name: 'Unresolvable connections' })).toContainText('mint/gone');
  await tab.dropFile('inside.csv', `${header}mint,teller,mint,safe,80,TCP\n`);
  await expect(page.getByRole('status', { name: 'Import' })).toContainText('inside.csv');
  await tab.inspect('preview-unresolvable');

  await page.getByRole('link', { name: /^Newly allowed/ }).click();
  await expect(page.getByRole('table', { name: 'Widened policies' })).toContainText('mint/deny-all');
  await expect(page.getByRole('table', { name: 'Newly allowed connections' })).toContainText('mint/teller');
  await tab.inspect('preview-allowed');

  await page.goto('/preview/traffic');
  await expect(page.locator('tbody tr')).toHaveText([/inside\.csv/, /hubble\.jsonl/]);
  await tab.inspect('preview-traffic');
  await tab.button('Clear all').click();
  await tab.save('Clear', 'Traffic cleared');
  await expect(page.getByText('No traffic is stored yet')).toBeVisible();
});

test('a slow upload shows its progress, can be cancelled, and reports to whoever left its view', async ({
  open,
  records,
}) => {
  const tab = await open('/preview', admin);
  const network = await tab.page.context().newCDPSession(tab.page);
  await network.send('Network.enable');
  const throttle = (uploadThroughput: number) =>
    network.send('Network.emulateNetworkConditions', {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput,
    });
  await throttle(50_000);
  await tab.chooseFile('Import a file', 'long.csv', header + 'one,a,two,b,80,TCP\n'.repeat(200_000));
  await expect(tab.page.getByRole('progressbar')).toHaveAttribute('value', /^[1-9]/);
  await tab.inspect('preview-progress');
  await tab.button('Cancel').click();
  await expect(tab.page.getByRole('progressbar')).toBeHidden();
  await expect(tab.page.getByRole('alert')).toHaveCount(0);
  expect((await records.api.GET('/network/flows')).data).toMatchObject({ observed: 0, imports: [] });

  await tab.chooseFile('Import a file', 'left.csv', header + 'one,a,two,b,80,TCP\n'.repeat(200_000));
  await tab.page.getByRole('link', { name: 'Audit log' }).click();
  await throttle(-1);
  await expect(tab.page.getByRole('status', { name: 'Notifications' })).toContainText('Read left.csv');
});

test('an unticked suggestion stays unticked across tabs, filters, imports and reloads', async ({
  open,
  cluster,
  records,
}) => {
  await records.team('tiller');
  await records.service('tiller', 'drawer');
  await records.traffic('first.csv', ',192.0.2.10,tiller,drawer,80', ',198.51.100.7,tiller,drawer,80');
  const tab = await open('/preview', admin);
  const { page } = tab;
  const unwanted = page.getByRole('checkbox', { name: /198\.51\.100\.7/ });
  await unwanted.uncheck();
  await page.getByRole('link', { name: 'Traffic', exact: true }).click();
  await page.getByRole('link', { name: /^Blocked/ }).click();
  await expect(unwanted).not.toBeChecked();
  await tab.pick(page.getByLabel('Filter by team'), 'til', 'tiller');
  await expect(page.getByRole('switch', { name: 'Isolation of tiller' })).toBeVisible();
  await expect(unwanted).not.toBeChecked();
  await records.traffic('second.csv', ',198.51.100.7,tiller,drawer,443');
  await page.reload();
  await expect(tab.row('198.51.100.7').first()).toContainText('443');
  await expect(unwanted).not.toBeChecked();

  await tab.button('Accept 1 exception').click();
  await tab.save('Accept', '1 exception added');
  expect(JSON.stringify(await cluster.policies('tiller', 'exception'))).not.toContain('198.51.100.7');
});

test('a mistyped import is unresolvable, and can be replaced and removed', async ({ open, records }) => {
  await Promise.all([records.team('search', { isolation: 'off' }), records.team('invoicing')]);
  await Promise.all([records.service('search', 'query'), records.service('invoicing', 'ledger')]);
  await records.traffic('kept.csv', 'search,query,search,query,80');
  await records.traffic('typo.csv', 'invoicing,ledger,serach,query,80');
  const tab = await open('/preview', admin);
  const { page } = tab;
  await expect(page.getByRole('table', { name: 'Unresolvable connections' })).toContainText(/serach.*search/);
  await expect(page.getByText('Nothing would be blocked')).toHaveCount(0);
  await page.getByRole('link', { name: 'Switch on' }).click();
  await expect(page.getByText(/leave out 1 unresolvable connection/)).toBeVisible();

  await page.getByRole('link', { name: 'Traffic', exact: true }).click();
  await tab.chooseFile('Replace typo.csv', 'mended.csv', `${header}invoicing,ledger,search,query,80,TCP\n`);
  await expect(page.locator('tbody tr')).toHaveText([/mended\.csv/, /kept\.csv/]);
  await tab.inspect('preview-replaced');
  await tab.button('Remove mended.csv').click();
  await tab.save('Remove', 'Import removed');
  await expect(page.locator('tbody tr')).toHaveText([/kept\.csv/]);
});

test('what an own policy carries is shown, also to members, and its suggestion registers the caller', async ({
  open,
  cluster,
  records,
}) => {
  const [caller, service] = ['recommendationservice', 'productcatalogservice'];
  await Promise.all([records.team('storefront'), records.team('merchandising', { isolation: 'off' })]);
  await Promise.all([
    records.service('merchandising', service),
    records.member('merchandising', editor.email, 'viewer'),
  ]);
  await cluster.ownPolicy('merchandising', 'allow-all', [{}]);
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { namespace: 'storefront', name: caller },
  });
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace: 'storefront', name: caller, labels: { app: caller } },
    spec: { serviceAccountName: caller, containers: [{ name: 'app', image: 'app' }] },
  });
  await records.traffic('calls.csv', `storefront,${caller},merchandising,${service},80`);

  const member = await open('/preview', editor);
  await expect(member.page.getByRole('table', { name: 'Carried connections' })).toContainText(
    'merchandising/allow-all',
  );
  await expect(member.page.getByRole('button', { name: /^(Accept|Import)/ })).toHaveCount(0);
  await member.inspect('preview-member');

  const tab = await open('/preview?team=merchandising', admin);
  await expect(tab.page.getByRole('table', { name: 'Suggested exceptions' })).toContainText(`app=${caller}`);
  await expect(tab.page.getByText('Nothing would be blocked')).toHaveCount(0);
  await tab.inspect('preview-carried');
  expect(await tab.splitWords()).toEqual([]);
  await tab.button('Accept 1 exception').click();
  await expect(tab.dialog).toContainText(`Service storefront/${caller}`);
  expect(await tab.splitWords()).toEqual([]);
  await tab.save('Accept', '1 exception added');

  await tab.page.goto('/teams/storefront/services');
  await expect(tab.row(caller)).toContainText(`app=${caller}`);
  expect(await tab.splitWords()).toEqual([]);
});
