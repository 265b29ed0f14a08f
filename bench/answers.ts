// How often a small model labels rightly: `npm run bench:answers -- FOLDER [--model NAME] [--rows N] [--threads N]`.
// Each CSV file in FOLDER is a task, with the columns text and label. Its first 32 rows are the examples, and the rows
// after those are the test. A file NAME.txt beside NAME.csv holds the task's instructions. The model may be a GGUF file.
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { loadCpuModel } from "../cli/models/cpu.ts"
import { loadGguf } from "../cli/models/gguf/index.ts"
import { readCsv } from "../engine/files/csv.ts"
import { classifier, select, start, type Backend, type State } from "../engine/index.ts"
import { wilson } from "../engine/math.ts"

type LabelledText = { text: string; label: string }
type LabellingTask = { instructions: string; labels: string[]; examples: LabelledText[] }
/** Fits to a task, and gives a function from a text to its label. */
type ClassifierMethod = (model: State, task: LabellingTask) => Promise<(text: string) => Promise<string>>

const EXAMPLES = 32
const KNOWN_INSTRUCTIONS: Record<string, string> = {
  sst2: "Classify the sentiment of the review.",
  trec: "Classify the question by the type of its answer.",
}

const instruct = (model: State, { instructions, labels }: LabellingTask): PromiseLike<State> =>
  model.system(`${instructions} Answer with one of: ${labels.join(", ")}.`)

const METHODS: Record<string, ClassifierMethod> = {
  async select(model, task) {
    const told = await instruct(model, task)
    return async (text) => (await told.user(text).assistant(select(task.labels, { name: "label" }))).get("label")
  },

  /** Twelve examples, balanced by label, as turns. Each label loses its mean log probability over the other twenty. */
  async twelve(model, task) {
    const { labels, examples } = task
    const placeOf = (row: LabelledText): number => examples.filter(({ label }) => label === row.label).indexOf(row)
    const shown = new Set(examples.toSorted((a, b) => placeOf(a) - placeOf(b)).slice(0, 12))
    let taught = await instruct(model, task)
    for (const row of examples) if (shown.has(row)) taught = await taught.user(row.text).assistant(row.label)
    async function scoresOf(text: string): Promise<number[]> {
      const ranked = await taught.user(text).assistant().rank(labels)
      return labels.map((label) => ranked.find(({ option }) => option === label)!.logProb)
    }
    const others: number[][] = []
    for (const row of examples) if (!shown.has(row)) others.push(await scoresOf(row.text))
    const means = labels.map((_, label) => others.reduce((sum, scores) => sum + scores[label], 0) / others.length)
    return async (text) => {
      const scores = (await scoresOf(text)).map((score, label) => score - means[label])
      return labels[scores.indexOf(Math.max(...scores))]
    }
  },

  "no-examples": (model, task) => METHODS.classifier(model, { ...task, examples: [] }),

  async classifier(model, task) {
    const classify = await classifier(model, task)
    console.log(`  ${classify.summary}`)
    return async (text) => (await classify(text)).get("label")
  },
}

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "HuggingFaceTB/SmolLM2-360M-Instruct" },
    rows: { type: "string", default: "100" },
    threads: { type: "string" },
    methods: { type: "string", default: Object.keys(METHODS).join() },
  },
})
const [folder] = positionals
if (!folder) throw new Error("Name a folder of CSV files with the columns text and label.")

const load = values.model.endsWith(".gguf") ? loadGguf : loadCpuModel
const loaded = await load(values.model, { threads: values.threads ? Number(values.threads) : undefined })
let tokens = 0
const backend: Backend = {
  tokenizer: loaded.tokenizer,
  contextLength: loaded.contextLength,
  logits: (ids, options) => loaded.logits(ids, { ...options, onRead: (read) => (tokens += read) }),
}

/** Gives the tokens that the model read for `work`, and its processor time in milliseconds. */
async function measure<Result>(work: () => Promise<Result>): Promise<{ result: Result; tokens: number; ms: number }> {
  const [before, usage] = [tokens, process.cpuUsage()]
  const result = await work()
  const { user, system } = process.cpuUsage(usage)
  return { result, tokens: tokens - before, ms: (user + system) / 1000 }
}

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`
const accuracies = new Map(values.methods.split(",").map((method) => [method, [] as number[]]))
for (const file of readdirSync(folder).filter((name) => name.endsWith(".csv"))) {
  const name = file.replace(/\.csv$/, "")
  const rows = readCsv(file, readFileSync(join(folder, file), "utf8")).rows as LabelledText[]
  const beside = join(folder, `${name}.txt`)
  const instructions = existsSync(beside)
    ? readFileSync(beside, "utf8").trim()
    : (KNOWN_INSTRUCTIONS[name] ?? "Classify the text.")
  const task = {
    instructions,
    labels: [...new Set(rows.map(({ label }) => label))].sort(),
    examples: rows.slice(0, EXAMPLES),
  }
  const test = rows.slice(EXAMPLES, EXAMPLES + Number(values.rows))
  console.log(`${name}: ${task.labels.length} labels, ${test.length} rows`)

  for (const [method, all] of accuracies) {
    const fitted = await measure(() => METHODS[method](start(backend), task))
    let right = 0
    const run = await measure(async () => {
      for (const { text, label } of test) right += Number((await fitted.result(text)) === label)
    })
    all.push(right / test.length)
    const interval = wilson(right, test.length).map(percent).join(" to ")
    const row = `${(run.tokens / test.length).toFixed(1)} tokens and ${(run.ms / test.length).toFixed(0)} ms a row`
    console.log(`  ${method}: ${percent(right / test.length)} (${interval}); ${row}; ${fitted.tokens} tokens to fit`)
  }
}
for (const [method, all] of accuracies) {
  console.log(`Mean of ${method}: ${percent(all.reduce((sum, share) => sum + share, 0) / all.length)}`)
}
// The CPU back end's threads would keep the process alive.
process.exit()
