// What an evaluation costs beside its model's work: tokens read, time and memory by the row, and the page's tasks.
// npm run bench:evaluation -- tokens scale page    (with no names: all three; the page needs a build)
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { gzipSync } from "node:zlib"
import { diskEvaluations } from "../cli/eval/store.ts"
import { launchChromium } from "../e2e/support/browser.ts"
import { allowDownload } from "../e2e/support/model.ts"
import { linkTo, runAll } from "../e2e/support/notebook.ts"
import { installScriptedModel } from "../e2e/support/scripted-model.ts"
import { startStaticHost, weightOf } from "../e2e/support/static-host.ts"
import { localRunner } from "../engine/decode/local-runner.ts"
import { evaluate, select, start, type Backend, type State } from "../engine/index.ts"
import { realTokenizer } from "../engine/models/testing/real-tokenizers.ts"
import { parseNotebook } from "../engine/notebook/format.ts"
import { seededRandom } from "../engine/program/seeds.ts"
import { toyTokenizer } from "../engine/testing/scripted.ts"
import { runNotebook } from "../engine/workspace/run-notebook.ts"
import { tasksDuring } from "./main-thread.ts"

const WORDS = "the a pear wall wire grows flat against warm tied branch light prune summer never always slowly".split(
  " ",
)
const LABELS = ["good", "bad"]

const rowsSource = (count: number): string =>
  `Array.from({ length: ${count} }, (_, n) => ({ text: \`Review \${n} of a pear tree, grown flat against a wall.\`, label: ["good", "bad"][n % 2] }))`

/** Against the least that any cache could read: each distinct start of a context, once. */
async function tokens(): Promise<void> {
  const tokenizer = realTokenizer("qwen3")
  const scores = new Float32Array(tokenizer.size)
  const random = seededRandom(1)
  const words = (count: number): string =>
    Array.from({ length: count }, () => WORDS[Math.floor(random() * WORDS.length)]).join(" ")
  const rows = Array.from({ length: 200 }, () => ({ text: words(30) }))
  const asking = (instructions: string) => (lm: State, row: { text: string }) =>
    lm
      .system(instructions)
      .user(row.text)
      .assistant(select(LABELS, { name: "label" }))
  const variants = { short: asking(words(20)), long: asking(words(500)) }
  const judging = asking(words(50))

  const table: Record<string, object> = {}
  for (const hasJudge of [false, true]) {
    const starts = new Map<string, number>()
    let [cached, read]: [readonly number[], number] = [[], 0]
    // It keeps one context only, as the GPU does.
    const logits: Backend["logits"] = (context) => {
      const parting = context.findIndex((id, at) => id !== cached[at])
      read += parting < 0 ? 0 : context.length - parting
      cached = [...context]
      context.reduce(
        (before, id) => starts.get(`${before} ${id}`) ?? starts.set(`${before} ${id}`, starts.size + 1).size,
        0,
      )
      return Promise.resolve(scores)
    }
    const model = start({ tokenizer, contextLength: 8192, logits })
    const judge = async (): Promise<boolean> => (await judging(model, { text: words(30) })).has("label")
    await evaluate(model, { rows, variants, score: hasJudge ? judge : () => true })
    table[hasJudge ? "with a judge" : "two variants"] = {
      read,
      needed: starts.size,
      ratio: (read / starts.size).toFixed(3),
    }
  }
  console.table(table)
}

/** As `espalier eval` runs, with its answers written to disk. Memory is what is held at the last row. */
async function scale(): Promise<void> {
  const tokenizer = toyTokenizer(LABELS)
  const scores = new Float32Array(tokenizer.size)
  const runner = localRunner({ tokenizer, contextLength: 8192, logits: () => Promise.resolve(scores) })
  const folder = (process.env.XDG_CACHE_HOME = mkdtempSync(join(tmpdir(), "espalier-")))

  async function measure(count: number): Promise<{ ms: number; bytes: number }> {
    const notebook = parseNotebook(`const rows = ${rowsSource(count)}
      await evaluate(model, {
        rows,
        variants: { ask: (lm, row) => lm.user(row.text).assistant(select(["good", "bad"], { name: "label" })) },
        expected: (row) => ({ label: row.label }),
      })`)
    const model = { name: "toy", fingerprint: String(count), runner: () => runner }
    const [before, started] = [memoryInUse(), process.cpuUsage()]
    let bytes = 0
    await runNotebook(notebook, {
      loadModel: () => Promise.resolve(model),
      evaluations: diskEvaluations({ path: "bench.ts", notebook, model: model.fingerprint }),
      onOutput(output) {
        if (output.type === "evaluation" && output.grid.columns[0].outcomes.at(-1)) bytes = memoryInUse() - before
      },
    })
    const { user, system } = process.cpuUsage(started)
    return { ms: Math.round((user + system) / 1000), bytes }
  }

  await measure(500)
  const [few, many] = [await measure(1000), await measure(10_000)]
  rmSync(folder, { recursive: true })
  const growth = { times: (many.ms / few.ms).toFixed(1), "bytes a row": Math.round((many.bytes - few.bytes) / 9000) }
  console.table({ "1,000 rows": few, "10,000 rows": many, growth })
}

function memoryInUse(): number {
  gc!()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

async function page(): Promise<void> {
  const [host, browser] = [await startStaticHost(), await launchChromium()]
  try {
    const context = await browser.newContext({ serviceWorkers: "block" })
    const tab = await context.newPage()
    tab.setDefaultTimeout(280_000)
    const example = (ending: string): string => readFileSync(`public/examples/evaluation.${ending}`, "utf8")
    await tab.goto(
      new URL(`${linkTo(example("ts"))}&run1=${gzipSync(example("run.json")).toString("base64url")}`, host.url).href,
    )
    await tab.getByRole("grid").waitFor()
    console.log(`A link to the example, until its grid is readable: ${Math.round(weightOf(host.served) / 1000)} kB`)

    await installScriptedModel(context)
    await tab.goto("about:blank")
    const source = `await evaluate(model, {
      rows: ${rowsSource(10_000)},
      variants: { right: (lm, row) => lm.set("label", row.label), lazy: (lm) => lm.set("label", "good") },
      expected: (row) => ({ label: row.label }),
    })`
    await tab.goto(new URL(linkTo(source), host.url).href)
    const phases = {
      async "fill and save"() {
        await runAll(tab)
        await allowDownload(tab)
        await tab.locator(".evaluation-verdicts").waitFor()
        await tab.getByText("Saved", { exact: true }).waitFor()
      },
      scroll: () =>
        tab.locator(".evaluation-rows").evaluate(async (box) => {
          for (let step = 0; step <= 100; step++) {
            box.scrollTop = (step / 100) * box.scrollHeight
            await new Promise(requestAnimationFrame)
          }
        }),
      async "filter and search"() {
        await tab.getByRole("button", { name: "Wrong 5,000" }).click()
        await tab.getByRole("searchbox").pressSequentially("review 99")
      },
    }
    const table: Record<string, object> = {}
    for (const [name, phase] of Object.entries(phases)) table[name] = await tasksDuring(browser, tab, phase)
    console.table(table)
  } finally {
    await browser.close()
    await host.close()
  }
}

for (const [name, part] of Object.entries({ tokens, scale, page })) {
  if (process.argv.length === 2 || process.argv.includes(name)) await part()
}
