import { expect, test } from "@playwright/test"
import {
  cellAt,
  cellsOf,
  editCell,
  expectSources,
  openCells,
  outputAt,
  runCommand,
  selectCell,
} from "./support/notebook.ts"

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key)
}

// However slow the machine, the two keys of a pair come at the same moment.
test.beforeEach(({ page }) => page.clock.setFixedTime(Date.now()))

test("Jupyter's keys insert, move, delete, restore, copy and change cells", async ({ page }) => {
  await openCells(page, "'one'", "'two'", "'three'")
  await selectCell(page, 0)

  await press(page, "j", "d", "d")
  await expectSources(page, ["one", "three"])
  await press(page, "z")
  await expectSources(page, ["one", "two", "three"])
  await press(page, "ControlOrMeta+Shift+ArrowDown")
  await expectSources(page, ["one", "three", "two"])
  await press(page, "x", "ArrowUp", "v")
  await expectSources(page, ["one", "two", "three"])
  await press(page, "m")
  await expect(cellAt(page, 1)).toHaveAttribute("data-kind", "markdown")
  await press(page, "y", "a", "k", "b")
  await expect(cellsOf(page)).toHaveCount(5)
  await expect(cellAt(page, 1)).toBeFocused()

  await press(page, "d", "j", "d")
  await expect(cellsOf(page), "another key breaks a pair").toHaveCount(5)
})

test("a new cell takes a key that comes before the next frame", async ({ page }) => {
  await openCells(page, "1")
  await selectCell(page, 0)
  const focused = await page.evaluate(async () => {
    for (const key of ["b", "Enter"]) {
      document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }))
      for (let turn = 0; turn < 20; turn++) await Promise.resolve()
    }
    return document.activeElement.ariaLabel
  })
  expect(focused).toBe("Source of Code cell 2")
})

test("a notebook can be written and run without a pointer", async ({ page }) => {
  await openCells(page, "const a = 20")
  await expect(async () => {
    await press(page, "Tab")
    await expect(cellAt(page, 0)).toBeFocused({ timeout: 1 })
  }).toPass({ intervals: [0] })

  await press(page, "Shift+Enter")
  await page.keyboard.type("a + 22")
  await press(page, "ControlOrMeta+Enter")
  await expect(outputAt(page, 1)).toHaveText("42")

  await press(page, "Escape", "b", "m", "Enter")
  await page.keyboard.type("## Added")
  await press(page, "ControlOrMeta+Enter")
  await expect(page.getByRole("heading", { name: "Added" })).toBeVisible()

  await press(page, "b", "Enter")
  await page.keyboard.insertText("while (true) {}")
  await press(page, "ControlOrMeta+Enter", "Escape")
  await expect(cellAt(page, 3)).toHaveAttribute("data-status", "running")
  await press(page, "i", "i")
  await expect(cellAt(page, 3)).toHaveAttribute("data-status", "stopped")
})

test("the arrows cross from cell to cell", async ({ page }) => {
  await openCells(page, "1\n2", "3")
  await editCell(page, 1)
  await expect(cellAt(page, 0).locator(".monaco-editor")).toBeVisible()
  await press(page, "ArrowUp", "0", "ArrowUp")
  await expect(cellAt(page, 0).locator(".view-line")).toHaveText(["1", "20"])
  await expect(cellAt(page, 0)).toHaveAttribute("data-editing")
  await press(page, "ArrowDown", "ArrowDown", "4")
  await expect(cellAt(page, 1).locator(".view-line")).toHaveText("43")
})

test("the palette, the help sheet and the toolbar offer the same commands", async ({ page }) => {
  await openCells(page, "'one'", "'two'")
  await selectCell(page, 0)
  await runCommand(page, "move down")
  await expectSources(page, ["two", "one"])
  await expect(cellAt(page, 1)).toBeFocused()

  await press(page, "?")
  const help = page.getByRole("dialog", { name: "Keyboard shortcuts" })
  await expect(help.locator("dl > div", { hasText: "Delete cell" })).toContainText("D D")
  await press(page, "Escape")
  await expect(cellAt(page, 1)).toBeFocused()

  await page.getByRole("button", { name: "Delete cell" }).click()
  await expectSources(page, ["two"])
  await page.getByRole("button", { name: "Undo" }).click()
  await expectSources(page, ["two", "one"])
})

test("Undo restores the cell that it was offered for, and goes with its notebook", async ({ page }) => {
  await openCells(page, "'one'", "'two'", "'three'")
  await selectCell(page, 0)
  await press(page, "d", "d", "x")
  await page.getByRole("button", { name: "Undo" }).click()
  await expectSources(page, ["one", "three"])

  // The second click lands on the next cell's button.
  await page.getByRole("button", { name: "Delete cell" }).dblclick()
  await expectSources(page, ["three"])
  await runCommand(page, "new notebook")
  await expect(cellAt(page, 0)).toHaveAttribute("data-editing")
  expect(await page.getByRole("button", { name: "Undo" }).count()).toBe(0)
  await page.keyboard.type("42")
  await expectSources(page, ["42"])
})

test("the palette knows the everyday words", async ({ page }) => {
  await openCells(page, "'one'")
  for (const [words, count] of [
    ["add cell", 2],
    ["new cell", 3],
    ["remove", 2],
    ["undo", 3],
  ] as const) {
    await runCommand(page, words)
    await expect(cellsOf(page)).toHaveCount(count)
  }
  await expect(cellAt(page, 0)).toContainText("one")
  await runCommand(page, "undo")
  await expect(page.getByRole("dialog")).toContainText("“Restore deleted cell” cannot be used just now.")
})
