import { expect, test } from "@playwright/test"
import { cellAt, editCell, openCells, outputAt, runAll } from "./support/notebook.ts"

const SUMS = 'gbnf(`\nroot ::= term ("+" term)*\nterm ::= [0-9]+ | "(" root ")"\n`)'

test("a grammar is tried without a model, and a refused one is underlined where it was written", async ({ page }) => {
  await openCells(page, SUMS, "const name = lark(String.raw`\nstart: NAME\nNAME: /\\w+(?<!_)/\n`)\nname")
  await runAll(page)
  const trial = outputAt(page, 0).getByRole("region", { name: "Try the grammar" })
  const [field, verdict, samples] = [
    trial.getByLabel("Try a text"),
    trial.getByRole("status"),
    trial.getByRole("listitem"),
  ]

  await expect(verdict).toContainText("It can start with ( or 0-9")
  await field.pressSequentially("1+(2")
  await expect(verdict).toContainText("It fits so far")
  await field.pressSequentially("x")
  await expect(verdict).toContainText("Stops fitting at character 5")
  await expect(verdict).toContainText("the rule term")
  await samples.last().getByRole("button").click()
  await expect(verdict).toContainText("It fits.")
  const first = await samples.allTextContents()
  await trial.getByRole("button", { name: "Others" }).click()
  await expect(samples).not.toHaveText(first)

  await expect(outputAt(page, 1)).toContainText("Line 3, column 11 of the grammar: A lookbehind")
  await editCell(page, 1)
  await expect(cellAt(page, 1).locator(".squiggly-error")).toHaveCount(1)
  await page.keyboard.type(" ")
  await expect(cellAt(page, 1).locator(".squiggly-error")).toHaveCount(0)

  await page.reload()
  await expect(samples).toHaveText(first)
})
