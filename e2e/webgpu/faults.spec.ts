// Each fault ends with a plain message, and a next run that gets the predicted scores.
import { expect, type Page } from "@playwright/test"
import { allowDownload, untilIdle } from "../support/model.ts"
import { openCells, outputAt } from "../support/notebook.ts"
import {
  ENDLESS,
  modelWorker,
  picker,
  rewriteWebLlm,
  runAndCheck,
  runCell,
  SHORT,
  startEndless,
  test,
} from "./fixtures.ts"
import { HYBRID, PLAIN } from "./hub.ts"

const errorAt = (page: Page, index: number) => outputAt(page, index).getByRole("alert")
const storedModels = (page: Page) =>
  page.evaluate(async () => (await caches.keys()).filter((name) => /model/.test(name)))

test.beforeEach(({ page }) => openCells(page, SHORT, ENDLESS))

test("a lost GPU device, and then a worker that dies", async ({ page }) => {
  await runAndCheck(page, { cell: 0, download: true })
  await startEndless(page, 1)
  await modelWorker(page).evaluate(() => {
    const createCommandEncoder = Reflect.get(GPUDevice.prototype, "createCommandEncoder")
    GPUDevice.prototype.createCommandEncoder = function () {
      this.destroy()
      return createCommandEncoder.call(this)
    }
  })
  await expect(errorAt(page, 1)).toContainText("The GPU device was lost")
  await expect(outputAt(page, 1)).toContainText(/Count: [a-z ]{5,}/)
  await runAndCheck(page, { cell: 0 })

  await startEndless(page, 1)
  await modelWorker(page).evaluate(() => void setTimeout(close))
  await expect(errorAt(page, 1)).toContainText("The model's worker stopped")
  await runAndCheck(page, { cell: 0 })
})

test("switching the model in mid-run, and then removing it", async ({ page }) => {
  await runAndCheck(page, { cell: 0, download: true })
  await startEndless(page, 1)
  await picker(page).click()
  await page.getByText("WebLLM's other models").click()
  await page.getByRole("button", { name: HYBRID }).click()
  await page.keyboard.press("Escape")
  await expect(errorAt(page, 1)).toContainText("The model or its settings changed during this run")
  await runAndCheck(page, { cell: 0, download: true, hybrid: true })

  await startEndless(page, 1)
  await picker(page).click()
  await page.getByText(/^Downloads/).click()
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([
    new RegExp(`${PLAIN}.* MB`),
    new RegExp(`${HYBRID}.* MB`),
  ])
  await page.getByRole("button", { name: `Remove ${HYBRID}` }).click()
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveCount(1)
  await page.keyboard.press("Escape")
  await expect(errorAt(page, 1)).toContainText("The model was removed during this run")
  expect(await storedModels(page)).toHaveLength(1)
  await runAndCheck(page, { cell: 0, download: true, hybrid: true })
})

test("a download that is declined, cancelled, cut and refused", async ({ page, mirror }) => {
  await runCell(page, 0)
  await expect(page.getByRole("dialog")).toContainText(/About 968 MB.*GPU memory.*About 2.8 GB/)
  await page.getByRole("button", { name: "Not now" }).click()
  await expect(page.locator(".toasts")).toContainText("The model was not downloaded")
  expect(mirror.requests).toEqual([])

  mirror.fault = "stall"
  await runCell(page, 0)
  await allowDownload(page)
  const progress = page.getByRole("region", { name: "Loading the model" })
  await expect(progress).toContainText(/Downloading Qwen3-1.7B\d+ MB of \d+ MB/)
  await progress.getByRole("button", { name: "Cancel" }).click()
  await expect(page.locator(".toasts")).toContainText("cancelled")
  await expect.poll(() => storedModels(page)).toEqual([])

  for (const [fault, message] of [
    ["cut", "was cut short"],
    [503, "status 503"],
  ] as const) {
    mirror.fault = fault
    await runCell(page, 0)
    await allowDownload(page)
    await expect(errorAt(page, 0)).toContainText(message)
  }
  mirror.fault = undefined
  await runAndCheck(page, { cell: 0, download: true })
})

test("a stored model loads with no request, and a damaged one is fetched again", async ({ page, mirror }) => {
  await runAndCheck(page, { cell: 0, download: true })
  mirror.requests.length = 0
  await page.reload()
  await runAndCheck(page, { cell: 0 })
  expect(mirror.requests).toEqual([])

  const [name] = await storedModels(page)
  await page.evaluate(async (name) => {
    const cache = await caches.open(name)
    const key = (await cache.keys()).find(({ url }) => url.includes("params_shard_1"))!
    const bytes = new Uint8Array(await (await cache.match(key))!.arrayBuffer())
    bytes[1000] ^= 1
    await cache.put(key, new Response(bytes))
  }, name)
  await page.reload()
  await runCell(page, 0)
  await expect(page.getByText("The stored copy of the model was damaged")).toBeVisible()
  await expect(picker(page)).toHaveAttribute("data-phase", "ready")
  await untilIdle(page)
  await runAndCheck(page, { cell: 0 })
  expect(mirror.requests).toContain("GET params_shard_1.bin")
})

test("an overflow in 16 bits offers the 32-bit build", async ({ page, mirror }) => {
  // The software GPU has no 16-bit floats. The page and then the back end are told that it has, but WebLLM is not.
  const claimF16 = `{
    const has = GPUSupportedFeatures.prototype.has
    GPUSupportedFeatures.prototype.has = () => Boolean((GPUSupportedFeatures.prototype.has = has))
  }`
  await page.addInitScript(claimF16)
  await rewriteWebLlm(page, (script) => claimF16 + script)
  await page.reload()
  await runAndCheck(page, { cell: 0, download: true })
  expect(mirror.requests).toContain(`GET ${PLAIN}-q4f16_1_cs1k-webgpu.wasm`)

  await startEndless(page, 1)
  await modelWorker(page).evaluate(() => {
    const getMappedRange = Reflect.get(GPUBuffer.prototype, "getMappedRange")
    GPUBuffer.prototype.getMappedRange = function (...range) {
      return new Float32Array(getMappedRange.apply(this, range)).fill(NaN).buffer
    }
  })
  await expect(errorAt(page, 1)).toContainText(
    `overflowed in 16 bits, so it gave no valid scores. Use its 32-bit build`,
  )
  await page.getByRole("button", { name: "Use the 32-bit build" }).click()
  await runAndCheck(page, { cell: 0, download: true })
  expect(mirror.requests).toContain(`GET ${PLAIN}-q4f32_1_cs1k-webgpu.wasm`)
})
