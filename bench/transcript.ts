// How long the page's main thread is held while 20,000 tokens stream through the built app. Run `npm run build` first.
import type { Browser, Page } from "@playwright/test"
import { statSync } from "node:fs"
import { installScriptedModel } from "../e2e/support/scripted-model.ts"
import { linkTo } from "../e2e/support/notebook.ts"
import { launchChromium } from "../e2e/support/browser.ts"
import { startStaticHost } from "../e2e/support/static-host.ts"
import { tasksDuring } from "./main-thread.ts"

const TOKENS = 20_000
const APPENDS = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [40, 1]

const host = await startStaticHost()
const browser = await launchChromium()
try {
  for (const appends of APPENDS) await measure(browser, appends)
} finally {
  await browser.close()
  await host.close()
}

async function measure(browser: Browser, appends: number): Promise<void> {
  const context = await browser.newContext({ serviceWorkers: "block" })
  context.setDefaultTimeout(900_000)
  await installScriptedModel(context)
  const page = await context.newPage()
  const source = `let lm = await model.user\`Go on.\`.assistant\`\`
for (let count = 0; count < ${appends}; count++) lm = await lm.add(gen({ maxTokens: ${TOKENS / appends} }))
lm`
  await page.goto(new URL(linkTo(source), host.url).href)
  // The editor loads once, in a task of about 100 ms, whatever the transcript.
  await page.locator("[data-cell] .code").click()
  await page.getByRole("code").waitFor()
  await page.waitForLoadState("networkidle")
  await page.getByRole("button", { name: "Run all" }).click()

  console.log(`\n${TOKENS.toLocaleString("en")} tokens, ${TOKENS / appends} an append`)
  const phases = {
    stream: async () => {
      await page.getByRole("button", { name: "Download", exact: true }).click()
      await page.locator("[data-testid=cell-output][data-status=done]").waitFor()
    },
    scroll: () => scrollThrough(page),
    recolour: async () => {
      await page.locator(".output-tools button").first().click()
      await page.locator("[role=menuitemcheckbox]").nth(1).click()
    },
    inspect: async () => {
      await page.locator(".transcript-body").press("End")
      await page.locator(".inspector").waitFor()
      for (let step = 0; step < 20; step++) await page.keyboard.press("ArrowLeft")
    },
    // A notebook from a link is saved from its first edit on.
    save: async () => {
      await page.getByLabel("Notebook title").fill("Long")
      await page.waitForURL(/#notebook=/)
      await page.getByText("Saved", { exact: true }).waitFor({ state: "attached" })
    },
  }
  const rows: Record<string, object> = {}
  for (const [name, phase] of Object.entries(phases)) rows[name] = await tasksDuring(browser, page, phase)
  console.table(rows)

  await page.getByRole("button", { name: "Details" }).click()
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Trace as JSON").click()])
  console.log(`The trace takes ${Math.round(statSync(await download.path()).size / TOKENS)} bytes a generated token.`)
  await context.close()
}

/** Up and down again, a screen every frame. */
function scrollThrough(page: Page): Promise<void> {
  return page.locator(".transcript-body").evaluate(async (body) => {
    for (const direction of [-1, 1]) {
      for (let moved = 0; moved < body.scrollHeight; moved += body.clientHeight) {
        body.scrollBy(0, direction * body.clientHeight)
        await new Promise(requestAnimationFrame)
      }
    }
  })
}
