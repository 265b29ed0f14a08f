import { defineConfig } from "@playwright/test"
import { findChromium } from "./e2e/support/browser.ts"
import { BUILD_DIR, PORT } from "./e2e/support/settings.ts"

const build = process.env.ESPALIER_SKIP_BUILD ? "" : "npx vite build --logLevel warn && "

export default defineConfig({
  testDir: "e2e",
  testMatch: "**/*.spec.ts",
  // These have commands of their own.
  testIgnore: ["webgpu/**", "browsers/**"],
  outputDir: process.env.ESPALIER_BUILD_DIR ? `${BUILD_DIR}-results` : "test-results",
  globalSetup: "./e2e/support/browser.ts",
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 45_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    baseURL: `http://127.0.0.1:${PORT}/`,
    channel: "chromium",
    launchOptions: { executablePath: findChromium() },
    // Requests that a service worker answers cannot be routed. The offline tests turn it on.
    serviceWorkers: "block",
    screenshot: "only-on-failure",
  },
  webServer: {
    command: `${build}npx vite preview --host 127.0.0.1 --port ${PORT} --strictPort`,
    url: `http://127.0.0.1:${PORT}/`,
    timeout: 600_000,
  },
})
