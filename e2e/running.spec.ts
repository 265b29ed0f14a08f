import { expect, type Page } from "@playwright/test"
import { startWitness } from "./support/loopback.ts"
import { allowDownload, MODEL_TIMEOUT, test, untilIdle } from "./support/model.ts"
import { cellAt, openCells, outputAt, replaceSource, runAll } from "./support/notebook.ts"

const stop = (page: Page) => page.getByRole("button", { name: "Stop", exact: true }).first().click()
const errorAt = (page: Page, index: number) => outputAt(page, index).getByRole("alert")
const valueAt = (page: Page, index: number) => outputAt(page, index).locator(".output-value")

async function runCell(page: Page, index: number) {
  await cellAt(page, index).focus()
  await page.keyboard.press("Control+Enter")
}

test("a syntax error names its line and stops Run all; an edit marks the cells below stale", async ({ page }) => {
  await openCells(page, "const a: number = 20\na", "const b = a + 1\nconst c = )", "b * 2")
  await runAll(page)
  await expect(errorAt(page, 1)).toContainText("Unexpected token")
  await expect(errorAt(page, 1)).toContainText(/line 2/i)
  await untilIdle(page)
  await expect(outputAt(page, 2)).toHaveCount(0)

  await replaceSource(page, 1, "const b = a + 1")
  await runAll(page)
  await expect(valueAt(page, 2)).toHaveText("42")
  await replaceSource(page, 1, "const b = a + 2")
  await expect(cellAt(page, 2)).toHaveAttribute("data-status", "stale")
  await expect(cellAt(page, 0)).not.toHaveAttribute("data-status", "stale")
  await expect(valueAt(page, 2)).toHaveText("42")
})

test("Stop ends an endless loop, and the cells above keep their values", async ({ page }) => {
  await openCells(
    page,
    "const lm = model.set('n', 20), data = z.object({ list: z.array(z.number()) })\nconst twice = (n: number) => 2 * n",
    "console.log('looping')\nwhile (true) console.log('again')",
    "twice(lm.get('n') + data.parse({ list: [1] }).list[0])",
  )
  await runAll(page)
  await expect(outputAt(page, 1)).toContainText("logs too much")
  await stop(page)
  await expect(outputAt(page, 1).getByTestId("cell-output")).toHaveAttribute("data-status", "stopped")
  await expect(page.locator("iframe")).toHaveCount(0)
  await runCell(page, 2)
  await expect(valueAt(page, 2)).toHaveText("42")
})

test("an error that nothing awaited fails its cell, at once or later", async ({ page }) => {
  await openCells(page, "setTimeout(() => later(), 300); 1", "async function main() {\n  nosuch()\n}\nmain(); 1")
  await runAll(page)
  await expect(errorAt(page, 1)).toContainText(/nosuch is not defined.*Line 2/)
  await expect(errorAt(page, 0)).toContainText("later is not defined")
})

test("a cell reads its inputs and waits for an answer", async ({ page }) => {
  await openCells(page, "const n = input('count', 2)\n;(await ask('Word')).repeat(n)")
  await runAll(page)
  await page.getByLabel("Word").fill("ab")
  await page.keyboard.press("Enter")
  await expect(valueAt(page, 0)).toHaveText("abab")

  await page.getByLabel("count").fill("3")
  await expect(cellAt(page, 0)).toHaveAttribute("data-status", "stale")
  await page.keyboard.press("Enter")
  await page.getByLabel("Word").fill("c")
  await page.keyboard.press("Shift+Enter")
  await expect(valueAt(page, 0)).toHaveText("ccc")
  await page.keyboard.press("Escape")
  await expect(cellAt(page, 0)).toBeFocused()
})

test("a field keeps the focus through its run, shows the default that it hides, and is reset", async ({ page }) => {
  const city = page.getByRole("textbox", { name: "city" })
  await openCells(page, "input('city', 'Oslo')")
  await runAll(page)
  await city.fill("Rom")
  await page.keyboard.press("Enter")
  await expect(valueAt(page, 0)).toHaveText("Rom")
  await page.keyboard.type("e")
  await expect(city).toHaveValue("Rome")

  await replaceSource(page, 0, "input('city', 'Bern')")
  await page.keyboard.press("Control+Enter")
  await expect(outputAt(page, 0)).toContainText("default for city is Bern")
  await page.getByRole("button", { name: "Reset city" }).click()
  await expect(cellAt(page, 0)).toHaveAttribute("data-status", "stale")
  await page.keyboard.press("Enter")
  await expect(valueAt(page, 0)).toHaveText("Bern")
})

test("a double click on a run button runs, and does not stop", async ({ page }) => {
  await openCells(page, "await ask('Word')")
  for (const name of ["Run all", "Run cell"]) {
    await page.getByRole("button", { name }).dblclick({ delay: 60 })
    await page.getByLabel("Word").fill(name)
    await page.keyboard.press("Enter")
    await expect(valueAt(page, 0)).toHaveText(name)
  }
})

test("cell code reaches no network, storage or key", async ({ page }) => {
  const witness = await startWitness()
  await openCells(
    page,
    `const url = ${JSON.stringify(witness.url)}
    const event = (source, good) => new Promise((resolve, reject) => { source[good] = resolve; source.onerror = reject })
    const nested = "fetch('" + url + "').then(() => postMessage(1), () => reportError(1))"
    const attempts = {
      control: () => 1,
      fetch: () => fetch(url, { mode: "no-cors" }),
      request: () => { const request = new XMLHttpRequest(); request.open("GET", url, false); request.send() },
      import: () => import(url),
      ownImport: () => eval("import(url)"),
      importScripts: () => importScripts(url),
      socket: () => event(new WebSocket(url.replace("http", "ws")), "onopen"),
      events: () => event(new EventSource(url), "onopen"),
      font: () => new FontFace("a", "url(" + url + ")").load(),
      worker: () => event(new Worker(URL.createObjectURL(new Blob([nested]))), "onmessage"),
      database: () => event(indexedDB.open("espalier-notebooks"), "onsuccess"),
      caches: () => caches.keys(),
      files: () => navigator.storage.getDirectory(),
      key: () => localStorage.getItem("key"),
      page: () => parent.document,
    }
    const results = await Promise.allSettled(Object.values(attempts).map(async (attempt) => attempt()))
    ;"Worked: " + Object.keys(attempts).filter((_, index) => results[index].status === "fulfilled") + ". Origin: " + origin`,
  )
  await page.evaluate(() => localStorage.setItem("key", "secret"))
  await runAll(page)
  await expect(valueAt(page, 0)).toHaveText("Worked: control. Origin: null")
  expect(witness.connections()).toBe(0)

  // The page itself does reach it, so the count above means something.
  await page.evaluate((url) => fetch(url).then(() => {}), witness.url)
  expect(witness.connections()).toBeGreaterThan(0)
  witness.close()
})

test("a cell that posts a malformed message is ended, and the next run works", async ({ page }) => {
  const garble = `const post = MessagePort.prototype.postMessage
    MessagePort.prototype.postMessage = function () { post.call(this, '{"type":"event","event":5}') }`
  await openCells(page, "const a = 42", garble, "a")
  await runAll(page)
  await expect(errorAt(page, 1)).toContainText("The cell was ended")
  await runCell(page, 2)
  await expect(valueAt(page, 2)).toHaveText("42")
})

test("a refused regex, a full context and Stop each leave the model usable", async ({ page, realModel }) => {
  await openCells(
    page,
    "const lm = await model.add`1, 2, ${regex(/\\d/)},`",
    "1\nawait lm.add(regex(/(a)\\1/))",
    "1\nawait lm.add(' word'.repeat(20_000), gen())",
    "await lm.add(gen({ regex: /( \\d+,){2000}/, maxTokens: 7000 }))",
    "await lm.add(' ', regex(/\\d/))\nconsole.log('looping')\nwhile (true) {}",
    "(await lm.add(' ', regex(/\\d/))).text",
  )
  await runAll(page)
  await allowDownload(page)
  await expect(errorAt(page, 1)).toContainText(/backreference/i, { timeout: MODEL_TIMEOUT })
  await expect(errorAt(page, 1)).toContainText(/line 2/i)
  const requests = realModel.requests.length

  await runCell(page, 2)
  await expect(errorAt(page, 2)).toContainText(/context/i)
  await expect(errorAt(page, 2)).toContainText(/line 2/i)

  await runCell(page, 3)
  await expect(outputAt(page, 3)).toContainText("4, 5,")
  await stop(page)
  await untilIdle(page)
  await expect(outputAt(page, 3).getByTestId("cell-output")).toHaveAttribute("data-status", "stopped")
  await expect(outputAt(page, 3)).toContainText("4, 5,")

  await runCell(page, 4)
  await expect(outputAt(page, 4)).toContainText("looping")
  await stop(page)
  await runCell(page, 5)
  await expect(valueAt(page, 5)).toHaveText("1, 2, 3, 4")
  expect(realModel.requests).toHaveLength(requests)
})
