import AxeBuilder from "@axe-core/playwright"
import { devices, expect, test } from "@playwright/test"
import { cellAt, editCell, openCells, outputAt, runCommand } from "./support/notebook.ts"
import { chooseFromMenu } from "./support/storage.ts"

async function seriousViolations(page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().exclude("iframe").analyze()
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map(({ target, failureSummary }) => `${id}: ${target.join(" ")}: ${failureSummary}`),
    )
}

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds no serious violation in the ${colorScheme} theme`, async ({ page }) => {
    await page.emulateMedia({ colorScheme })
    await page.goto("./")
    await expect(page.locator(".token").first()).toBeVisible()
    expect(await seriousViolations(page)).toEqual([])

    await editCell(page, 1)
    expect(await seriousViolations(page)).toEqual([])

    for (const title of ["Keyboard shortcuts", "Examples", "Settings"]) {
      await runCommand(page, title)
      await expect(page.getByRole("dialog", { name: title })).toBeVisible()
      expect(await seriousViolations(page)).toEqual([])
      await page.keyboard.press("Escape")
    }
    await page.keyboard.press("ControlOrMeta+k")
    await expect(page.getByRole("listbox", { name: "Commands" })).toBeVisible()
    expect(await seriousViolations(page)).toEqual([])
  })
}

test("the theme follows the system until one is chosen, and the choice is kept", async ({ page }) => {
  const [light, dark] = ["rgb(250, 248, 243)", "rgb(23, 25, 22)"]
  const html = page.locator("html")
  await openCells(page, "1")
  await expect(html).toHaveCSS("background-color", light)
  await page.emulateMedia({ colorScheme: "dark" })
  await expect(html).toHaveCSS("background-color", dark)

  await runCommand(page, "light and dark")
  await expect(html).toHaveCSS("background-color", light)
  await page.reload()
  await expect(html).toHaveCSS("background-color", light)
})

test("a phone reads, edits and runs with no sideways scrolling", async ({ browser }) => {
  const context = await browser.newContext({ ...devices["Pixel 7"], viewport: { width: 360, height: 700 } })
  const page = await context.newPage()
  const width = () => page.evaluate(() => document.documentElement.scrollWidth)
  await page.goto("./")
  await expect(page.locator(".token").first()).toBeVisible()
  expect(await width()).toBe(360)
  expect((await page.getByRole("button", { name: "View" }).first().boundingBox())!.height).toBeGreaterThanOrEqual(44)
  const boxes = page.locator(".transcript-body")
  expect(await boxes.evaluateAll((all) => all.filter((box) => box.scrollHeight > box.clientHeight).length)).toBe(0)

  await openCells(page, `const text = "${"wide".repeat(60)}"\ntext.length`)
  await cellAt(page, 0).locator(".code").tap()
  await page.keyboard.press("ControlOrMeta+End")
  await page.keyboard.type(" + 1")
  await page.getByRole("button", { name: "Run cell" }).tap()
  await expect(outputAt(page, 0)).toHaveText("241")
  expect(await width()).toBe(360)
  await expect(page.getByRole("button", { name: "Run all" })).toBeInViewport({ ratio: 1 })

  await chooseFromMenu(page, "Embed in a page")
  for (const part of ["Show", "HTML"])
    await expect(page.getByRole("dialog").getByLabel(part)).toBeInViewport({ ratio: 1 })
  await context.close()
})
