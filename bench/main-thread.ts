// How long tasks hold a page's main thread, from Chromium's own trace.
import type { Browser, Page } from "@playwright/test"

const LONGEST_TASK_MS = 100

interface ChromeTraceEvent {
  name: string
  pid: number
  tid: number
  /** In microseconds: by the clock, and of the thread's own processor time. */
  dur?: number
  tdur?: number
  args: { name?: string }
}

/** Processor time is given beside the clock's, since on a busy machine a task also waits for a core. */
export async function tasksDuring(browser: Browser, page: Page, work: () => Promise<void>): Promise<object> {
  const traceEvents = await traceOf(browser, page, work)
  const threadOf = ({ pid, tid }: ChromeTraceEvent): string => `${pid} ${tid}`
  const mainThreads = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(threadOf))
  const tasks = traceEvents.filter((event) => event.name === "RunTask" && mainThreads.has(threadOf(event)))
  if (tasks.length === 0) throw new Error("Chromium's trace holds no task of the main thread.")
  const longest = (key: "dur" | "tdur"): number =>
    Math.round(tasks.reduce((most, task) => Math.max(most, task[key] ?? 0), 0) / 1000)
  return {
    tasks: tasks.length,
    "longest, processor ms": longest("tdur"),
    "longest, clock ms": longest("dur"),
    [`over ${LONGEST_TASK_MS} processor ms`]: tasks.filter(({ tdur = 0 }) => tdur > LONGEST_TASK_MS * 1000).length,
  }
}

/** Throws unless the trace reaches to the end of the work, where the longest tasks may be. */
async function traceOf(browser: Browser, page: Page, work: () => Promise<void>): Promise<ChromeTraceEvent[]> {
  const session = await browser.newBrowserCDPSession()
  const batches: ChromeTraceEvent[][] = []
  session.on("Tracing.dataCollected", ({ value }) => batches.push(value as unknown as ChromeTraceEvent[]))
  const complete = new Promise<{ dataLossOccurred: boolean }>((resolve) =>
    session.once("Tracing.tracingComplete", resolve),
  )
  const includedCategories = ["disabled-by-default-devtools.timeline", "blink.user_timing", "__metadata"]
  await session.send("Tracing.start", {
    traceConfig: { includedCategories, excludedCategories: ["*"], traceBufferSizeInKb: 400_000 },
  })
  await work()
  await page.waitForTimeout(1000)
  await page.evaluate(() => void performance.mark("finished"))
  await session.send("Tracing.end")
  const { dataLossOccurred } = await complete
  await session.detach()
  const events = batches.flat()
  if (dataLossOccurred || !events.some(({ name }) => name === "finished"))
    throw new Error("Chromium's trace was cut short.")
  return events
}
