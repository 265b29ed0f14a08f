// The matcher beside llguidance and XGrammar, in one run. docs/benchmarks.md says what is measured.
import { parseArgs } from "node:util"
import { createTokenizer } from "../../engine/index.ts"
import { type RealTokenizerName, tokenizerFiles } from "../../engine/models/testing/real-tokenizers.ts"
import { now, countProcessorTime } from "./clock.ts"
import { COUNTED, timeAnswer } from "./counts.ts"
import { countPasses, STEP_GRAMMARS, timeSteps } from "./decoding.ts"
import type { Engine } from "./engine.ts"
import { espalier } from "./espalier.ts"
import { grammarFiles } from "./grammar-files.ts"
import { loadLlguidance } from "./llguidance.ts"
import { mean, measure, quantile, type Timer, type Timing } from "./measure.ts"
import { peakMemory } from "./memory.ts"
import { startNative } from "./native.ts"
import { type Workload, jsonCases, textCases, wideObject } from "./workloads.ts"
import { loadXGrammar } from "./xgrammar.ts"

const PARTS = ["json", "order", "text", "counts", "xgrammar", "step", "memory"]
const USAGE = `npm run bench -- [SCHEMAS.jsonl] [options]
  --limit N           only the first N schemas
  --only PARTS        some of ${PARTS.join()}
  --vocabulary NAME   llama3 (the default), qwen3 or gemma3
  --native PYTHON     adds native llguidance, through an interpreter that has its package
  --grammars FOLDER   with --native: times only its .gbnf and .lark files
  --slowest N         lists the schemas that took longest
  --processor-time    for a busy machine: measures processor time
  --tries N           for tuning: takes each step at its fastest of N cold runs`
/** Our own few grammars are run this many times, each with cold caches. */
const ROUNDS = 10
/** XGrammar can take many seconds over one schema, so it gets only the first few. */
const XGRAMMAR_SCHEMAS = 10

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    limit: { type: "string", default: "Infinity" },
    only: { type: "string", default: PARTS.join() },
    vocabulary: { type: "string", default: "llama3" },
    tries: { type: "string", default: "1" },
    slowest: { type: "string", default: "0" },
    native: { type: "string" },
    grammars: { type: "string" },
    "processor-time": { type: "boolean", default: false },
    help: { type: "boolean" },
  },
})
const parts = options.grammars ? [] : options.only.split(",")
if (options.help || !parts.every((part) => PARTS.includes(part)) || !(Number(options.limit) > 0)) {
  console.log(USAGE)
  process.exit(options.help ? 0 : 2)
}

const processorTime = options["processor-time"]
if (processorTime) countProcessorTime()
const tries = Number(options.tries)
const schemas = jsonCases(positionals[0]).slice(0, Number(options.limit))
const files = tokenizerFiles(options.vocabulary as RealTokenizerName)
const llguidance = loadLlguidance()
const [tokenizer, readingMs] = await timed(() => createTokenizer(...files))
const [ours, oursMs] = await timed(() => espalier(tokenizer))
const [peer, peerMs] = await timed(() => llguidance(tokenizer))
const unordered = espalier(tokenizer, "any")
const rounds = Array.from({ length: ROUNDS }, (_, seed) => textCases(tokenizer, seed))
const TEXT_WORK = {
  select: "Select of 1,000",
  substring: "Substring of 10 kB",
  date: "Date regex",
  stop: "Text until a stop",
}
const textWork = Object.entries(TEXT_WORK) as [keyof typeof TEXT_WORK, string][]

console.log(
  `Node ${process.versions.node}, ${options.vocabulary} (${tokenizer.size} tokens). Times in µs unless marked.`,
)
heading("", "Espalier", "llguidance", "ratio", "target")
row("Vocabulary set-up, ms", oursMs, peerMs, 0.25)
row("  with reading tokenizer.json, ms", oursMs + readingMs, peerMs)

// Lets each engine's code be compiled, on other grammars than those that are timed where there are others.
for (let round = 1; round <= 3; round++) {
  await measure(
    [ours, unordered, peer],
    [...jsonCases(undefined), ...Object.values(textCases(tokenizer, -round))],
    tokenizer,
  )
}

if (parts.includes("json")) {
  const cases = positionals[0] ? schemas : rounds.flatMap(() => schemas)
  const timings = await measure([ours, peer], cases, tokenizer, tries)
  compareJson(timings, cases.length, [0.5, 1, 1, 1])
  const total = ({ steps }: Timing): number => mean(steps) * steps.length
  for (const timing of timings[0].toSorted((a, b) => total(b) - total(a)).slice(0, Number(options.slowest))) {
    row(`  ${timing.id}`, total(timing), total(timings[1][timings[0].indexOf(timing)]))
  }
}

if (parts.includes("text")) {
  for (const [work, name] of textWork) {
    const [a, b] = await measure(
      [ours, peer],
      rounds.map((round) => round[work]),
      tokenizer,
      tries,
    )
    row(`${name}, mean`, mean(stepsOf(a)), mean(stepsOf(b)), work === "stop" ? 0.05 : 0.5)
    row("  compile and first mask", mean(firstsOf(a)), mean(firstsOf(b)))
  }
}

if (parts.includes("counts")) {
  heading("Counted repeats, mean", "counted", "no counts", "ratio", "target")
  for (const [name, pair] of Object.entries(COUNTED)) {
    const times = rounds.map(({ substring: { task } }) => {
      const text = pair.text(task.kind === "substring" ? task.text.split(" ") : [])
      return [pair.counted, pair.free].map((grammar) => timeAnswer(grammar, text, tokenizer))
    })
    const median = (side: number): number =>
      quantile(
        times.map((pair) => pair[side]),
        0.5,
      )
    row(`  ${name}`, median(0), median(1), 10)
  }
}

if (parts.includes("order")) {
  const [any, ordered] = await measure([unordered, ours], schemas, tokenizer, tries)
  heading("Key order", "any", "schema", "ratio", "target")
  compareJson([any, ordered], schemas.length, [1.3])
  heading("Any key order, mean", "2,000 keys", "200 keys", "ratio")
  const wide = async (keys: number): Promise<number> =>
    mean(stepsOf((await measure([unordered], [wideObject(keys)], tokenizer, Math.max(tries, 3)))[0]))
  row("  shuffled keys", await wide(2000), await wide(200))
}

if (options.native) {
  const native = startNative({ python: options.native, tokenizer, tokenizerJson: files[0], processorTime })
  heading("", "Espalier", "native", "ratio", "target")
  if (options.grammars) await compareFiles(options.grammars, native.time)
  else compareJson(await measure([ours, native.time], schemas, tokenizer, tries), schemas.length, [0.6])
  native.stop()
}

if (parts.includes("xgrammar")) {
  const xgrammar = await loadXGrammar()
  const [third, thirdMs] = await timed(() => xgrammar(tokenizer))
  heading("", "Espalier", "XGrammar", "ratio")
  row("Vocabulary set-up, ms", oursMs, thirdMs)
  await beside(third, "JSON", schemas.slice(0, XGRAMMAR_SCHEMAS))
  for (const [work, name] of textWork) await beside(third, name, [rounds[0][work]])
}

if (parts.includes("step")) {
  heading("The whole step, median", "Espalier", "softmax", "ratio", "target")
  const prose = rounds[0].substring.texts.join(" ")
  for (const [name, grammar] of Object.entries(STEP_GRAMMARS)) {
    const { step, plain, growth } = await timeSteps(grammar, tokenizer, prose)
    row(`  ${name}`, step, plain, 0.4)
    console.log(`    at token 4,000: ${growth.toFixed(2)}× that at token 400`)
  }
  const { tokens, passes } = await countPasses(tokenizer)
  console.log(`Fast-forward: a JSON record of ${tokens} tokens takes ${passes} forward passes.`)
}

if (parts.includes("memory")) {
  const megabytes = await peakMemory(createTokenizer(...files), schemas)
  console.log(`\nMatcher memory, with its caches never emptied: at most ${megabytes.toFixed(0)} MB (target 100).`)
}

function compareJson([a, b]: Timing[][], schemas: number, targets: number[] = []): void {
  const figures: Record<string, (timings: Timing[]) => number> = {
    "mask and commit, mean": (timings) => mean(stepsOf(timings)),
    "mask and commit, p99": (timings) => quantile(stepsOf(timings), 0.99),
    "compile and first mask, mean": (timings) => mean(firstsOf(timings)),
    "compile and first mask, median": (timings) => quantile(firstsOf(timings), 0.5),
  }
  console.log(`JSON: ${stepsOf(a).length} masks, on the ${a.length} of ${schemas} schemas that both pass`)
  Object.entries(figures).forEach(([name, figure], index) => row(`  ${name}`, figure(a), figure(b), targets[index]))
}

/** Each file is compiled afresh, with cold caches, for each of the rounds. */
async function compareFiles(folder: string, native: Timer): Promise<void> {
  const cases: Workload[] = []
  for (const { texts, ...file } of grammarFiles(folder, { count: 40, length: 150 })) {
    // llguidance's greedy lexer refuses some texts, and it takes no ignored text at the start.
    const taken: string[] = []
    for (const text of texts) if (text && (await native(file.task, [tokenizer.encode(text)]))) taken.push(text)
    if (taken.length > 0) cases.push({ ...file, texts: taken })
    else console.log(`${file.id}: llguidance refuses it`)
  }
  // Lets our code be compiled: whole texts for the steps, and their starts for the reading of grammars.
  await measure([ours], cases, tokenizer, 2)
  await measure(
    [ours],
    cases.map((each) => ({ ...each, texts: [each.texts[0].slice(0, 1)] })),
    tokenizer,
    30,
  )
  for (const each of cases) {
    const [a, b] = await measure(
      [ours, native],
      Array.from({ length: 3 }, () => each),
      tokenizer,
      tries,
    )
    row(`${each.id}, ${a[0].steps.length} steps, mean`, mean(stepsOf(a)), mean(stepsOf(b)), 1)
    row("  p99", quantile(stepsOf(a), 0.99), quantile(stepsOf(b), 0.99), 1)
    row("  compile and first mask", quantile(firstsOf(a), 0.5), quantile(firstsOf(b), 0.5), 1)
  }
}

async function beside(other: Engine, name: string, cases: Workload[]): Promise<void> {
  const [a, b] = await measure([ours, other], cases, tokenizer, tries)
  row(`${name}, mean${cases.length > 1 ? ` (${a.length} of ${cases.length})` : ""}`, mean(stepsOf(a)), mean(stepsOf(b)))
  row("  compile and first mask", mean(firstsOf(a)), mean(firstsOf(b)))
}

function stepsOf(timings: Timing[]): number[] {
  return timings.flatMap((timing) => timing.steps)
}

function firstsOf(timings: Timing[]): number[] {
  return timings.map((timing) => timing.first)
}

async function timed<Result>(task: () => Result): Promise<[Awaited<Result>, number]> {
  const before = now()
  return [await task(), (now() - before) / 1000]
}

function heading(...cells: string[]): void {
  console.log(`\n${line(cells)}`)
}

function row(name: string, value: number, other: number, target?: number): void {
  const figures = [value, other].map((figure) => figure.toFixed(figure < 100 ? 1 : 0))
  const verdict = target === undefined ? "" : `${target}× ${value / other <= target ? "met" : "MISSED"}`
  console.log(line([name, ...figures, `${(value / other).toFixed(3)}×`, verdict]))
}

function line([name, ...cells]: string[]): string {
  return (name.padEnd(36) + cells.map((cell) => cell.padStart(13)).join("")).trimEnd()
}
