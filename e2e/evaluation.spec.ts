import { AxeBuilder } from "@axe-core/playwright"
import { expect, test, type Page } from "@playwright/test"
import { readFileSync } from "node:fs"
import { allowDownload } from "./support/model.ts"
import { openCells, runAll } from "./support/notebook.ts"
import { installScriptedModel } from "./support/scripted-model.ts"

test.beforeEach(({ context }) => installScriptedModel(context))

// The scripted model answers "Ripe?" with Yes before No, so a variant is right by what it offers.
const SOURCE = `const strict = input("strict", false)
await evaluate(model, {
  rows: Array.from({ length: 40 }, (_, n) => ({ fruit: "pear <b>" + n, label: n % 2 ? "No" : "Yes" })),
  variants: {
    naive: (lm, row) => lm.add\`\${row.fruit} Ripe? \${select(strict && row.label === "No" ? ["No", "Nay"] : ["Yes", "No"], { name: "label" })}\`,
    told: (lm, row) => (row.fruit.endsWith(">7") ? lm.missing() : lm.set("label", row.label)),
  },
  expected: (row) => ({ label: row.label }),
})`

const reportOf = (page: Page) => page.getByRole("group", { name: "Evaluation" })
const answersOf = (page: Page) => reportOf(page).getByRole("gridcell", { name: /^(Right|Wrong|Error)/ })

async function evaluate(page: Page, source = SOURCE): Promise<void> {
  await openCells(page, source)
  await runAll(page)
  await allowDownload(page)
}

test("the report leads from a verdict to a wrong row's tokens, and says what an edit changed", async ({ page }) => {
  await evaluate(page)
  const report = reportOf(page)
  await expect(report).toContainText("told is better than naive by 48 ± 16 points.")
  await expect(report).toContainText('40 of 40 answers are the same label, "Yes".')
  expect((await new AxeBuilder({ page }).include(".evaluation").analyze()).violations).toEqual([])

  await report.getByRole("button", { name: "Errors 1" }).dblclick({ delay: 50 })
  await expect(answersOf(page)).toHaveText(["✗ Yes", "! TypeError: lm.missing is not a function"])
  await report.getByRole("button", { name: "naive: Yes for No, 20 rows" }).click()
  await report.getByRole("searchbox").fill("<B>3")
  await expect(answersOf(page)).toHaveCount(12)

  await answersOf(page).first().dblclick({ delay: 50 })
  const row = report.getByRole("group", { name: "Row 4" })
  await row.locator('.token[data-origin="generated"]').click()
  await row
    .getByRole("button", { name: /Branch.*No/ })
    .first()
    .click()
  await expect(row.getByRole("group", { name: /Branch with/ })).toContainText("Scores 1")

  await page.getByRole("checkbox", { name: "strict" }).check()
  await runAll(page)
  await report.getByRole("button", { name: "20 rows became right" }).click()
  await expect(report.getByRole("grid")).toHaveAttribute("aria-rowcount", "21")
  await expect(report).toContainText("20 answers were reused.")

  await report.getByRole("grid").press("Enter")
  await page.keyboard.press("End")
  await expect(report.getByRole("group", { name: "Row 40" }).locator(".transcript")).toContainText("pear <b>39")

  const saved = page.waitForEvent("download")
  await report.getByRole("button", { name: "Report" }).click()
  await page.getByRole("menuitem", { name: "HTML page" }).click()
  expect(readFileSync(await (await saved).path(), "utf8")).toMatch(/20 rows became right.*pear &lt;b>39/s)
})

test("finished rows open at once and outlast a reload, and a link carries the grid", async ({ page, browser }) => {
  await evaluate(
    page,
    SOURCE.replace(
      "expected:",
      `score: (_, row) => row.fruit.endsWith(">30") && !globalThis.asked ? ((globalThis.asked = true), ask("Go on?").then(Boolean)) : true,\nexpected:`,
    ),
  )
  await expect(reportOf(page)).toContainText("30 of 80")
  await expect(page.getByLabel("Go on?")).toBeVisible()
  await answersOf(page).nth(1).click()
  await expect(page.getByRole("group", { name: "Row 2" }).locator(".transcript")).toContainText("pear <b>1")
  await expect(page.getByText("Saved", { exact: true })).toBeVisible()
  await page.reload()
  await expect(reportOf(page)).toContainText("30 of 80")
  await page.getByLabel("Go on?").fill("yes")
  await page.keyboard.press("Enter")
  await page.getByRole("button", { name: "Download", exact: true }).click()
  await expect(reportOf(page)).toContainText("31 answers were reused.")

  await page.getByRole("button", { name: "Share" }).click()
  await page.getByRole("checkbox", { name: /Include the recorded run/ }).check()
  const link = page.getByRole("textbox", { name: "Link" })
  await expect(link).toHaveValue(/&run\d=/)
  const reader = await browser.newPage()
  await reader.goto(await link.inputValue())
  await expect(reportOf(reader)).toContainText("40 rows cannot tell naive and told apart.")
  await answersOf(reader).first().click()
  await expect(reader.getByRole("group", { name: "Row 1" })).toContainText("pear <b>0")
  await expect(reader.locator("iframe")).toHaveCount(0)
  await reader.close()
})

test("a second model is downloaded only with consent, and never from an address", async ({ page, baseURL }) => {
  await openCells(
    page,
    SOURCE.replace("(model,", `({ other: await loadModel("scripted/model-2") },`),
    `await loadModel("${baseURL}weights")`,
  )
  await runAll(page)
  await expect(page.getByRole("dialog")).toContainText("Download model-2?")
  await page.getByRole("button", { name: "Not now" }).click()
  await expect(reportOf(page)).toHaveCount(0)
  await runAll(page)
  await allowDownload(page)
  await expect(reportOf(page)).toContainText("40 rows on other")
  await expect(page.getByText("cannot be loaded here")).toBeVisible()
})
