import AxeBuilder from "@axe-core/playwright"
import { expect, type Page, test } from "@playwright/test"
import { cellAt, editCell, openCells, outputAt, runAll } from "./support/notebook.ts"
import { chooseFromMenu, downloadOf, drop, expectPhase, openLibrary, titlesIn, upload } from "./support/storage.ts"

const CSV = "id;text\r\n007;<b>Café</b>\r\n"
const button = (within, name: string) => within.getByRole("button", { name, exact: true })

/** A kept notebook that shows the rows of its file. */
async function withRows(page: Page) {
  await openCells(page, 'await file("a.csv").rows()')
  await expect(page.getByText("This notebook reads a.csv")).toBeVisible()
  await drop(page, { "a.csv": CSV })
  await expect(page.getByText("Attached a.csv")).toBeVisible()
  await expectPhase(page, "saved")
}

async function expectRows(page: Page) {
  await runAll(page)
  await expect(outputAt(page, 0).getByRole("cell")).toHaveText(["007", "<b>Café</b>"])
  await expectPhase(page, "saved")
}

function storedContents(page: Page) {
  return page.evaluate(async () => {
    const opening = indexedDB.open("espalier-notebooks")
    await new Promise((resolve) => (opening.onsuccess = resolve))
    const counting = opening.result
      .transaction("records")
      .objectStore("records")
      .count(IDBKeyRange.bound("content:", "content;"))
    await new Promise((resolve) => (counting.onsuccess = resolve))
    return counting.result
  })
}

test("a file is kept, completed, previewed, replaced, renamed and removed", async ({ page }) => {
  await withRows(page)
  await page.reload()
  await expectRows(page)

  await chooseFromMenu(page, "Files")
  const panel = page.getByRole("dialog", { name: "Files" })
  const stale = page.locator('header [title^="Run stale"]')
  await expect(panel.getByRole("columnheader")).toHaveText(["id", "text"])
  expect((await new AxeBuilder({ page }).setLegacyMode().include("dialog").analyze()).violations).toEqual([])
  await upload(page, () => button(panel, "Replace a.csv").click(), {
    name: "new.csv",
    buffer: Buffer.from("a,b\n1,2,3\n"),
  })
  await expect(panel).toContainText("a.csv, line 2: the row has 3 values")
  await expect(stale).toHaveCount(1)
  await button(panel, "Put back a.csv").click()
  await expect(stale).toHaveCount(0)

  await button(panel, "Rename a.csv").click()
  await panel.getByLabel("New name").fill("b.csv")
  await page.keyboard.press("Enter")
  await expect(button(panel, "Choose a file for a.csv")).toBeVisible()
  await button(panel, "Remove b.csv").click()
  await expect.poll(() => storedContents(page)).toBe(0)
  await button(panel, "Put back b.csv").click()
  expect(String((await downloadOf(page, () => button(panel, "Download b.csv").click())).buffer)).toBe(CSV)

  await page.keyboard.press("Escape")
  await editCell(page, 0)
  await page.keyboard.press("ControlOrMeta+a")
  await page.keyboard.type('file("')
  await expect(page.locator(".suggest-widget")).toContainText("b.csv")
  await page.keyboard.press("Tab")
  await expect(cellAt(page, 0).locator(".view-lines")).toHaveText('file("b.csv")')
})

test("a content is stored once, and goes with a copy, an export and an undone deletion", async ({
  page,
  browser,
  baseURL,
}) => {
  await withRows(page)
  const library = await openLibrary(page)
  await button(library, "Duplicate Untitled").click()
  await expect(titlesIn(library)).toHaveCount(2)
  expect(await storedContents(page)).toBe(1)
  const backup = await downloadOf(page, () => button(library, "Export all").click())
  expect(String(backup.buffer).match(/Café/g)).toHaveLength(1)

  await button(library, "Delete Untitled").click()
  await button(library, "Delete Untitled (copy)").click()
  await expect.poll(() => storedContents(page)).toBe(0)
  await button(library, "Undo deleting Untitled (copy)").click()
  await library.getByRole("link", { name: "Untitled (copy)" }).click()
  await expectRows(page)

  const other = await browser.newPage({ baseURL, serviceWorkers: "block" })
  await other.goto("./#new")
  const there = await openLibrary(other)
  await upload(other, () => button(there, "Import").click(), backup)
  await there.getByRole("link").last().click()
  await expectRows(other)
  await other.close()
})

test("a link has the files only if asked, and otherwise reaches none", async ({ page }) => {
  await withRows(page)
  await chooseFromMenu(page, "Share a link")
  const link = page.getByRole("textbox", { name: "Link" })
  await expect(link).toHaveValue(/#nb1=[\w-]+$/)
  const without = await link.inputValue()
  await page.getByLabel("Include the files").check()
  await expect(link).toHaveValue(/&files1=/)
  const withFiles = await link.inputValue()
  await page.keyboard.press("Escape")

  await page.goto(without)
  await expect(page.getByText("This notebook reads a.csv")).toBeVisible()
  await runAll(page)
  await expect(outputAt(page, 0)).toContainText('This notebook has no file "a.csv"')
  await page.goto(withFiles)
  await expectPhase(page, "draft")
  await expectRows(page)
})
