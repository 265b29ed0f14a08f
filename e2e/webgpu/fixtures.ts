import { test as base, expect, type Locator, type Page, type Worker } from "@playwright/test"
import { mkdirSync } from "node:fs"
import { startMirror, type Mirror } from "../../engine/models/testing/mirror.ts"
import type { Appended, Token } from "../../engine/program/trace.ts"
import { allowDownload, untilIdle } from "../support/model.ts"
import { cellAt, runAll } from "../support/notebook.ts"
import { PLAIN, writeHub } from "./hub.ts"
import { predictLogits } from "./prediction.ts"

/** A page set to WebLLM, with the test model on a loopback mirror. */
export const test = base.extend<{ model: string; contextLength: number; mirror: Mirror }>({
  model: [PLAIN, { option: true }],
  contextLength: [4096, { option: true }],
  mirror: [
    async ({ context, model, contextLength }, use, { outputDir }) => {
      mkdirSync(outputDir, { recursive: true })
      const mirror = await startMirror({ folders: await writeHub(outputDir) })
      const choice = { kind: "webllm", name: model }
      const settings = { version: 1, choice, contextLength, mirror: mirror.url, libraryMirror: mirror.url }
      await context.addInitScript((text) => {
        if (window === top) localStorage["espalier.models"] ??= text
      }, JSON.stringify(settings))
      await context.addInitScript(overhearAppends)
      await use(mirror)
      await mirror.close()
    },
    { auto: true },
  ],
})

/** Qwen3 has fewer tokens than logits, and the rest take no part. */
const TOKENS = 151_669
/** One wrong token in the cache moves a log probability by several units. */
const TOLERANCE = 1e-4

export interface Overheard {
  /** The context's ids. */
  before: number[]
  segment: Appended
}

/** Keeps what the model worker answers, finished or not. */
export function overhearAppends() {
  const appends: Overheard[] = ((window as any).appends = [])
  window.Worker = class extends window.Worker {
    override postMessage(message: any, ...rest: []) {
      super.postMessage(message, ...rest)
      const call = message?.call
      if (call?.method !== "append") return
      const tokens: Token[] = []
      this.addEventListener("message", ({ data: { callId, delta, value, segment = value } }) => {
        if (callId !== message.callId) return
        if (segment) appends.push({ before: call.request.context.ids, segment: { ...segment, tokens } })
        if (!delta) return
        tokens.splice(Math.max(0, tokens.length - delta.retract), Infinity, ...delta.tokens)
        ;(window as any).streamed++
      })
    }
  }
}

/**
 * Holds every token sampled since the last call to the prediction for the ids before it: its own probability, and the
 * ten best. Gives the appends.
 */
export async function expectPredicted(page: Page, { hybrid = false } = {}): Promise<Overheard[]> {
  const appends: Overheard[] = await page.evaluate(() => (window as any).appends.splice(0))
  let checked = 0
  for (const { before, segment } of appends) {
    const ids = before.slice(0, before.length - segment.retract)
    for (const token of segment.tokens) {
      if (token.draw !== undefined) {
        const logits = predictLogits(ids, hybrid).subarray(0, TOKENS)
        const logSum = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit), 0))
        const errors = [token, ...token.candidates!].map(({ id, logProb }) => logProb! - (logits[id!] - logSum))
        expect(Math.max(...errors.map(Math.abs)), `after ${ids.length} tokens`).toBeLessThan(TOLERANCE)
        checked++
      }
      ids.push(token.id!)
    }
  }
  expect(checked).toBeGreaterThan(0)
  return appends
}

/** Runs one cell or all, waits for the run to end, and holds it to the prediction. */
export async function runAndCheck(
  page: Page,
  { cell = -1, download = false, hybrid = false } = {},
): Promise<Overheard[]> {
  await page.evaluate(() => (window as any).appends.splice(0))
  await (cell < 0 ? runAll(page) : runCell(page, cell))
  if (download) await allowDownload(page)
  const errors = (cell < 0 ? page : cellAt(page, cell)).locator(".output-error")
  await expect
    .poll(async () => (await page.evaluate(() => (window as any).appends.length > 0)) || errors.allTextContents())
    .toBe(true)
  await untilIdle(page)
  await expect(errors).toHaveText([])
  return expectPredicted(page, { hybrid })
}

export const runCell = (page: Page, index: number): Promise<void> =>
  cellAt(page, index).getByRole("button", { name: /^Run/ }).first().click()

export const SHORT = "await model.user`Name a pear.`.assistant`${gen({ maxTokens: 4 })}`"
/** Goes on until something ends it. */
export const ENDLESS = "await model.add`Count: ${regex(/[a-z ]{9000}/)}`"

/** Runs a cell that holds `ENDLESS`, and waits until it is well under way. */
export async function startEndless(page: Page, index: number): Promise<void> {
  await page.evaluate(() => ((window as any).streamed = 0))
  await runCell(page, index)
  await expect.poll(() => page.evaluate(() => (window as any).streamed)).toBeGreaterThan(5)
}

export const picker = (page: Page): Locator => page.getByTestId("model-picker")

export const modelWorker = (page: Page): Worker => page.workers().findLast((one) => one.url().includes("model-worker"))!

/** Edits the script that holds WebLLM and our back end, on its way to the browser. */
export async function rewriteWebLlm(page: Page, edit: (script: string) => string): Promise<void> {
  await page.context().route("**/assets/webllm-*.js", async (route) => {
    const response = await route.fetch()
    await route.fulfill({ response, body: edit(await response.text()) })
  })
}

/** Fills in the form for one's own weights, in the open Models dialog. */
export async function chooseOwnWeights(page: Page, weights: string, library: string): Promise<void> {
  await page.getByLabel("Weights: a hub name").fill(weights)
  await page.getByLabel("Library: a listed model").fill(library)
  await page.getByRole("button", { name: "Use these weights" }).click()
}
