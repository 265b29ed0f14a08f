import { test as base, expect, type BrowserContext, type Page } from "@playwright/test"
import { startMirror, type Mirror } from "../../engine/models/testing/mirror.ts"
import { TEST_MODEL } from "../../engine/models/testing/test-model.ts"

/** For a model to load and answer on a busy machine. */
export const MODEL_TIMEOUT = 400_000

/** A test that names `realModel` has a page set to SmolLM2, from a hub on loopback. */
export const test = base.extend<{ realModel: Mirror; modelMirror: Mirror }>({
  // Within a fixture that has a timeout of its own, `setTimeout` would change that and not the test's.
  realModel: async ({ modelMirror }, provide, testInfo) => {
    testInfo.setTimeout(2 * MODEL_TIMEOUT)
    await provide(modelMirror)
  },
  modelMirror: [
    async ({ context }, provide) => {
      const mirror = await startMirror()
      await presetModels(context, { choice: { kind: "cpu", name: TEST_MODEL }, mirror: mirror.url })
      await provide(mirror)
      await mirror.close()
    },
    { timeout: 900_000 },
  ],
})

/** The app finds these model settings at every load. Frames and exported files are left alone. */
export async function presetModels(target: Page | BrowserContext, settings: object): Promise<void> {
  await target.addInitScript(
    (text) => window === top && location.protocol === "http:" && localStorage.setItem("espalier.models", text),
    JSON.stringify({ version: 1, ...settings }),
  )
}

/** The first run that uses the model asks for this. */
export const allowDownload = (page: Page): Promise<void> =>
  page.getByRole("button", { name: "Download", exact: true }).click()

export const untilIdle = (page: Page): Promise<void> =>
  expect(page.getByRole("button", { name: "Run all" })).toBeVisible({ timeout: MODEL_TIMEOUT })
