// Documents in the page: read in a worker, searched, and opened at a quote.
import { expect, test } from "@playwright/test"
import { readFileSync } from "node:fs"
import { startEmbeddingMirror } from "../engine/documents/testing/mirror.ts"
import { allowDownload, presetModels, untilIdle } from "./support/model.ts"
import { openCells, outputAt, runAll } from "./support/notebook.ts"

test("the example's recorded quote opens its PDF at the marked place, with no download", async ({ page }) => {
  await page.goto("./#example=ask-your-documents")
  await expect(page.getByText("I found nothing about that in your documents.").last()).toBeVisible()
  await page.getByRole("button", { name: /Bonfires are permitted.*garden-rules.pdf, page 2/ }).click()
  const dialog = page.getByRole("dialog", { name: "garden-rules.pdf, page 2" })
  await expect(dialog.locator("mark")).toHaveText(/^Bonfires are permitted only between October and February\./)
  await expect(dialog.locator("mark")).toBeInViewport()
  await expect(dialog).toContainText("Sprinklers are forbidden at all times")
})

test("an index asks before its download, names what it left out, and shows its passages as text", async ({ page }) => {
  const mirror = await startEmbeddingMirror()
  await presetModels(page, { mirror: mirror.url })
  const given = (name: string): string =>
    `{ name: "${name}", bytes: Uint8Array.from(atob("${readFileSync(`engine/documents/samples/${name}`, "base64")}"), (c) => c.charCodeAt(0)) }`
  await openCells(
    page,
    `const docs = await index([${given("minutes.docx")},\n${given("locked.pdf")},\n{ name: "a.txt", text: "Dogs need a lead." }])`,
    `await docs.search("Can my puppy come?", { count: 1 }); await docs.search("roof", { count: 1 }); "Done"`,
  )
  await runAll(page)
  await page.getByRole("button", { name: "Not now" }).click()
  await untilIdle(page)
  expect(mirror.requests).toEqual([])

  await runAll(page)
  await allowDownload(page)
  await expect(outputAt(page, 0)).toContainText("locked.pdf is locked with a password", { timeout: 150_000 })
  await expect(outputAt(page, 1).getByRole("listitem")).toHaveText([/^a\.txt0\.\d\dDogs/, /^minutes\.docx0\.\d\d/])
  await outputAt(page, 1).getByRole("button", { name: "minutes.docx" }).click()
  await expect(page.getByRole("dialog").locator("mark")).toContainText("in May <b>& painted</b>.")
  await expect(page.getByRole("dialog")).toContainText("Half | £20")
  await mirror.close()
})

test("a web search says so when we are offline", async ({ page, context }) => {
  await openCells(page, `await search("pears").catch((error) => error.message)`)
  await page.route("**/api/search*", (route) => route.abort())
  await runAll(page)
  await expect(outputAt(page, 0)).toContainText("could not be reached")
  await context.setOffline(true)
  await runAll(page)
  await expect(outputAt(page, 0)).toContainText("You are offline")
})
