import { expect, type Page, test } from "@playwright/test"
import { cellAt, cellsOf, editCell, openCells, outputAt, runAll } from "./support/notebook.ts"
import {
  chooseFromMenu,
  downloadOf,
  drop,
  expectPhase,
  openLibrary,
  retitle,
  sampleOf,
  titleOf,
  titlesIn,
  upload,
} from "./support/storage.ts"

async function create(page: Page, title: string, source = "6 * 7") {
  await openCells(page, source)
  await expectPhase(page, "draft")
  await retitle(page, title)
}

/** Writes straight to the database, as an earlier version or another program might. A content is given as its text. */
async function putRecords(page: Page, records: Record<string, unknown>) {
  await page.evaluate(async (entries) => {
    const opening = indexedDB.open("espalier-notebooks")
    opening.onupgradeneeded = () => opening.result.createObjectStore("records")
    await new Promise((resolve) => (opening.onsuccess = resolve))
    const transaction = opening.result.transaction("records", "readwrite")
    for (const [key, record] of entries)
      transaction
        .objectStore("records")
        .put(key.startsWith("content:") ? new TextEncoder().encode(record as string).buffer : record, key)
    await new Promise((resolve) => (transaction.oncomplete = resolve))
  }, Object.entries(records))
}

test("a notebook is saved as it is typed, with its outputs and stale marks", async ({ page, context }) => {
  await openCells(page, "const n = input('n', 6)\nn * 7", "n + 1")
  await runAll(page)
  await expect(outputAt(page, 1)).toContainText("7")
  await editCell(page, 1)
  await page.keyboard.press("ControlOrMeta+End")
  await page.keyboard.insertText("00")
  await expectPhase(page, "saved")
  await page.close()

  const next = await context.newPage()
  await next.goto("./")
  await expect(cellAt(next, 1)).toContainText("n + 100")
  await expect(outputAt(next, 0)).toContainText("42")
  await expect(cellAt(next, 1)).toHaveAttribute("data-status", "stale")
  await expect(cellAt(next, 0)).not.toHaveAttribute("data-status", "stale")
  await expect(next).toHaveURL(/#notebook=\w+$/)

  await cellAt(next, 1).getByRole("button", { name: "Run cell" }).click()
  await expect(outputAt(next, 1).locator(".output-value")).toHaveText("106")
})

test("typing that never pauses is saved within a second", async ({ page }) => {
  await page.clock.install()
  await create(page, "Start")
  await page.clock.pauseAt(Date.now() + 3_600_000)
  for (const letter of "abcdefghij") {
    await titleOf(page).press(letter)
    await page.clock.runFor(100)
  }
  // The tab's clock now stands still, as if it had been killed.
  const storedTitle = async () => {
    const opening = indexedDB.open("espalier-notebooks")
    await new Promise((resolve) => (opening.onsuccess = resolve))
    const reading = opening.result.transaction("records").objectStore("records").getAll()
    await new Promise((resolve) => (reading.onsuccess = resolve))
    return reading.result.find((record) => record.notebook).notebook.title
  }
  await expect.poll(() => page.evaluate(storedTitle)).toMatch(/^Startabc/)
})

test("the list makes, renames, duplicates, searches, deletes and undoes", async ({ page }) => {
  await create(page, "Pears", "const fruit = 'Conference'")
  let library = await openLibrary(page)
  await library.getByRole("button", { name: "New notebook" }).click()
  await expect(titleOf(page)).toHaveValue("")
  await retitle(page, "Plums")

  library = await openLibrary(page)
  await library.getByRole("button", { name: "Rename Pears" }).click()
  await library.getByLabel("New title").fill("<b>Quinces</b>")
  await page.keyboard.press("Enter")
  await expect(titlesIn(library)).toHaveText(["Plums", "<b>Quinces</b>"])
  await library.getByRole("button", { name: "Duplicate Plums" }).click()
  await expect(titlesIn(library)).toHaveText(["Plums (copy)", "Plums", "<b>Quinces</b>"])

  await library.getByRole("button", { name: "Delete Plums", exact: true }).click()
  await expect(titlesIn(library)).toHaveText(["Plums (copy)", "<b>Quinces</b>"])
  await page.keyboard.press("Escape")
  library = await openLibrary(page)
  await library.getByRole("button", { name: "Undo" }).click()
  await expect(titlesIn(library)).toHaveCount(3)
  await expect(titleOf(page), "it was open, and is again").toHaveValue("Plums")

  await library.getByLabel("Search notebooks").fill("conference")
  await expect(titlesIn(library)).toHaveText(["<b>Quinces</b>"])
  await library.getByRole("link").click()
  await expect(cellAt(page, 0)).toContainText("Conference")

  library = await openLibrary(page)
  await library.getByRole("button", { name: "Delete Plums", exact: true }).click()
  await expect(titlesIn(library)).toHaveCount(2)
  await page.keyboard.press("Escape")
  await page.goBack()
  await expect(page.locator(".toasts")).toContainText("“Plums” was deleted.")
  await page.getByRole("button", { name: "Undo" }).click()
  await expect(titleOf(page)).toHaveValue("Plums")
})

test("a second tab is read-only until it takes over, and gets the first tab's last words", async ({
  page,
  context,
}) => {
  await create(page, "One")
  const second = await context.newPage()
  await second.goto(page.url())
  await expect(second.getByText("open in another tab")).toBeVisible()
  await expect(titleOf(second)).not.toBeEditable()

  await titleOf(page).fill("Two")
  await second.getByRole("button", { name: "Take over" }).click()
  await expect(titleOf(second)).toHaveValue("Two")
  await expect(titleOf(page)).not.toBeEditable()

  await retitle(second, "Three")
  await second.close()
  await expect(titleOf(page)).toHaveValue("Three")
  await expect(titleOf(page)).toBeEditable()
})

test("a second tab shows the first one's text, and a run that ends there is saved", async ({ page, context }) => {
  await create(page, "One")
  const second = await context.newPage()
  await second.goto(page.url())
  await retitle(page, "Two")
  await expect(titleOf(second)).toHaveValue("Two")
  await runAll(second)
  await expect(outputAt(page, 0)).toContainText("42")
  await expectPhase(page, "saved")
  await second.close()
  await page.reload()
  await expect(outputAt(page, 0)).toContainText("42")
})

test("a field that is reset in a second tab is so in the first, and no run is read again for that", async ({
  page,
  context,
}) => {
  await openCells(page, "input('loud', false)")
  await runAll(page)
  await page.getByRole("checkbox").check()
  await expectPhase(page, "saved")
  const second = await context.newPage()
  await second.goto(page.url())
  await expect(second.getByRole("checkbox")).toBeChecked()
  await second.evaluate(() => {
    const get = Reflect.get(IDBObjectStore.prototype, "get")
    IDBObjectStore.prototype.get = function (key) {
      sessionStorage.read = `${sessionStorage.read ?? ""} ${key as string}`
      return get.call(this, key)
    }
  })
  await second.getByRole("button", { name: "Reset loud" }).click()
  await expect(page.getByRole("checkbox")).not.toBeChecked()
  await expect.poll(() => second.evaluate(() => sessionStorage.read)).toContain("outputs:")
  await page.getByRole("checkbox").check()
  await expect(second.getByRole("checkbox")).toBeChecked()
  expect(await second.evaluate(() => sessionStorage.read)).not.toContain(":run:")
})

test("a chat in a link is kept as it goes, goes on after a reload, and a key in a field saves only that", async ({
  page,
}) => {
  await page.addInitScript(() => {
    const put = Reflect.get(IDBObjectStore.prototype, "put")
    IDBObjectStore.prototype.put = function (value, key) {
      sessionStorage.written = `${sessionStorage.written ?? ""} ${(key as string).replace(/:\w{16}/g, "")}`
      return put.call(this, value, key)
    }
  })
  await openCells(
    page,
    "let lm = model.set('dice', [input('name', 'a'), Math.random()])",
    "for (;;) console.log(await ask('You'), lm.get('dice')[1])",
  )
  await runAll(page)
  const log = outputAt(page, 1).locator(".output-logs")
  const say = async (line: string) => {
    await page.getByLabel("You").fill(line)
    await page.keyboard.press("Enter")
    await expect(log.last()).toContainText(line)
    await expectPhase(page, "saved")
  }
  await say("one")
  const dice = (await log.textContent())!.split(" ")[1]
  await page.reload()
  await say("two")
  await expect(log).toHaveText([`one ${dice}`, `two ${dice}`])

  await page.evaluate(() => (sessionStorage.written = ""))
  await page.getByRole("textbox", { name: "name" }).fill("b")
  await expect.poll(() => page.evaluate(() => sessionStorage.written)).toBe(" notebook outputs")
})

test("without locks, two tabs that edit one notebook each keep their work", async ({ page, context }) => {
  await context.addInitScript(() => Reflect.deleteProperty(Navigator.prototype, "locks"))
  await create(page, "One")
  const second = await context.newPage()
  await second.goto(page.url())
  await retitle(second, "Second's")
  await retitle(page, "First's")
  await expect(page.getByText("now a separate copy")).toBeVisible()
  await expect(titlesIn(await openLibrary(page))).toHaveText(["First's", "Second's"])
})

test("a full disk is said plainly, offers a download, and saving resumes", async ({ page, context }) => {
  const devtools = await context.newCDPSession(page)
  await openCells(page, "6 * 7")
  const { origin } = new URL(page.url())
  await devtools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 })
  await titleOf(page).fill("Precious")
  await expect(page.locator("#root").getByRole("alert")).toContainText("The disk is full")
  await expectPhase(page, "failed")
  const file = await downloadOf(page, () => page.getByRole("button", { name: "Download the notebook" }).click())
  expect(String(file.buffer)).toContain("// title: Precious")

  await devtools.send("Storage.overrideQuotaForOrigin", { origin })
  await expectPhase(page, "saved")
  await page.reload()
  await expect(titleOf(page)).toHaveValue("Precious")
})

test("blocked storage is said plainly, and leaving the notebook still offers it", async ({ page }) => {
  await page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException("Denied.", "SecurityError")
    }
  })
  await page.goto("./")
  await titleOf(page).fill("Precious")
  await expect(page.locator("#root").getByRole("alert")).toContainText("blocks this site's storage")
  await chooseFromMenu(page, "New notebook")
  const offer = page.locator("#root").getByRole("alert").filter({ hasText: "were not saved" })
  const file = await downloadOf(page, () => offer.getByRole("button", { name: "Download" }).click())
  expect(file.name).toBe("precious.ts")
})

test("the records of version 1 open, whatever lies beside them", async ({ page }) => {
  const records = JSON.parse(sampleOf("app/stores/storage/samples/records-v1.json"))
  const good = records["notebook:0123456789abcdef"]
  await page.goto("./#new")
  await putRecords(page, {
    ...records,
    "notebook:damaged": { ...good, notebook: { cells: 1 } },
    "notebook:newer": { version: 2 },
    "notebook:half": { ...good, updatedAt: 1, notebook: { ...good.notebook, title: "Half" } },
    "outputs:half": "damaged",
  })
  const library = await openLibrary(page)
  await expect(titlesIn(library)).toHaveText(["Capitals", "Half", "Unreadable notebook", "Unreadable notebook"])
  await expect(library).toContainText("A newer version of Espalier saved it")

  await library.getByRole("link", { name: "Capitals" }).click()
  await expect(outputAt(page, 2)).toContainText("France is Paris.")
  await page.goto("./#notebook=half")
  await expect(page.locator("#root").getByRole("alert")).toContainText("opened without its outputs")
  await page.goto("./#notebook=damaged")
  await expect(page.locator("#root").getByRole("alert")).toContainText("Its record is damaged")
  await expect(titleOf(page)).toHaveValue("Half")
})

test("the records of version 2 open, with their files", async ({ page }) => {
  await page.goto("./#new")
  await putRecords(page, JSON.parse(sampleOf("app/stores/storage/samples/records-v2.json")))
  await (await openLibrary(page)).getByRole("link", { name: "Capitals" }).click()
  await expect(outputAt(page, 2)).toContainText("France is Paris.")
  await chooseFromMenu(page, "Files")
  await page.getByRole("button", { name: /^cities.csv/ }).click()
  await expect(page.getByRole("dialog").getByRole("cell")).toHaveText(["Tromsø", "Norway"])
})

test("a file opens by menu or by dropping, and is saved again byte for byte", async ({ page }) => {
  const text = sampleOf("engine/notebook/samples/notebook-v1.ts")
  await page.goto("./#new")
  await upload(page, () => chooseFromMenu(page, "Open a file"), { name: "a.ts", buffer: Buffer.from(text) })
  await expect(cellsOf(page)).toHaveCount(4)
  await expectPhase(page, "saved")
  const saved = await downloadOf(page, () => chooseFromMenu(page, "Download as a .ts file"))
  expect([saved.name, String(saved.buffer)]).toEqual(["capitals.ts", text])

  await drop(page, { "empty.ts": "" })
  await expect(page.locator("#root").getByRole("alert")).toContainText("empty.ts could not be opened")
  await expect(titleOf(page)).toHaveValue("Capitals")
  await drop(page, { "joke.handlebars": "\uFEFFKnock {{gen}}\r\n" })
  await expect(cellAt(page, 0)).toHaveAttribute("data-kind", "handlebars")
  await expectPhase(page, "saved")
  const library = await openLibrary(page)
  await expect(titlesIn(library)).toHaveText(["joke", "Capitals"])
  await drop(page, { "one.ts": "1", "two.ts": "2", "rows.csv": "id" })
  await expect(titlesIn(library)).toHaveCount(4)
  await expect(library.getByRole("alert")).toContainText("rows.csv could not be opened")
})

test("everything is exported at once, and imported into another browser", async ({ page, browser, baseURL }) => {
  await create(page, "First")
  await runAll(page)
  await expect(outputAt(page, 0)).toContainText("42")
  await create(page, "Second", "2")
  const library = await openLibrary(page)
  const backup = await downloadOf(page, () => library.getByRole("button", { name: "Export all" }).click())

  const other = await browser.newPage({ baseURL, serviceWorkers: "block" })
  await other.goto("./#new")
  const there = await openLibrary(other)
  for (const words of ["Imported 2 notebooks.", "2 notebooks had a copy here already"]) {
    await upload(other, () => there.getByRole("button", { name: "Import" }).click(), backup)
    await expect(there).toContainText(words)
    await expect(titlesIn(there)).toHaveText(["Second", "First"])
  }
  await there.getByRole("link", { name: "First" }).click()
  await expect(outputAt(other, 0)).toContainText("42")

  // The text alone is no copy of a backup with outputs, and a file of one notebook is not added twice.
  await chooseFromMenu(other, "Clear all outputs")
  const file = await downloadOf(other, () => chooseFromMenu(other, "Download as a .ts file"))
  await upload(other, () => chooseFromMenu(other, "Open a file"), file)
  await expect(other.getByText("This notebook had a copy here already.")).toBeVisible()
  await upload(other, async () => (await openLibrary(other)).getByRole("button", { name: "Import" }).click(), backup)
  await expect(titlesIn(there)).toHaveText(["First", "Second", "First"])
  await other.close()
})
