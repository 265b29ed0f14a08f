import { expect, test } from "@playwright/test"
import { cellAt, cellsOf, editCell, openCells, outputAt, replaceSource, runAll } from "./support/notebook.ts"
import { drop } from "./support/storage.ts"

const errorsIn = (page, index) => cellAt(page, index).locator(".squiggly-error")

/** Over the first word of a cell. */
const expectHover = (page, index, text) =>
  expect(async () => {
    await page.mouse.move(0, 0)
    await cellAt(page, index)
      .locator(".view-line")
      .first()
      .hover({ position: { x: 30, y: 10 } })
    await expect(page.locator(".monaco-hover:visible")).toContainText(text, { timeout: 3000 })
  }).toPass()

test("the editor knows the API, Zod and the names above", async ({ page }) => {
  const failures = []
  page.on("pageerror", (error) => failures.push(error))
  await openCells(
    page,
    "let lm = 1\nconst Pet = z.object({ age: z.int() })\ninterface Box<T> { item: T }",
    "let lm = await model.user`Hi`\nconst { size } = { size: 2 }",
    "lm = await lm.add(json(Pet))\nconst pet: Box<z.infer<typeof Pet>> = { item: { age: size } }",
    "pet.item.age.toFixed(later)\nlm.text.length",
    "const later = 1",
  )
  await page.setViewportSize({ width: 1200, height: 1000 })

  await test.step("a name means its nearest definition above, and never one below", async () => {
    await editCell(page, 2)
    await expect(errorsIn(page, 3)).toHaveCount(1)
    await expect(page.locator(".squiggly-error")).toHaveCount(1)
  })

  await test.step("an edit checks the cells below again", async () => {
    await replaceSource(page, 1, 'let lm = model, size = "two", later = 1')
    await expect(errorsIn(page, 2)).toHaveCount(1)
    await expect(errorsIn(page, 3)).toHaveCount(0)
  })

  await test.step("completion", async () => {
    await replaceSource(page, 4, "lm")
    await page.keyboard.type(".assi")
    await expect(page.locator(".suggest-widget .monaco-list-row")).toContainText(["assistant"])
    await page.keyboard.press("Escape")
    await expect(cellAt(page, 4), "Escape closes the list and no more").toHaveAttribute("data-editing")
  })

  await test.step("hover help is the engine's own comments", async () => {
    await replaceSource(page, 4, "substring")
    await expectHover(page, 4, "@example")
  })
  expect(failures).toEqual([])
})

test("a forgotten await is underlined, and a schema gives a capture its type", async ({ page }) => {
  const wrong = [
    "found.map(String)",
    "void `${found}`",
    "JSON.stringify(lm)",
    "lm.text",
    'lm.add("lost")',
    'void ("a" + found)',
  ]
  const right = [
    "found.then(String)",
    "await Promise.all([found, lm])",
    "lm = lm.add(gen())",
    "(await found).length",
    "lm.user(`Hi`)",
  ]
  const cells = [
    'const found = search("pears")\nlet lm = model.user`Hi`',
    [...wrong, "1"].join(";\n"),
    right.join(";\n"),
  ]
  await openCells(page, ...cells, "1")
  await page.setViewportSize({ width: 1200, height: 1000 })
  await editCell(page, 2)
  await expect(errorsIn(page, 1)).toHaveCount(wrong.length)
  await expect(errorsIn(page, 2)).toHaveCount(0)
  await expectHover(page, 1, "This is a promise. Did you forget await?")

  await replaceSource(page, 3, 'model.get("pet", z.object({ whiskers: z.int() }))')
  await page.keyboard.type(".")
  await expect(page.locator(".suggest-widget .monaco-list-row")).toHaveText([/whiskers/])
})

test("a cell imports attached files, with their types, and hands the names down", async ({ page }) => {
  await openCells(
    page,
    'import { twice } from "./helpers.ts"\nimport data from "./my data.json"',
    "export const sum = twice(data.count)\nsum",
    "twice(data.word)",
  )
  await editCell(page, 1)
  await expect(errorsIn(page, 0)).toHaveCount(2)
  await drop(page, {
    "helpers.ts": 'import { add } from "./add.mjs"\nexport const twice = (n: number): number => add(n, n)',
    "add.mjs": "export const add = (a, b) => a + b",
    "my data.json": '{ "count": 21, "word": "two" }',
  })
  await expect(errorsIn(page, 2)).toHaveCount(1)
  await expect(page.locator(".squiggly-error")).toHaveCount(1)
  await runAll(page)
  await expect(outputAt(page, 1)).toHaveText("42")
})

test("keys typed while the editor loads are kept, and nothing moves when it arrives", async ({ page }) => {
  let release
  const released = new Promise((resolve) => (release = resolve))
  await page.route(/monaco-field.*\.js/, async (route) => {
    await released
    await route.continue()
  })
  await openCells(page, `const long = "${"some words, ".repeat(20)}"\n\n// end`, "1")
  await expect(cellAt(page, 0).locator(".syntax-keyword")).toHaveText("const")
  await page.evaluate(() => document.fonts.ready)
  const before = await cellAt(page, 1).boundingBox()

  await cellAt(page, 0).locator(".code").click()
  await page.keyboard.press("ControlOrMeta+End")
  await page.keyboard.type(" before")
  release()
  await expect(cellAt(page, 0).locator(".monaco-editor.focused")).toBeVisible()
  await page.keyboard.type(" after")

  await expect(cellAt(page, 0)).toContainText("// end before after")
  expect(await cellAt(page, 1).boundingBox()).toEqual(before)
})

test("a failed run marks its line until the cell is edited, and an edit makes later cells stale", async ({ page }) => {
  await openCells(page, "const a = 1", "a + 1", "const b = 2\nthrow new Error('no good')\nb")
  await runAll(page)
  await expect(outputAt(page, 2)).toContainText("no good")
  await expect(cellAt(page, 2).locator(".code-line-failed")).toHaveText(/throw/)

  await replaceSource(page, 2, "a + 2")
  await expect(page.locator(".code-line-failed")).toHaveCount(0)
  await expect(cellAt(page, 1)).toHaveAttribute("data-status", "done")
  await replaceSource(page, 0, "const a = 40")
  await expect(outputAt(page, 1)).toContainText("Stale")

  await page.getByRole("button", { name: "Run stale cells" }).click()
  await expect(outputAt(page, 2)).toHaveText("42")
  await expect(page.getByText("Stale", { exact: true })).toHaveCount(0)
})

test("of 200 cells only those in view get an editor", async ({ page }) => {
  await openCells(page, ...Array.from({ length: 200 }, (_, index) => `const value${index} = ${index}`))
  await replaceSource(page, 199, "const text: string = value0")
  await expect(errorsIn(page, 199)).toHaveCount(1)
  expect(await cellsOf(page).locator(".monaco-editor").count()).toBeLessThan(20)
})

test("Markdown is inert", async ({ page }) => {
  const elsewhere = []
  page.on("request", (request) => request.url().includes("127.0.0.1") || elsewhere.push(request.url()))
  const lines = [
    "**Bold** &amp; [a link](https://example.invalid/) and [a script](javascript:alert(1))",
    "![a picture](https://example.invalid/picture.png)",
    '<img src="https://example.invalid/raw.png" onerror="alert(1)">',
  ]
  await openCells(page, `// %% [markdown]\n${lines.join("\n\n")}`)
  const prose = page.locator(".prose")
  await expect(prose).toContainText("Bold & a link and a script")
  await expect(prose).toContainText(lines[2])
  await expect(prose.getByRole("link")).toHaveText(["a link", "a picture (image)"])
  await expect(prose.locator("img")).toHaveCount(0)
  expect(elsewhere).toEqual([])
})

test("Markdown past its limit, or nested too deeply, is shown as written", async ({ page }) => {
  const bold = (length) => `// %% [markdown]\n**a** ${"b".repeat(length - 6)}`
  const quoted = (levels) => `// %% [markdown]\n${">".repeat(levels)} deep`
  await openCells(page, bold(50_000), bold(50_001), quoted(62), quoted(63))
  await expect(cellAt(page, 0).locator("strong")).toHaveCount(1)
  await expect(cellAt(page, 1)).toContainText("**a**")
  await expect(cellAt(page, 2).locator("blockquote")).toHaveCount(62)
  await expect(cellAt(page, 3)).toContainText("> deep")
})

test("a cell of more than 300 lines scrolls in a box of its own, and still edits and runs", async ({ page }) => {
  const lines = (count) => `let sum = 1${"\nsum++".repeat(count - 1)}`
  await openCells(page, lines(301), lines(300))
  const heightOf = async (index) => (await cellAt(page, index).boundingBox()).height
  expect(await heightOf(0)).toBeLessThan(720)
  expect(await heightOf(1)).toBeGreaterThan(6000)

  await editCell(page, 0)
  await page.keyboard.press("ControlOrMeta+End")
  await page.keyboard.insertText("; sum * 2")
  await expect(cellAt(page, 0).locator(".view-line", { hasText: "* 2" })).toBeInViewport()
  await page.keyboard.press("ControlOrMeta+Enter")
  await expect(outputAt(page, 0)).toHaveText("602")
})
