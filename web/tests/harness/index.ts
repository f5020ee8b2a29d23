import { test as base, expect } from '@playwright/test';
import { Cluster } from './cluster';
import { startHubble, type Hubble } from './hubble';
import { startProvider, type Provider, type User } from './provider';
import { Records } from './records';
import { adminGroup, withServer, type Options, type Server } from './server';
import { Tab } from './tab';
import { withWebhook } from './webhook';

export { expect };
export type { Tab };

export const admin: User = { email: 'admin@example.com', groups: [adminGroup] };
export const editor: User = { email: 'editor@example.com' };

interface PerTest {
  cluster: Cluster;
  records: Records;
  /** Whether `open` signs in with the page's own link. That loads the page twice, so only the files about signing in do it. */
  signInByLink: boolean;
  /** Opens a path in a browser of its own, and signs the user in through the provider if one is given. */
  open: (path: string, user?: User) => Promise<Tab>;
}

export const test = base.extend<PerTest, Options & { provider: Provider; hubble: Hubble; server: Server }>({
  // A file that sets this gets a server of its own, with the real webhook beside it.
  webhook: [false, { scope: 'worker', option: true }],
  // A file that sets this gets a server of its own with the samples, which are not reset between its tests.
  samples: [false, { scope: 'worker', option: true }],
  // A file that sets this gets a server of its own, which holds refresh tokens and uses each every second.
  rechecks: [false, { scope: 'worker', option: true }],
  // A file that sets this gets a server of its own, which follows `hubble`.
  live: [false, { scope: 'worker', option: true }],
  hubble: [
    // oxlint-disable-next-line no-empty-pattern -- As below.
    async ({}, provide) => {
      const hubble = await startHubble();
      await provide(hubble);
      await hubble.stop();
    },
    { scope: 'worker' },
  ],
  provider: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, provide) => {
      const provider = await startProvider();
      await provide(provider);
      await provider.stop();
    },
    { scope: 'worker' },
  ],
  server: [
    ({ provider, hubble, webhook, samples, rechecks, live }, provide) =>
      withServer(provider, hubble, { webhook, samples, rechecks, live }, (server) => withWebhook(server, provide)),
    { scope: 'worker', timeout: 600_000 },
  ],

  signInByLink: [false, { option: true }],
  cluster: ({ server }, provide) => provide(new Cluster(server)),
  records: [
    async ({ server, cluster, samples }, provide, info) => {
      const records = new Records(server, cluster);
      if (!samples) await records.reset();
      await provide(records);
      if (info.status !== info.expectedStatus) await info.attach('server log', { body: server.log().slice(-20_000) });
    },
    { auto: true },
  ],

  open: async ({ browser, server, provider, signInByLink }, provide) => {
    const tabs: Tab[] = [];
    await provide(async (path, user) => {
      const context = await browser.newContext({ baseURL: server.url });
      const tab = new Tab(await context.newPage());
      tabs.push(tab);
      if (user) provider.chooseNextUser(user);
      if (user && !signInByLink) await expect(await context.request.get('/auth/login')).toBeOK();
      await tab.page.goto(path);
      if (user && signInByLink) await tab.page.getByRole('link', { name: 'Sign in with single sign-on' }).click();
      if (user) await expect(tab.page.getByTitle(user.email).first()).toBeAttached();
      return tab;
    });
    for (const { page } of tabs) await page.context().close();
    expect(
      tabs.flatMap(({ errors }) => errors),
      'console errors',
    ).toEqual([]);
  },
});
