// The GPU's side of the Models dialog.
import AxeBuilder from "@axe-core/playwright"
import { modelVersion } from "@mlc-ai/web-llm"
import { expect } from "@playwright/test"
import { allowDownload } from "../support/model.ts"
import { openCells } from "../support/notebook.ts"
import { chooseOwnWeights, picker, runAndCheck, SHORT, test } from "./fixtures.ts"
import { PLAIN } from "./hub.ts"

test.use({ permissions: ["clipboard-read", "clipboard-write"] })

test("own weights are tested, reported on and run, and a change of library fetches only that", async ({
  page,
  mirror,
}) => {
  const weights = `${mirror.url}/mlc-ai/${PLAIN}-q4f32_1-MLC/`
  const report = page.getByLabel("Test report")
  const runTest = () => page.getByRole("button", { name: "Run the test" }).click()
  await openCells(page, SHORT)
  await picker(page).click()
  await page.getByText("Your own weights").click()
  await page.getByText("Test this machine").click()

  await chooseOwnWeights(page, weights, "library.wasm")
  await expect(page.getByRole("alert")).toContainText("For the library, give a listed model or an https://")
  await chooseOwnWeights(page, weights, `${mirror.url}/missing.wasm`)
  await runTest()
  await allowDownload(page)
  await expect(report).toContainText(/swiftshader.*own weights.*library was not found/)
  expect(mirror.requests.join()).not.toContain("params_shard")

  await chooseOwnWeights(page, weights, `${PLAIN}-q4f32_1-MLC`)
  await runTest()
  await allowDownload(page)
  await page.getByRole("button", { name: "Copy the report" }).click()
  const copied = await page.evaluate(() => navigator.clipboard.readText())
  expect(copied).toMatch(/Adapter: .*swiftshader.*Shaders repaired: 1 of 9\nCheck at load: 0 .*Warning: None/s)
  expect(copied).toMatch(/Prompt: \d.*New tokens: \d.*Outside the model: \d.*A guided token: \d/s)
  expect(copied).not.toContain(mirror.url)
  expect((await new AxeBuilder({ page }).include("dialog").analyze()).violations).toEqual([])

  // A test that is cut short leaves the model sound for the run that follows at once.
  await runTest()
  await page.keyboard.press("Escape")
  await runAndCheck(page)

  await page.reload()
  await picker(page).click()
  await expect(page.getByLabel("Weights: a hub name")).toHaveValue(weights)
  await chooseOwnWeights(page, weights, `${mirror.url}/${modelVersion}/${PLAIN}-q4f16_1_cs1k-webgpu.wasm`)
  await page.keyboard.press("Escape")
  mirror.requests.length = 0
  await runAndCheck(page)
  expect(mirror.requests).toEqual([`GET ${PLAIN}-q4f16_1_cs1k-webgpu.wasm`])
  await expect(page.locator(".toasts")).toBeEmpty()
})
