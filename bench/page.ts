// What the built app weighs, and what many cells cost it. Run `npm run build` first. See docs/benchmarks.md.
import type { Page } from "@playwright/test"
import { cellAt, editCell, linkTo } from "../e2e/support/notebook.ts"
import { recordedTourLink } from "../e2e/support/recorded-tour.ts"
import { launchChromium } from "../e2e/support/browser.ts"
import { startStaticHost, weightOf } from "../e2e/support/static-host.ts"

const ROUNDS = 3
const TYPED = " // the quick brown fox jumps over the lazy dog"

const host = await startStaticHost()
const browser = await launchChromium()

console.table({
  "A link, until readable": await weigh(notebookOf(3), "[data-cell]"),
  "A link with a recording, until its tokens show": await weigh(await recordedTourLink(), ".token"),
  "The tour, with its recording and fonts": await weigh("./", ".token"),
})

const [few, many] = [await timeCells(10), await timeCells(200)]
console.table({
  "To open (ms)": compare(few.open, many.open),
  "For a keystroke (ms)": compare(few.key, many.key),
})

const [short, long] = [await timeChain(50), await timeChain(500)]
console.table({
  "To run all (ms)": compare(short.fresh, long.fresh, [50, 500]),
  "To run all again (ms)": compare(short.again, long.again, [50, 500]),
})

await browser.close()
await host.close()

/** Everything that a fresh profile has fetched by the time the page has gone quiet. */
async function weigh(address: string, readable: string): Promise<{ "kB gzipped": number }> {
  const page = await freshPage()
  host.served.length = 0
  await page.goto(new URL(address, host.url).href)
  await page.locator(readable).first().waitFor()
  await page.waitForLoadState("networkidle")
  await page.close()
  return { "kB gzipped": Math.round(weightOf(host.served) / 100) / 10 }
}

/** The best of a few rounds, in processor time on the page's thread: script, layout and paint. */
async function timeCells(count: number): Promise<{ open: number; key: number }> {
  const best = { open: Infinity, key: Infinity }
  for (let round = 0; round < ROUNDS; round++) {
    const page = await freshPage()
    await page.goto(`${host.url}icon.svg`)
    const busyMs = await clockOf(page)
    await page.goto(new URL(notebookOf(count), host.url).href)
    await cellAt(page, count - 1).waitFor()
    best.open = Math.min(best.open, await busyMs())

    await editCell(page, count - 1)
    await page.keyboard.press("ControlOrMeta+End")
    // Once to warm up.
    await page.keyboard.type(TYPED, { delay: 60 })
    const before = await busyMs()
    await page.keyboard.type(TYPED, { delay: 60 })
    best.key = Math.min(best.key, ((await busyMs()) - before) / TYPED.length)
    await page.close()
  }
  return best
}

/** The best of a few rounds, from the click on Run all until the page is idle, with the sandbox already started. */
async function timeChain(count: number): Promise<{ fresh: number; again: number }> {
  const cells = Array.from({ length: count }, (_, at) => `// %%\nconst v${at} = ${at && `v${at - 1} + 1`}\nv${at}`)
  const best = { fresh: Infinity, again: Infinity }
  for (let round = 0; round < ROUNDS; round++) {
    const page = await freshPage()
    await page.goto(new URL(linkTo(cells.join("\n")), host.url).href)
    await timeClick(page, ".cell-run")
    best.fresh = Math.min(best.fresh, await timeClick(page, ".header-run"))
    best.again = Math.min(best.again, await timeClick(page, ".header-run"))
    await cellAt(page, count - 1)
      .locator(".output-value", { hasText: String(count - 1) })
      .waitFor()
    await page.close()
  }
  return best
}

async function timeClick(page: Page, selector: string): Promise<number> {
  await page.locator(selector).first().waitFor()
  return page.evaluate(async (selector) => {
    const control = document.querySelector(".header-run")!
    const started = performance.now()
    document.querySelector<HTMLElement>(selector)!.click()
    await new Promise<void>((resolve) => {
      const observer = new MutationObserver(() => control.textContent === "Run all" && resolve())
      observer.observe(control, { subtree: true, childList: true, characterData: true })
    })
    return performance.now() - started
  }, selector)
}

async function clockOf(page: Page): Promise<() => Promise<number>> {
  const session = await page.context().newCDPSession(page)
  await session.send("Performance.enable", { timeDomain: "threadTicks" })
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics")
    return 1000 * metrics.find(({ name }) => name === "TaskDuration")!.value
  }
}

function notebookOf(count: number): string {
  const cellFor = (index: number): string =>
    index % 4 === 0
      ? `// %% [markdown]\n// ## Part ${index}\n// Some **words** about \`lm${index + 1}\`.`
      : `// %%\nconst lm${index} = await model\n  .user\`Question ${index}\`\n  .assistant(gen({ stop: "." }))\nlm${index}`
  return linkTo(Array.from({ length: count }, (_, index) => cellFor(index)).join("\n\n"))
}

function freshPage(): Promise<Page> {
  return browser.newPage({ serviceWorkers: "block" })
}

function compare(few: number, many: number, sizes = [10, 200]): Record<string, string> {
  return {
    [`${sizes[0]} cells`]: few.toFixed(1),
    [`${sizes[1]} cells`]: many.toFixed(1),
    ratio: (many / few).toFixed(2),
  }
}
