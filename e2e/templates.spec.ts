import { expect, test } from "@playwright/test"
import { cellAt, editCell, openCells, outputAt, replaceSource, runAll } from "./support/notebook.ts"

test("a Handlebars cell completes commands and variables, and underlines errors as they are typed", async ({
  page,
}) => {
  await openCells(page, 'const harbour = "Oban"', "// %% [handlebars] lm\n{{harbour}}")
  const cell = cellAt(page, 1)
  const suggestions = page.locator(".suggest-widget .monaco-list-row")

  await editCell(page, 1)
  await page.keyboard.press("ControlOrMeta+End")
  await page.keyboard.type(" {{harb")
  await expect(suggestions).toContainText(["harbour"])
  await page.keyboard.press("Tab")
  await page.keyboard.type("}} {{#gene")
  await expect(suggestions).toContainText(["geneach"])
  await page.keyboard.press("Tab")
  await page.keyboard.type(" 'boats'}}")
  await expect(cell.locator(".squiggly-error")).toHaveCount(1)
  await page.keyboard.insertText("{{tide}}{{/geneach}}")
  await expect(cell.locator(".squiggly-warning")).toHaveCount(1)
  await expect(cell.locator(".squiggly-error")).toHaveCount(0)

  await replaceSource(page, 1, "{{harbour}}\n  {{tide}}")
  await runAll(page)
  await expect(outputAt(page, 1)).toContainText('The input "tide" is required.Line 2')
  await expect(cell.getByLabel("tide")).toBeVisible()
})
