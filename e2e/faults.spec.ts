// Each fault must end with a plain message, no lost work, and a next run that succeeds.
// Those of models are in webgpu/faults.spec.ts, and a full or blocked disk is in keeping.spec.ts.
import { expect, type Page, test } from "@playwright/test"
import { attach, heapsOf } from "./support/devtools.ts"
import { allowDownload, untilIdle } from "./support/model.ts"
import { cellAt, expectSources, openCells, outputAt, runAll } from "./support/notebook.ts"
import { installScriptedModel } from "./support/scripted-model.ts"
import { findChromium } from "./support/browser.ts"
import { expectPhase, retitle, titleOf } from "./support/storage.ts"

// A heap that a cell can fill in a moment.
test.use({ launchOptions: { executablePath: findChromium(), args: ["--js-flags=--max-old-space-size=300"] } })

const errorAt = (page: Page, index: number) => outputAt(page, index).getByRole("alert")
const valueAt = (page: Page, index: number) => outputAt(page, index).locator(".output-value")
const runCell = (page: Page, index: number) => cellAt(page, index).getByRole("button", { name: "Run cell" }).click()

let uncaught: string[]
test.beforeEach(({ page }) => {
  uncaught = []
  page.on("pageerror", (error) => uncaught.push(error.message))
})
test.afterEach(() => expect(uncaught).toEqual([]))

const PROGRAM = [
  "const lm = await model.user`Go on.`.assistant`Ripe? ${select(['Yes', 'No'])}${gen({ maxTokens: 6 })}`",
  `const forks = await Promise.all([lm.add(regex(/( [a-z]+){3}\\./)), lm.block({ name: "b" }, (lm) => lm.add(gen({ maxTokens: 9 })))])
const [best] = await lm.rank([" pear", " wall"])`,
  "[...forks.map((fork) => fork.text), best.option].join('|')",
]

/** Runs `PROGRAM` once, undisturbed, and gives its result. */
async function runProgram(page: Page): Promise<string> {
  await installScriptedModel(page.context())
  await openCells(page, ...PROGRAM)
  await retitle(page, "Precious")
  await runAll(page)
  await allowDownload(page)
  await expect(valueAt(page, 2)).toContainText("Ripe? Yes")
  await untilIdle(page)
  return (await valueAt(page, 2).textContent())!
}

/** Runs a cell, or all, once for each entry, and presses Stop after that many milliseconds, if any. It gives how each run ended. */
function runRepeatedly(page: Page, cell: number | "all", stops: (number | null)[]) {
  return page.evaluate(
    async ({ cell, stops }) => {
      const control = document.querySelector<HTMLElement>(".header-run")!
      const until = (label: string) =>
        new Promise<void>((resolve) => {
          const check = () => control.textContent === label && (observer.disconnect(), resolve())
          const observer = new MutationObserver(check)
          observer.observe(control, { subtree: true, childList: true, characterData: true })
          check()
        })
      const textsOf = (selector: string) => Array.from(document.querySelectorAll(selector), (each) => each.textContent)
      const ends = []
      for (const stopAfter of stops) {
        const started = performance.now()
        const button = cell === "all" ? control : document.querySelectorAll<HTMLElement>(".cell-run")[cell]
        button.click()
        await until("Stop")
        const timer = stopAfter === null ? undefined : setTimeout(() => control.click(), stopAfter)
        await until("Run all")
        clearTimeout(timer)
        const statuses = Array.from(
          document.querySelectorAll<HTMLElement>("[data-cell]"),
          (cell) => cell.dataset.status,
        )
        const [errors, values] = [textsOf("[data-cell] [role=alert]"), textsOf(".output-value")]
        ends.push({ statuses: statuses.join(), errors, values, ms: performance.now() - started })
      }
      return ends
    },
    { cell, stops },
  )
}

test("Stop at 200 random moments changes no later result", { tag: "@slow" }, async ({ page }) => {
  test.setTimeout(600_000)
  const result = await runProgram(page)
  let seed = 1
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647
  const stoppedIn = new Set<number>()

  for (let stops = 0; stops < 200;) {
    const [whole] = await runRepeatedly(page, "all", [null])
    expect(whole).toMatchObject({ statuses: "done,done,done", errors: [], values: [result] })
    const moments = Array.from({ length: 10 }, () => random() * whole.ms)
    for (const { statuses, errors, values } of await runRepeatedly(page, "all", moments)) {
      expect({ statuses, errors }).toEqual({ statuses: expect.not.stringMatching(/failed|running|queued/), errors: [] })
      expect([[], [result]]).toContainEqual(values)
      // A Stop that came too late does not count.
      if (statuses !== "done,done,done") stops++
      stoppedIn.add(statuses.split(",").indexOf("stopped"))
    }
  }
  expect([...stoppedIn]).toEqual(expect.arrayContaining([0, 1]))

  expect(await runRepeatedly(page, "all", [null])).toMatchObject([{ statuses: "done,done,done" }])
  await expectPhase(page, "saved")
  await page.reload()
  await expect(valueAt(page, 2)).toHaveText(result)
})

test(
  "memory is level after 500 runs, in the page, the sandbox and the model worker",
  { tag: "@slow" },
  async ({ page, browser }) => {
    test.setTimeout(600_000)
    await runProgram(page)
    const rerun = (times: number) => runRepeatedly(page, 0, Array(times).fill(null))
    await rerun(100)
    await expectPhase(page, "saved")
    const before = await heapsOf(browser)
    const ends = await rerun(400)
    await expectPhase(page, "saved")
    const after = await heapsOf(browser)

    expect(new Set(ends.map(({ statuses }) => statuses))).toEqual(new Set(["done,stale,stale"]))
    expect(after.size).toBe(3)
    for (const [target, bytes] of after) {
      // The matcher's tables fill and empty again, by about 3 MB.
      expect(bytes - before.get(target)!, target).toBeLessThan(target.includes("model-worker") ? 3_500_000 : 1_000_000)
    }
  },
)

test("a cell that wrecks its sandbox fails plainly, and the cells around it go on", async ({ page }) => {
  test.setTimeout(600_000)
  const onPost = (body: string) =>
    `const post = MessagePort.prototype.postMessage\nMessagePort.prototype.postMessage = function () { ${body} }`
  const log = `{"type":"event","event":{"type":"output","output":{"type":"log","level":"log","text":"x"}}}`
  const faults: [source: string, message: RegExp][] = [
    ["const deeper = (): number => deeper() + 1\ndeeper()", /call stack/],
    ["close()", /cannot close/],
    ["throw new Proxy({}, { getPrototypeOf() { throw 1 } })", /broke the sandbox/],
    ["JSON.stringify = null", /broke the sandbox/],
    [onPost("post.call(this, new ArrayBuffer(8))"), /not text/],
    [onPost(`post.call(this, "{")`), /cell was ended/],
    [onPost(`while (true) post.call(this, '${log}')`), /too much output/],
    [onPost(`while (true) post.call(this, '{"type":"cancel","callId":1}')`), /too many messages/],
    ["while (true) model.set('n', 1)", /20,000 states/],
  ]
  await openCells(page, "const kept = model.set('n', 42)", "kept.get('n')", ...faults.map(([source]) => source))
  await retitle(page, "Precious")
  await runCell(page, 0)
  for (const [index, [source, message]] of faults.entries()) {
    await test.step(source, async () => {
      await runCell(page, index + 2)
      await expect(errorAt(page, index + 2)).toContainText(message, { timeout: 120_000 })
      await untilIdle(page)
      const ends = await runRepeatedly(page, 1, [null])
      expect(ends).toMatchObject([{ statuses: expect.stringMatching(/^done,done,/), values: ["42"] }])
    })
  }
  await expectPhase(page, "saved")
  await page.reload()
  await expect(titleOf(page)).toHaveValue("Precious")
  await expect(page.locator("[data-cell] [role=alert]")).toHaveCount(faults.length)
})

test("a cell that exhausts memory takes only the sandbox's process with it", async ({ page, browser }) => {
  await openCells(page, "const a = 42", "const hoard = []\nwhile (true) hoard.push(new Array(1e6).fill(0.5))", "a")
  // Playwright gives a page up when any of its frames crashes.
  const [{ send }] = await attach(browser, ["page"])
  const evaluate = async (expression: string) => (await send("Runtime.evaluate", { expression })).result.value
  const textOf = (selector: string) => () => evaluate(`document.querySelector("${selector}")?.textContent ?? ""`)

  await evaluate(`document.querySelector(".header-run").click()`)
  await expect.poll(textOf("[data-cell] [role=alert]"), { timeout: 120_000 }).toContain("run out of memory")
  await evaluate(`document.querySelectorAll(".cell-run")[2].click()`)
  await expect.poll(textOf(".output-value")).toBe("42")
})

test("a write that breaks off leaves the last save whole, and saving resumes", async ({ page, context }) => {
  await page.addInitScript(() => {
    const put = Reflect.get(IDBObjectStore.prototype, "put")
    IDBObjectStore.prototype.put = function (value, key) {
      const request = put.call(this, value, key)
      // A second record under one key fails later, and takes the transaction with it.
      if ((key as string).startsWith(sessionStorage.failing ?? "none")) this.add(value, key)
      return request
    }
  })
  const failWrites = (prefix: string) => page.evaluate((prefix) => (sessionStorage.failing = prefix), prefix)
  await openCells(page, "6 * 7")
  await retitle(page, "First")

  await failWrites("notebook:")
  await titleOf(page).fill("Second")
  await expect(page.locator("#root").getByRole("alert")).toContainText("Your changes are not being saved.")
  const other = await context.newPage()
  await other.goto(page.url())
  await expect(titleOf(other)).toHaveValue("First")
  await other.close()

  await failWrites("outputs:")
  await runAll(page)
  await expect(page.locator("#root").getByRole("alert")).toContainText(
    "The notebook is saved, but its outputs are not.",
  )
  await failWrites("none")
  await page.getByRole("button", { name: "Try again" }).click()
  await expectPhase(page, "saved")
  await page.reload()
  await expect(titleOf(page)).toHaveValue("Second")
  await expect(valueAt(page, 0)).toHaveText("42")
})

test("when the site's storage is cleared under an open notebook, the next edit saves it again", async ({
  page,
  context,
}) => {
  await openCells(page, "6 * 7")
  await retitle(page, "First")
  await runAll(page)
  await expect(valueAt(page, 0)).toHaveText("42")
  await expectPhase(page, "saved")

  const devtools = await context.newCDPSession(page)
  await devtools.send("Storage.clearDataForOrigin", { origin: new URL(page.url()).origin, storageTypes: "all" })
  await retitle(page, "Second")
  await page.reload()
  await expect(titleOf(page)).toHaveValue("Second")
  await expectSources(page, ["6 . 7"])
})
