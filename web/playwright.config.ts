import { defineConfig } from '@playwright/test';
import { findChromium } from './tests/harness/chromium';

export default defineConfig({
  testDir: 'tests',
  // The tests share one server and change its global settings.
  workers: 1,
  forbidOnly: true,
  reporter: 'list',
  timeout: 120_000,
  expect: { timeout: 15_000 },
  use: {
    viewport: { width: 1280, height: 860 },
    locale: 'en-US',
    actionTimeout: 15_000,
    reducedMotion: 'reduce',
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: findChromium(), args: ['--disable-gpu', '--disable-quic'] },
  },
});
