import { expect, type Locator, type Page } from "@playwright/test"
import { gzipSync } from "node:zlib"

/** The share link of a notebook file's text, relative to the app. */
export const linkTo = (text: string): string => `./#nb1=${gzipSync(text).toString("base64url")}`

/** Opens a notebook of these cells. One that starts with `// %%` brings its own separator. */
export async function openCells(page: Page, ...cells: string[]): Promise<void> {
  await page.goto(linkTo(cells.map((cell) => (cell.startsWith("// %%") ? cell : `// %%\n${cell}`)).join("\n\n")))
  await expect(cellsOf(page)).toHaveCount(cells.length)
}

export const cellsOf = (page: Page): Locator => page.locator("[data-cell]")

export const cellAt = (page: Page, index: number): Locator => cellsOf(page).nth(index)

export const outputAt = (page: Page, index: number): Locator => cellAt(page, index).locator(".cell-result")

/** Puts the caret in a cell, once its editor has loaded. */
export async function editCell(page: Page, index: number): Promise<void> {
  await cellAt(page, index).locator(".code").click()
  await cellAt(page, index).locator(".monaco-editor.focused").waitFor({ timeout: 90_000 })
}

export async function replaceSource(page: Page, index: number, source: string): Promise<void> {
  await editCell(page, index)
  await page.keyboard.press("ControlOrMeta+a")
  await page.keyboard.insertText(source)
}

export const runAll = (page: Page): Promise<void> => page.getByRole("button", { name: "Run all" }).click()

/** Selects a cell without entering its text. */
export const selectCell = (page: Page, index: number): Promise<void> => cellAt(page, index).focus()

/** Each cell's source matches its pattern. */
export const expectSources = (page: Page, sources: string[]): Promise<void> =>
  expect(cellsOf(page).locator(".cell-source")).toHaveText(sources.map((source) => new RegExp(source)))

export async function runCommand(page: Page, title: string): Promise<void> {
  await page.keyboard.press("ControlOrMeta+k")
  await page.getByRole("combobox", { name: "Find a command" }).fill(title)
  await page.keyboard.press("Enter")
}
