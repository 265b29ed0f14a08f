// The matcher beside llguidance and XGrammar, in one run. docs/benchmarks.md says what is measured.
import { parseArgs } from "node:util"
import { createTokenizer } from "../../engine/index.ts"
import { type RealTokenizerName, tokenizerFiles } from "../../engine/models/testing/real-tokenizers.ts"
import { countPasses, STEP_GRAMMARS, timeSteps } from "./decoding.ts"
import type { Engine } from "./engine.ts"
import { espalier } from "./espalier.ts"
import { loadLlguidance } from "./llguidance.ts"
import { mean, measure, quantile, type Timing } from "./measure.ts"
import { peakMemory } from "./memory.ts"
import { type Case, jsonCases, textCases } from "./workloads.ts"
import { loadXGrammar } from "./xgrammar.ts"

const PARTS = ["json", "text", "xgrammar", "step", "memory"]
const USAGE = `npm run bench -- [SCHEMAS.jsonl] [--limit N] [--only ${PARTS.join(",")}] [--vocabulary llama3|qwen3|gemma3] [--tries N] [--slowest N]`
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
    help: { type: "boolean" },
  },
})
const parts = options.only.split(",")
if (options.help || !parts.every((part) => PARTS.includes(part)) || !(Number(options.limit) > 0)) {
  console.log(USAGE)
  process.exit(options.help ? 0 : 2)
}

const tries = Number(options.tries)
const schemas = jsonCases(positionals[0]).slice(0, Number(options.limit))
const files = tokenizerFiles(options.vocabulary as RealTokenizerName)
const llguidance = loadLlguidance()
const [tokenizer, readingMs] = await timed(() => createTokenizer(...files))
const [ours, oursMs] = await timed(() => espalier(tokenizer))
const [peer, peerMs] = await timed(() => llguidance(tokenizer))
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
  await measure([ours, peer], [...jsonCases(undefined), ...Object.values(textCases(tokenizer, -round))], tokenizer)
}

if (parts.includes("json")) {
  const cases = positionals[0] ? schemas : rounds.flatMap(() => schemas)
  const timings = await measure([ours, peer], cases, tokenizer, tries)
  const compare = (name: string, figure: (timings: Timing[]) => number, target?: number): void =>
    row(name, figure(timings[0]), figure(timings[1]), target)
  console.log(
    `JSON: ${stepsOf(timings[0]).length} masks, on the ${timings[0].length} of ${cases.length} schemas that both pass`,
  )
  compare("  mask and commit, mean", (all) => mean(stepsOf(all)), 0.5)
  compare("  mask and commit, p99", (all) => quantile(stepsOf(all), 0.99), 1)
  compare("  compile and first mask, mean", (all) => mean(firstsOf(all)), 1)
  compare("  compile and first mask, median", (all) => quantile(firstsOf(all), 0.5), 1)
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

async function beside(other: Engine, name: string, cases: Case[]): Promise<void> {
  const [a, b] = await measure([ours, other], cases, tokenizer)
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
  const before = performance.now()
  return [await task(), performance.now() - before]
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
