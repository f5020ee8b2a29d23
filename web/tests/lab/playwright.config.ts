import { defineConfig } from '@playwright/test';
import base from '../../playwright.config';

// The lab's Go test runs this, against the server that it has started.
export default defineConfig(base, {
  testDir: '.',
  testMatch: '*.lab.ts',
  outputDir: '../../test-results/lab',
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: { baseURL: process.env.BULKHEAD_URL, actionTimeout: 60_000 },
});
