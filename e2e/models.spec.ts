// The model dialog and the CPU back end, on a tiny model. e2e/webgpu has the GPU's side, and the faults of downloads.
import AxeBuilder from "@axe-core/playwright"
import { test as base, expect, type Page } from "@playwright/test"
import { tinyModel, writeFolder } from "../engine/models/cpu/testing/tiny-model.ts"
import { startMirror, type Mirror } from "../engine/models/testing/mirror.ts"
import { allowDownload, presetModels } from "./support/model.ts"
import { linkTo, openCells, outputAt, replaceSource, runAll } from "./support/notebook.ts"
import { startStaticHost } from "./support/static-host.ts"
import { chooseFromMenu, downloadOf, upload } from "./support/storage.ts"

const PROGRAM = 'const lm = await model.user`Count.`.assistant`${regex(/\\d{3}/, { name: "n" })}`\n"got " + lm.get("n")'

const test = base.extend<{ folder: string; mirror: Mirror }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  folder: ({}, provide, { outputDir }) => provide(writeFolder(`${outputDir}/tiny`, tinyModel().files)),
  async mirror({ folder }, provide) {
    const mirror = await startMirror({ folders: { "orchard/tiny": folder } })
    await provide(mirror)
    await mirror.close()
  },
})

const picker = (page: Page) => page.getByTestId("model-picker")

async function submit(page: Page, label: string, text: string): Promise<void> {
  await page.getByRole("textbox", { name: label, exact: true }).fill(text)
  await page.keyboard.press("Enter")
}

test("a hub name through a mirror is set by keyboard, kept, and runs from storage after that", async ({
  page,
  mirror,
}) => {
  await openCells(page, PROGRAM)
  await picker(page).press("Enter")
  await expect(page.getByLabel("Current model")).toContainText(/(WebGPU|GPU).*so models run on the CPU/)
  for (const section of ["Another model", "Downloads", "Context length and"]) {
    await page.locator("summary", { hasText: section }).press("Enter")
  }
  await submit(page, "Context length, in tokens", "255")
  await expect(page.getByRole("alert")).toHaveText("Give a whole number from 256 to 131072.")
  await submit(page, "Mirror of the hub", mirror.url)
  await submit(page, "Hub name or address", "orchard/tiny")
  expect((await new AxeBuilder({ page }).include("dialog").analyze()).violations).toEqual([])
  await page.keyboard.press("Escape")
  expect(page.workers().filter((worker) => worker.url().includes("model-worker"))).toEqual([])

  await runAll(page)
  await allowDownload(page)
  await expect(outputAt(page, 0)).toContainText(/got \d{3}/)

  const file = await downloadOf(page, () => chooseFromMenu(page, "Download as a .ts file"))
  expect(String(file.buffer)).toContain("// model: orchard/tiny\n")

  mirror.requests.length = 0
  await page.reload()
  await runAll(page)
  await expect(picker(page)).toHaveAccessibleName("Model: tiny CPU, loaded")
  expect(mirror.requests).toEqual([])

  await picker(page).click()
  await page.getByText("Context length and").click()
  await submit(page, "Mirror of the hub", `${mirror.url}/elsewhere`)
  await page.keyboard.press("Escape")
  await runAll(page)
  await expect(picker(page), "another mirror needs no download").toHaveAccessibleName("Model: tiny CPU, loaded")
  expect(mirror.requests).toEqual([])
})

test("a full context leads to its setting, which holds when the dialog is closed", async ({ page, mirror }) => {
  await presetModels(page, { choice: { kind: "cpu", name: "orchard/tiny" }, mirror: mirror.url, contextLength: 256 })
  await openCells(page, 'await model.add("7".repeat(300), regex(/\\d/))\n"fitted"')
  await runAll(page)
  await allowDownload(page)
  await page.getByRole("button", { name: "Change the context length" }).click()
  await expect(page.getByRole("textbox", { name: "Context length, in tokens" })).toBeFocused()
  await page.keyboard.press("ControlOrMeta+a")
  await page.keyboard.type("512")
  await page.keyboard.press("Escape")
  await runAll(page)
  await expect(outputAt(page, 0).locator(".output-value")).toHaveText("fitted")
})

test("a model opens from a folder, and from an address", async ({ page, folder, mirror }) => {
  await openCells(page, PROGRAM)
  await picker(page).click()
  await page.getByText("Another model").click()
  await upload(page, () => page.getByRole("button", { name: "Open a folder" }).click(), folder)
  await expect(page.getByText("The next run uses tiny.")).toBeVisible()
  await page.keyboard.press("Escape")
  await runAll(page)
  await expect(outputAt(page, 0)).toContainText(/got \d{3}/)

  await picker(page).click()
  await page.getByText("Another model").click()
  await submit(page, "Hub name or address", `${mirror.url}/orchard/tiny`)
  await page.getByRole("button", { name: "Load now" }).click()
  await allowDownload(page)
  await expect(page.getByLabel("Current model")).toContainText("It is loaded")
})

test("a download that is cancelled or stopped leaves the output and its values as they were", async ({
  page,
  mirror,
}) => {
  await presetModels(page, { choice: { kind: "cpu", name: "orchard/tiny" }, mirror: mirror.url })
  mirror.fault = "stall"
  await openCells(page, 'const n = 42\nif (input("asks", "no") !== "no") await model.add(gen())\nn', "n + 1")
  await runAll(page)
  await expect(outputAt(page, 1)).toContainText("43")
  await page.getByLabel("asks").fill("yes")

  for (const [button, message] of [
    ["Cancel", "Loading the model was cancelled."],
    ["Stop", "Stopped."],
  ]) {
    await runAll(page)
    await allowDownload(page)
    await expect(page.getByRole("region", { name: "Loading the model" })).toContainText("Downloading")
    if (button === "Cancel") await expect(page.getByText(/Nothing has arrived for \d seconds/)).toBeVisible()
    await page.getByRole("banner").or(page.getByRole("region")).getByRole("button", { name: button }).click()
    await expect(page.locator(".toasts")).toContainText(message)
    await expect(outputAt(page, 0)).toContainText("42")
  }
  await replaceSource(page, 1, "n + 2")
  await page.keyboard.press("ControlOrMeta+Enter")
  await expect(outputAt(page, 1)).toContainText("44")
})

test("a hub that cannot be reached brings up the mirror setting", async ({ page }) => {
  const gone = await startMirror({ folders: {} })
  await gone.close()
  await presetModels(page, { mirror: gone.url })
  await openCells(page, PROGRAM)
  await runAll(page)
  await allowDownload(page)
  await expect(outputAt(page, 0)).toContainText(/Could not reach.*set a mirror/)
})

test("a notebook suggests a model by name, but not by address", async ({ page, mirror }) => {
  const withModel = (model: string): string =>
    linkTo(`// espalier notebook v1\n// model: ${model}\n\n// %%\n${PROGRAM}`)
  await page.goto(withModel("orchard/tiny"))
  await expect(picker(page)).toContainText("tiny")
  await page.goto(withModel(`${mirror.url}/orchard/tiny`))
  await expect(picker(page)).toContainText("SmolLM2-360M")
  expect(mirror.requests).toEqual([])
})

test.describe(() => {
  test.use({ serviceWorkers: "allow" })

  test("a stored model runs with the app's host and the hub both gone", async ({ page, folder }) => {
    const [host, hub] = [await startStaticHost(), await startMirror({ folders: { "orchard/tiny": folder } })]
    try {
      await presetModels(page, { choice: { kind: "cpu", name: "orchard/tiny" }, mirror: hub.url })
      await page.goto(host.url + linkTo(PROGRAM))
      await runAll(page)
      await allowDownload(page)
      await expect(outputAt(page, 0)).toContainText(/got \d{3}/)
      // The service worker marks its cache once the runtimes are in it.
      await expect.poll(() => page.evaluate(async () => Boolean(await caches.match("working")))).toBe(true)
    } finally {
      await Promise.all([host.close(), hub.close()])
    }
    await page.reload()
    await runAll(page)
    await expect(picker(page)).toHaveAttribute("data-phase", "ready")
    await expect(outputAt(page, 0)).toContainText(/got \d{3}/)
  })
})
