import AxeBuilder from "@axe-core/playwright"
import { expect, type Locator, type Page } from "@playwright/test"
import { readFileSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { allowDownload, MODEL_TIMEOUT, test, untilIdle } from "./support/model.ts"
import { openCells, outputAt, replaceSource, runAll, runCommand } from "./support/notebook.ts"
import { installScriptedModel } from "./support/scripted-model.ts"
import { expectPhase, upload } from "./support/storage.ts"

const PEAR = `let lm = await model.user\`A \${input("fruit", "pear")} 🍐\`.assistant\`Ripe? \${select(["Yes", "No"], { name: "ripe" })}\`
lm = await lm.add\`. \${lm.get("ripe") === "Yes" ? "Eat" : "Wait"} \${gen({ name: "when", stop: "." })}\`
lm`

const AGE = `await lm.user\`How old?\`.assistant\`\${json(z.object({ age: z.number() }), { name: "tree" })}\``

async function runScripted(page: Page, ...cells: string[]): Promise<Locator> {
  await installScriptedModel(page.context())
  await openCells(page, ...cells)
  await runAll(page)
  await allowDownload(page)
  await expect(page.locator("[data-testid=cell-output][data-status=done]")).toHaveCount(cells.length)
  // No file was downloaded, which the page takes for a full disk.
  await page.getByRole("button", { name: "Dismiss" }).click()
  return outputAt(page, 0)
}

const button = (within: Locator, name: string) => within.getByRole("button", { name, exact: true })
const tokenOf = (within: Locator, text: string) =>
  within.locator(".token[data-origin=generated]", { hasText: new RegExp(`^${text}$`) })
const replyIn = (within: Locator) => within.locator("[data-role=assistant] .transcript-text")

async function chooseView(output: Locator, name: string): Promise<void> {
  await button(output, "View").click()
  await output.getByRole("menuitemcheckbox", { name }).click()
}

async function save(page: Page, start: () => Promise<void>, path: string): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), start()])
  await download.saveAs(path)
  return path
}

test("a token is inspected and explained, by mouse and by keyboard", async ({ page, context }) => {
  const output = await runScripted(page, PEAR, AGE)
  await expect(replyIn(output)).toHaveText("Ripe? Yes. Eat soon")

  await tokenOf(output, "Yes").hover()
  await expect(output.locator(".inspector-card")).toContainText("Maybe60.0%masked")

  await output.locator(".transcript-body").press("ArrowDown")
  const panel = output.getByRole("group", { name: "Token inspector" })
  const rows = panel.getByRole("table").locator("tbody > tr:first-child")
  await expect(rows.nth(1)).toHaveText("␣Yes (chosen)30.0%75.0%")
  await expect(rows.nth(2)).toHaveText("␣No10.0%25.0%Branch")
  await expect(panel).toContainText(/Bytes, in hex20 59 65 73Captureripe.*Healed\./)
  await expect(panel.getByRole("status")).toHaveText(
    "␣Maybe leaves the grammar at character 2.Expected ␣Yes or ␣No, by select ripe.",
  )

  await page.keyboard.press("End")
  await expect(panel).toContainText(/Stop text\..*gen when ended at the stop “\.”/)
  await page.keyboard.press("Enter")
  await expect(panel).toBeFocused()
  await page.keyboard.press("Escape")
  await expect(panel).toBeHidden()
  await expect(output.locator(".transcript-body")).toBeFocused()

  const second = outputAt(page, 1)
  await expect(second.getByRole("list", { name: "Legend" })).toContainText("1 overruled")
  await expect(replyIn(second)).toHaveText('{"age": 7}')
  await second.locator(".transcript-body").press("]")
  await expect(second).toContainText("Only 5.0% of the model's probability survived")
  await expect(second.getByRole("status")).toContainText("by json tree at #/properties/age")

  await chooseView(output, "Colour by probability")
  await expect(tokenOf(output, "Yes")).toHaveCSS("--heat", "0.70")

  await context.grantPermissions(["clipboard-read", "clipboard-write"])
  await chooseView(output, "Raw prompt")
  await button(output, "Copy text").click()
  await expect(page.getByText("Copied the raw prompt.")).toBeVisible()
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    "<|im_start|>user\nA pear 🍐<|im_end|>\n<|im_start|>assistant\nRipe? Yes. Eat soon",
  )
})

test("an answer is explained, its options are scored whole, and one that is no candidate is branched to", async ({
  page,
}) => {
  const options = '["Yes indeed", "No", "Quinquennially"]'
  const output = await runScripted(page, `await model.add("A pear. Ripe? ", select(${options}, { name: "ripe" }))`)
  await page.setViewportSize({ width: 360, height: 800 })
  await tokenOf(output, "Yes").click()
  const section = output.getByRole("region", { name: "Options" })
  await expect(output).toContainText("Fragment. The choice turned on “␣Yes”, which is not all of “Yes indeed”.")
  await expect(section.getByRole("status")).toContainText("As a whole, No is the likeliest.")
  const lines = (element: Element) => element.getClientRects().length
  expect(await section.getByText("Quinquennially").evaluate(lines)).toBe(1)

  await button(output, "Why this answer?").click()
  const why = output.getByRole("region", { name: "Why this answer?" })
  await expect(why.getByRole("status")).toHaveText("2 parts")
  await expect(why.locator("mark[data-effect=for]", { hasText: "Ripe?" })).toHaveCSS("--heat", "1.00")
  expect((await new AxeBuilder({ page }).include(".inspector").analyze()).violations).toEqual([])

  await button(output, "Details").click()
  await button(output, "Score ripe").click()
  await expect(output.getByRole("table", { name: "Captures" })).toContainText("<0.01%")

  await button(section, "Branch to the option Quinquennially").click()
  await button(output.getByRole("group", { name: "Branch with Quinquennially" }), "Keep").click()
  await expect(output).toContainText("Kept: Yes indeed → Quinquennially")
})

test("a branch follows the program, keeps its inputs, and can be kept for the cells below", async ({ page }) => {
  const output = await runScripted(page, PEAR, `lm.get("ripe") + " " + lm.get("when")`)
  await output.getByLabel("fruit").fill("plum")
  await tokenOf(output, "Yes").click()
  await button(output, "Branch with No").click()
  const branch = output.getByRole("group", { name: "Branch with No" })
  await expect(branch).toContainText(/A pear 🍐.*Ripe\? No\. Wait soon/)
  await expect(output.locator("[data-marked][data-origin=generated]")).toHaveText(["Yes", "No"])

  await expect(button(branch, "Keep")).toBeEnabled()
  await tokenOf(branch, "soon").click()
  await button(branch, "Branch with now").click()
  await button(output.getByRole("group", { name: "Branch with now" }), "Keep").click()
  await expect(replyIn(output)).toHaveText("Ripe? No. Wait now")

  await button(output, "Changes").click()
  await expect(output.locator("del")).toHaveText(["Yes", "Eat soon"])
  await expect(output.locator("ins")).toHaveText(["No", "Wait now"])

  await page.getByRole("button", { name: "Run cell" }).last().click()
  await expect(outputAt(page, 1).locator(".output-value")).toHaveText("No now")

  await replaceSource(page, 0, "1")
  await tokenOf(output, "No").click()
  await button(output, "Branch with Yes").click()
  await expect(page.getByText("The cell has changed since this run.")).toBeVisible()
})

test("a kept branch outlasts a reload and Run all, and the cells below go on from it", async ({ page }) => {
  const output = await runScripted(
    page,
    PEAR,
    'await lm.user`And?`.assistant`Ripe? ${select(["Yes", "No"])}`',
    'lm.get("ripe")',
  )
  await tokenOf(output, "Yes").click()
  await button(output, "Branch with No").click()
  await button(output.getByRole("group", { name: "Branch with No" }), "Keep").click()
  await runCommand(page, "Run stale")
  await expect(outputAt(page, 2).locator(".output-value")).toHaveText("No")
  await expectPhase(page, "saved")
  await page.reload()

  const below = outputAt(page, 1)
  await tokenOf(below, "Yes").click()
  await button(below, "Branch with No").click()
  await allowDownload(page)
  await expect(replyIn(below.getByRole("group", { name: "Branch with No" })).last()).toContainText("Ripe? No")
  await page.getByRole("button", { name: "Dismiss" }).click()
  await expect(output).toContainText("Kept: Yes → No. It holds")

  for (const answer of ["No", "Yes"]) {
    await runAll(page)
    await untilIdle(page)
    await expect(outputAt(page, 2).locator(".output-value")).toHaveText(answer)
    if (answer === "No") await button(output, "Drop the kept choice").click()
  }
})

test("runs are sampled, counted, ranked and exported, and axe finds nothing serious", async ({ page }, testInfo) => {
  const markup = `<img src=x onerror=alert(1)></style><script>alert(2)</script>`
  const output = await runScripted(
    page,
    PEAR,
    `console.warn(${JSON.stringify(markup)})
const told = await model.block({ label: "Aside", silent: true }, (lm) => lm.user(${JSON.stringify(markup)}))
await told.assistant\`Ripe?\`.rank([" No", " Yes"])`,
  )
  await expect(outputAt(page, 1).getByRole("table").locator("tbody tr")).toHaveText(["␣Yes75.0%-1.20", "␣No25.0%-2.30"])

  await button(output, "Details").click()
  await expect(output.getByRole("group", { name: "Details" })).toContainText(
    /Generated tokens2 and 1 removed.*Forward passes3/,
  )
  await expect(output.getByRole("table", { name: "Captures" }).locator("tbody tr")).toHaveText([
    "ripeYescomplete130.0%",
    "whensoonstop180.0%",
  ])
  const trace = await save(page, () => button(output, "Trace as JSON").click(), testInfo.outputPath("run.json"))
  expect(JSON.parse(readFileSync(trace, "utf8"))).toMatchObject({ format: "espalier-trace", version: 1 })
  await button(output, "Changes").click()
  await upload(page, () => button(output, "Compare with a trace…").click(), trace)
  await expect(output).toContainText("The output is the same.")
  await output.getByLabel("fruit").fill("plum")
  await button(output, "Run with this").click()
  await expect(output).toContainText("Since run.json")
  await expect(output.locator("ins").first()).toHaveText("plum")

  await button(output, "Run N times").click()
  await output.getByLabel("Runs").fill("8")
  await output.getByLabel("Temperature").fill("5")
  await button(output, "Sample").click()
  await button(output, "Details").click()
  await button(output, "Run N times").click()
  await expect(output).toContainText("8 runs,")
  const counts = await output.getByRole("list", { name: "Answers" }).locator("strong").allTextContents()
  expect(counts.reduce((sum, count) => sum + parseInt(count), 0)).toBe(8)

  await tokenOf(output, "Yes").click()
  await expect(output).toContainText("leaves the grammar")
  await button(outputAt(page, 1), "Details").click()
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme })
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().include(".output").analyze()
    expect(violations.filter(({ impact }) => impact === "serious" || impact === "critical")).toEqual([])
  }
  await page.setViewportSize({ width: 360, height: 700 })
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360)

  const html = await save(page, () => runCommand(page, "HTML page"), testInfo.outputPath("run.html"))
  const requests: string[] = []
  page.on("request", (request) => requests.push(request.url()))
  await page.goto(pathToFileURL(html).href)
  await expect(tokenOf(page.locator("main"), "Yes")).toHaveAttribute("title", "30.0%")
  await expect(tokenOf(page.locator("main"), "Yes")).toHaveCSS("border-bottom-style", "solid")
  await page.locator("summary", { hasText: "Aside" }).click()
  await expect(page.locator(".transcript-block .transcript-text")).toHaveText(markup, { useInnerText: true })
  await expect(page.locator("script, img, form")).toHaveCount(0)
  expect(requests).toEqual([pathToFileURL(html).href])
})

test("a long transcript follows its end, and has elements only for the tokens near the window", async ({ page }) => {
  await page.setViewportSize({ width: 1280, height: 1100 })
  const output = await runScripted(
    page,
    "await model.user('Go on and on.\\n'.repeat(500)).assistant`${gen({ maxTokens: 100 })}`",
  )
  await expect(output.locator(".transcript-cut")).toBeInViewport()
  await expect.poll(() => output.locator(".token").count()).toBeLessThan(2500)
  await output.locator(".transcript-body").press("Home")
  await expect(output.locator("[data-selected]")).toHaveText("G")
  await expect(output.locator("[data-selected]")).toBeInViewport()
})

test("on the real model, a token is inspected, explained and branched from", async ({ page, realModel }) => {
  await openCells(
    page,
    `const lm = await model.system\`Be brief.\`.user\`What is the capital of France?\`
  .assistant\`The capital of France is \${select(["Rome", "London"], { name: "city" })}\`
lm.get("city")`,
  )
  await runAll(page)
  await allowDownload(page)
  const output = outputAt(page, 0)
  await expect(output.locator(".output-value")).toHaveText(/Rome|London/, { timeout: MODEL_TIMEOUT })
  expect(realModel.requests).not.toHaveLength(0)
  const other = (await output.locator(".output-value").textContent()) === "Rome" ? "London" : "Rome"

  await output.locator(".token[data-overruled]").click()
  await expect(output.getByRole("status")).toHaveText(
    "␣Paris leaves the grammar at character 2.Expected ␣Rome or ␣London, by select city.",
  )
  await output
    .getByRole("button", { name: new RegExp(`^Branch with ${other[0]}`) })
    .first()
    .click()
  await expect(output.getByRole("group", { name: /^Branch with/ }).locator(".output-value")).toHaveText(other, {
    timeout: MODEL_TIMEOUT,
  })
})
