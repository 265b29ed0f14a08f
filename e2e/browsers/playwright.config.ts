import { defineConfig } from "@playwright/test"
import { fileURLToPath } from "node:url"
import base from "../../playwright.config.ts"

const root = fileURLToPath(new URL("../..", import.meta.url))

// Playwright only runs these tests and serves the app. Its own Firefox and WebKit are patched, and these are not.
export default defineConfig({
  ...base,
  testDir: ".",
  testIgnore: [],
  outputDir: process.env.ESPALIER_BUILD_DIR ? base.outputDir : `${root}test-results`,
  globalSetup: "./drivers.ts",
  timeout: 600_000,
  fullyParallel: true,
  webServer: [base.webServer!].flat().map((server) => ({ ...server, cwd: root })),
})
