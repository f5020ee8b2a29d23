import { expect, type Locator, type Page, type Route } from '@playwright/test';
import type axe from 'axe-core';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Runs the rules that axe has on by default, or only those about colour. It is loaded once a page, since that takes longer than a run. */
async function violations(page: Page, onlyColours: boolean) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axeSource);
  return page.evaluate(async (colours) => {
    const results = await (window as unknown as { axe: typeof axe }).axe.run({
      resultTypes: ['violations'],
      ...(colours && { runOnly: ['color-contrast', 'link-in-text-block'] }),
    });
    return results.violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
  }, onlyColours);
}

/** One person's browser tab. It collects everything that goes wrong in it. */
export class Tab {
  readonly errors: string[] = [];
  private readonly expectedStatuses = new Set<number>();

  constructor(readonly page: Page) {
    page.on('pageerror', (error) => this.errors.push(error.message));
    page.on('dialog', (dialog) => {
      this.errors.push(`a script opened a dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    page.on('console', (message) => {
      if (message.type() !== 'error') return;
      const status = /^Failed to load resource: the server responded with a status of (\d+)/.exec(message.text())?.[1];
      if (!this.expectedStatuses.has(Number(status))) this.errors.push(`${message.text()} (${message.location().url})`);
    });
  }

  /** Allows the browser's own console line for a status that the test is about to cause. */
  provokes(status: number) {
    this.expectedStatuses.add(status);
  }

  /** The dialog on top. */
  get dialog() {
    return this.page.getByRole('dialog').last();
  }

  row(text: string | RegExp) {
    return this.page.getByRole('row').filter({ hasText: text });
  }

  button(name: string, within: Locator | Page = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  field(label: string) {
    return this.dialog.getByLabel(label, { exact: true });
  }

  async pick(input: Locator, typed: string, option: string | RegExp) {
    await input.click();
    await input.fill(typed);
    await this.page.getByRole('option', { name: option, exact: true }).click();
  }

  /** Fills in one end of the exception form. */
  async pickEnd(end: 'From' | 'To', team: string | undefined, service: string) {
    const group = this.dialog.getByRole('group', { name: end });
    if (team) await this.pick(group.getByLabel('Team', { exact: true }), team.slice(0, 3), team);
    await this.pick(group.getByLabel('Service', { exact: true }), '', service);
  }

  async chooseFile(button: string, name: string, content: string | Buffer) {
    const [chooser] = await Promise.all([this.page.waitForEvent('filechooser'), this.button(button).click()]);
    await chooser.setFiles({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(content) });
  }

  async dropFile(name: string, text: string) {
    const dataTransfer = await this.page.evaluateHandle(
      (file) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([file.text], file.name));
        return transfer;
      },
      { name, text },
    );
    await this.page.dispatchEvent('main', 'dragover', { dataTransfer });
    await expect(this.page.getByText(/^Drop the file/)).toBeVisible();
    await this.page.dispatchEvent('main', 'drop', { dataTransfer });
  }

  /** Keeps the next matching request from the server until `release` is called. */
  async hold(url: RegExp) {
    const gate = new EventEmitter();
    const [sent, released] = [once(gate, 'sent'), once(gate, 'released')];
    const handle = async (route: Route) => {
      gate.emit('sent');
      await released;
      await route.continue();
    };
    await this.page.route(url, handle, { times: 1 });
    return { sent, release: () => gate.emit('released') };
  }

  get notifications() {
    return this.page.getByRole('status', { name: 'Notifications' });
  }

  /** The rows of "Refused just now". */
  get refusals() {
    return this.page.getByRole('table', { name: 'Refused just now' }).locator('tbody tr');
  }

  /** One list of the impact that is on screen. */
  impact(list: 'Breaks' | 'Opens' | 'Unknown') {
    return this.page.getByRole('group', { name: list, exact: true });
  }

  /** The words on screen that a line break cuts in two. A break at a hyphen, a dot or a slash does not count. */
  splitWords() {
    return this.page.evaluate(() => {
      const split: string[] = [];
      const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      for (let text = texts.nextNode(); text; text = texts.nextNode()) {
        for (const { 0: word, index } of text.textContent?.matchAll(/[a-z]+/gi) ?? []) {
          const range = document.createRange();
          range.setStart(text, index);
          range.setEnd(text, index + word.length);
          if (new Set(Array.from(range.getClientRects(), ({ top }) => top)).size > 1) split.push(word);
        }
      }
      return split;
    });
  }

  async review() {
    await this.button('Review', this.dialog).click();
    await expect(this.button('Back', this.dialog)).toBeVisible();
  }

  /** Presses the dialog's last button and waits until the write has been answered. */
  async save(action: string, announcement: string, within = this.dialog) {
    await this.button(action, within).click();
    await expect(this.notifications).toContainText(announcement);
    await expect(this.page.getByRole('dialog')).toHaveCount(0);
  }

  /**
   * Checks what is on screen: axe in light and in dark, and no sideways scrolling at 400 px.
   * With BULKHEAD_SCREENSHOTS set to a folder, it saves a screenshot of each.
   */
  async inspect(name: string) {
    const { page } = this;
    const screenshot = async (variant: string) => {
      const folder = process.env.BULKHEAD_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name}.${variant}.png`) });
    };
    await expect(page.locator('[aria-busy=true]')).toHaveCount(0);
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      // Only the colours differ between the two.
      expect.soft(await violations(page, colorScheme === 'dark'), `axe on ${name}, ${colorScheme}`).toEqual([]);
      await screenshot(colorScheme);
    }
    const size = page.viewportSize();
    await page.setViewportSize({ width: 400, height: 860 });
    const overflowing = await page
      .locator('html, .modal-body')
      .evaluateAll((all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.tagName));
    expect.soft(overflowing, `sideways scrolling on ${name} at 400 px`).toEqual([]);
    await screenshot('narrow');
    if (size) await page.setViewportSize(size);
  }
}
