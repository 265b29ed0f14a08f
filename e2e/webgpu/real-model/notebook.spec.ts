// SmolLM2-135M-Instruct on TVM's kernels, in the built app, held token by token to the same notebook on the CPU.
import { expect, test, type Page } from "@playwright/test"
import { TEST_MODEL } from "../../../engine/models/testing/test-model.ts"
import { allowDownload, presetModels } from "../../support/model.ts"
import { cellAt, openCells, outputAt, runAll } from "../../support/notebook.ts"
import { realModel } from "../compiled-models.ts"
import { chooseOwnWeights, overhearAppends, picker, type Overheard } from "../fixtures.ts"
import { OWN_WEIGHTS, serveModel } from "../library-page.ts"

const TOLERANCE = 0.02

const CELLS = [
  "const base = await model.system`Answer briefly.`.user`What is the capital of `",
  'await base.add`France?`.assistant`The capital is ${select(["London", "Paris", "Berlin"])}.`',
  // A fork: the cache rolls back, and a batch is fed onto what is left.
  'await base.add`Japan?`.assistant`The capital of Japan is${gen({ stop: ".", maxTokens: 4 })}`',
  "const schema = { properties: { city: { type: 'string', maxLength: 12 }, inEurope: { type: 'boolean' } }," +
    " type: 'object', required: ['city', 'inEurope'], additionalProperties: false }\n" +
    "await base.add`Italy? Give JSON.`.assistant`${json(schema)}`",
  'await base.add`Spain?`.assistant`It is ${select(["Madrid", "Paris"])}, ${gen({ maxTokens: 3 })}`',
]

/** Runs the notebook and a branch from its last cell. Gives every token, in order. */
async function runNotebook(page: Page) {
  await runAll(page)
  await allowDownload(page)
  await expect(cellAt(page, CELLS.length - 1)).toHaveAttribute("data-status", /done|error/)
  await expect(page.locator(".output-error")).toHaveCount(0, { timeout: 1000 })

  const output = outputAt(page, CELLS.length - 1)
  await output.locator(".token", { hasText: "Madrid" }).click()
  await output.getByRole("button", { name: /^Branch with Paris/ }).click()
  const branch = output.getByRole("group", { name: /^Branch with Paris/ })
  await expect(branch.getByRole("button", { name: "Keep" })).toBeEnabled()
  await expect(branch).toContainText("It is Paris,")

  const appends: Overheard[] = await page.evaluate(() => (window as any).appends)
  return appends.flatMap(({ segment }) => segment.tokens)
}

test("the real model gives the CPU's tokens and probabilities on WebGPU, with no warning", async ({ context }) => {
  const model = await realModel()
  const { mirror, library } = await serveModel(model, { [TEST_MODEL]: model.checkpoint })
  await context.addInitScript(overhearAppends)
  await presetModels(context, { choice: { kind: "cpu", name: TEST_MODEL }, mirror: mirror.url, contextLength: 256 })

  const onCpu = await context.newPage()
  await openCells(onCpu, ...CELLS)
  const expected = await runNotebook(onCpu)
  await onCpu.close()

  const page = await context.newPage()
  // The comment makes it another notebook, with no runs saved.
  await openCells(page, ...CELLS.with(0, `// On the GPU\n${CELLS[0]}`))
  await picker(page).click()
  await page.getByText("Your own weights").click()
  await chooseOwnWeights(page, OWN_WEIGHTS, library)
  await page.keyboard.press("Escape")
  const actual = await runNotebook(page)
  await mirror.close()

  expect(actual.map(({ text }) => text)).toEqual(expected.map(({ text }) => text))
  const sampled = expected.flatMap((token, index) => (token.candidates ? [[token, actual[index]]] : []))
  // Candidates that nearly tie may swap places, so they are compared by rank.
  const errors = sampled.flatMap(([cpu, gpu]) => [
    gpu.logProb! - cpu.logProb!,
    ...cpu.candidates!.map(({ logProb }, rank) => gpu.candidates![rank].logProb - logProb),
  ])
  const largest = Math.max(...errors.map(Math.abs))
  console.log(`${actual.length} tokens, ${sampled.length} sampled. Log probabilities differ by ${largest.toFixed(4)}.`)
  expect(sampled.length).toBeGreaterThan(10)
  expect(largest).toBeLessThan(TOLERANCE)

  expect(await outputAt(page, 2).textContent()).toContain("Tokyo")
  expect(await page.locator(".toasts").textContent()).toBe("")
  await page.screenshot({ path: test.info().outputPath("notebook.png") })
  await picker(page).click()
  await expect(page.getByLabel("Current model")).toContainText(/GPU.*A fork reads only the tokens that changed/)
})
