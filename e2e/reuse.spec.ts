import { expect, test } from "@playwright/test"
import { readFileSync } from "node:fs"
import { listenOnLoopback } from "../engine/testing/loopback.ts"
import { openCells, outputAt } from "./support/notebook.ts"
import { chooseFromMenu, sampleOf, titleOf } from "./support/storage.ts"

test.use({ permissions: ["clipboard-read", "clipboard-write"] })

const SAMPLE = sampleOf("app/stores/storage/samples/link-v1.txt").trim()

/** Runs in every frame, and notes each use of storage or of a worker. */
function watchStorage() {
  const touched = ((globalThis as any).touched = [])
  const watched: [object, string[]][] = [
    [globalThis, ["localStorage", "sessionStorage", "indexedDB", "caches", "Worker"]],
    [navigator, ["serviceWorker", "storage", "locks"]],
    [document, ["cookie"]],
  ]
  for (const [holder, names] of watched) {
    for (const name of names) Object.defineProperty(holder, name, { get: () => void touched.push(name) })
  }
}

test("an embedded run fits its frame on another site, can be inspected, and touches no storage", async ({
  page,
  browser,
}) => {
  await page.goto(`./${SAMPLE}`)
  await expect(outputAt(page, 2)).toContainText("Paris")
  await chooseFromMenu(page, "Embed in a page")
  await page.getByRole("dialog").getByLabel("Show").selectOption("3")
  await expect(page.frameLocator("[title=Preview]").locator("section")).toHaveCount(1)
  await page.getByRole("button", { name: "Copy HTML" }).click()
  const html = await page.evaluate(() => navigator.clipboard.readText())

  const blog = await listenOnLoopback((_, response) => response.setHeader("content-type", "text/html").end(html))
  const context = await browser.newContext({ viewport: { width: 380, height: 700 } })
  const reader = await context.newPage()
  await reader.addInitScript(watchStorage)
  await reader.goto(blog.url)
  const embed = reader.frameLocator("iframe")
  await embed.locator(".token[data-origin=generated]").first().click()
  await expect(embed.getByRole("group", { name: "Token inspector" })).toContainText(/\d%/)
  await expect(embed.getByRole("button", { name: /Branch|Run|Why this answer|Score/ })).toHaveCount(0)

  const [, frame] = reader.frames()
  const overflow = () =>
    frame.evaluate(() =>
      [document.body.offsetHeight - innerHeight, document.body.scrollWidth - innerWidth].map(
        (each) => Math.abs(each) > 1,
      ),
    )
  await expect.poll(overflow).toEqual([false, false])
  expect(await frame.evaluate("touched")).toEqual([])

  const opening = context.waitForEvent("page")
  await embed.getByRole("link", { name: "Open in Espalier" }).click()
  await expect(titleOf(await opening)).toHaveValue("Capitals")
  await Promise.all([context.close(), blog.close()])
})

test("an embed that was cut says so", async ({ page }) => {
  await page.goto(`./embed.html${SAMPLE.slice(0, 100)}`)
  await expect(page.getByRole("alert")).toContainText("cut short or damaged")
})

test("a notebook downloads as a module", async ({ page }) => {
  await openCells(page, 'model.user(input("question")).assistant(gen())')
  await chooseFromMenu(page, "Use this in your app")
  await page.getByRole("dialog").getByRole("combobox").selectOption("worker")
  const downloading = page.waitForEvent("download")
  await page.getByRole("button", { name: "Download" }).click()
  const file = await downloading
  expect(readFileSync(await file.path(), "utf8")).toContain(`new URL("./${file.suggestedFilename()}"`)
  await expect(page.getByRole("group", { name: "Module" })).toContainText("export async function run(inputs: Inputs)")
})
