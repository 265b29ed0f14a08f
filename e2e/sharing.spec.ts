import { expect, type Page, test } from "@playwright/test"
import { randomBytes } from "node:crypto"
import { readLink } from "../app/stores/storage/link.ts"
import { startWitness } from "./support/loopback.ts"
import { presetModels } from "./support/model.ts"
import { cellAt, linkTo, openCells, outputAt, runAll } from "./support/notebook.ts"
import {
  chooseFromMenu,
  downloadOf,
  expectPhase,
  openLibrary,
  retitle,
  sampleOf,
  titleOf,
  titlesIn,
  upload,
} from "./support/storage.ts"

test.use({ permissions: ["clipboard-read", "clipboard-write"] })

const SAMPLE = `./${sampleOf("app/stores/storage/samples/link-v1.txt").trim()}`

async function share(page: Page, { withRun = false } = {}) {
  await page.getByRole("button", { name: "Share", exact: true }).click()
  const dialog = page.getByRole("dialog", { name: "Share" })
  if (withRun) await dialog.getByLabel("Include the recorded run").check()
  await expect(dialog.getByLabel("Link", { exact: true })).toHaveValue(withRun ? /&run2=/ : /#nb1=[\w-]+$/)
  const link = await page.evaluate(() => navigator.clipboard.readText())
  await expect(dialog).toContainText(`Copied · ${link.length.toLocaleString("en")} characters`)
  return { link, dialog }
}

test("a link opens in a fresh profile, runs nothing and contacts no other host", async ({ page, browser }) => {
  const witness = await startWitness()
  await openCells(
    page,
    `// %% [markdown]\n// Look ![a](${witness.url}) <img src="${witness.url}">`,
    "console.log('ran')",
  )
  const { link, dialog } = await share(page)
  await expect(dialog).toContainText(`opens only on a machine that serves Espalier at ${new URL(link).host}`)

  const receiver = await browser.newPage({ serviceWorkers: "block" })
  const hosts = new Set<string>()
  receiver.on("request", (request) => hosts.add(new URL(request.url()).host))
  await receiver.goto(link, { waitUntil: "networkidle" })
  await expect(cellAt(receiver, 0)).toContainText("Look")
  await expect(cellAt(receiver, 1)).toContainText("console.log('ran')")
  await expect(receiver.locator(".cell-result, iframe")).toHaveCount(0)
  expect([[...hosts], witness.connections()]).toEqual([[new URL(link).host], 0])
  await receiver.close()
  witness.close()
})

test("a recording is labelled, can be inspected with no model, and travels on without settings", async ({
  page,
  browser,
}) => {
  await presetModels(page, { mirror: "http://127.0.0.1/private-mirror" })
  await page.goto(SAMPLE)
  await expect(outputAt(page, 2)).toContainText("Paris")
  const { link } = await share(page, { withRun: true })
  const fields = [...new URLSearchParams(new URL(link).hash.slice(1))]
  expect(fields.map(([name]) => name)).toEqual(["nb1", "run2"])
  expect(JSON.stringify(await readLink(new URL(link).hash.slice(1)))).not.toContain("private-mirror")

  const receiver = await browser.newPage({ serviceWorkers: "block" })
  await receiver.goto(link)
  await expect(outputAt(receiver, 2)).toContainText("Recording of SmolLM2-135M-Instruct, seed 7")
  await expect(receiver.getByLabel("country")).toHaveValue("France")
  await outputAt(receiver, 2).locator(".token[data-origin=generated]").first().click()
  await expect(outputAt(receiver, 2)).toContainText(/\d%/)
  await expect(receiver.getByTestId("model-picker")).toHaveAttribute("data-phase", "idle")
  await receiver.close()
})

test("a link overwrites nothing, and becomes a copy at the first edit", async ({ page }) => {
  await page.goto("./#new")
  await retitle(page, "Capitals")
  await page.goto(SAMPLE)
  await expectPhase(page, "draft")
  await expect(titlesIn(await openLibrary(page))).toHaveText(["Capitals"])
  await page.keyboard.press("Escape")

  await retitle(page, "Mine")
  await page.reload()
  await expect(titleOf(page)).toHaveValue("Mine")
  await expect(outputAt(page, 2)).toContainText("Recording of")
  await page.goto(SAMPLE)
  await expect(titleOf(page)).toHaveValue("Capitals")
  await expect(titlesIn(await openLibrary(page))).toHaveText(["Mine", "Capitals"])
})

test("a link too long for chat offers a file, which holds the run too", async ({ page }) => {
  await openCells(page, `"${randomBytes(1500).toString("hex")}".length`)
  await runAll(page)
  await expect(outputAt(page, 0)).toContainText("3000")
  const { dialog } = await share(page, { withRun: true })
  const file = await downloadOf(page, () => dialog.getByRole("button", { name: "Download a file" }).click())

  await page.keyboard.press("Escape")
  await chooseFromMenu(page, "New notebook")
  await expect(outputAt(page, 0)).toHaveCount(0)
  await expect(cellAt(page, 0)).toContainText("Write code here")
  await upload(page, () => chooseFromMenu(page, "Open a file"), file)
  await expect(outputAt(page, 0)).toContainText("3000")
})

test("a cut, damaged, outsized or newer link gets an alert, and the open notebook stays", async ({ page }) => {
  await page.goto(SAMPLE.slice(0, 100))
  await expect(page.locator("#root").getByRole("alert")).toContainText("This link is cut short or damaged")
  await retitle(page, "Mine")
  const address = page.url()

  for (const [link, words] of [
    [SAMPLE.replace("nb1", "nb2"), "newer version"],
    [`${SAMPLE.slice(0, 100)}AAAA${SAMPLE.slice(104)}`, "damaged"],
    [linkTo("a".repeat(20_000_000)), "too large"],
  ]) {
    await page.evaluate((next) => location.assign(next), link)
    await expect(page.locator("#root").getByRole("alert")).toContainText(words)
    await expect(titleOf(page)).toHaveValue("Mine")
    await expect(page).toHaveURL(address)
  }

  await page.goto(SAMPLE.slice(0, -50))
  await expect(titleOf(page)).toHaveValue("Capitals")
  await expect(page.locator("#root").getByRole("alert")).toContainText("Its recording is cut short")
})
