import { defineConfig } from "@playwright/test"
import { NO_WATCHDOG, SOFTWARE_GPU } from "../library-page.ts"
import base from "../playwright.config.ts"

const MINUTES = 60_000

export default defineConfig({
  ...base,
  testIgnore: [],
  globalSetup: "../../support/browser.ts",
  timeout: 40 * MINUTES,
  expect: { timeout: 20 * MINUTES },
  use: { ...base.use, launchOptions: { ...base.use!.launchOptions, args: [...SOFTWARE_GPU, NO_WATCHDOG] } },
})
