import { defineConfig } from "@playwright/test"
import { fileURLToPath } from "node:url"
import base from "../../playwright.config.ts"
import { SOFTWARE_GPU } from "./library-page.ts"

const root = fileURLToPath(new URL("../..", import.meta.url))

export default defineConfig({
  ...base,
  testDir: ".",
  // It takes minutes, and has a command of its own.
  testIgnore: "real-model/**",
  outputDir: process.env.ESPALIER_BUILD_DIR ? base.outputDir : `${root}test-results`,
  globalSetup: ["../support/browser.ts", "./set-up.ts"],
  timeout: 400_000,
  expect: { timeout: 90_000 },
  use: {
    ...base.use,
    // The software GPU also draws the page, and every frame costs.
    viewport: { width: 700, height: 600 },
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: { ...base.use!.launchOptions, args: SOFTWARE_GPU },
  },
  webServer: [base.webServer!].flat().map((server) => ({ ...server, cwd: root })),
})
