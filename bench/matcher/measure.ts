import type { Tokenizer } from "../../engine/models/tokenizer.ts"
import { now } from "./clock.ts"
import type { Compiled, Engine, MatchTask } from "./engine.ts"
import type { Workload } from "./workloads.ts"

/** In microseconds. */
export interface Timing {
  id?: string
  /** From the grammar's source to its first mask. */
  first: number
  /** Each mask, the first among them, and the commit of the token after it. */
  steps: number[]
}

/** Times one case, given its texts as tokens. Undefined if the grammar or one of the texts is refused. */
export type Timer = (task: MatchTask, texts: number[][]) => Promise<Timing | undefined>

/**
 * Each engine's timings, on the cases that all of them pass. Engines take turns, so that a busy machine slows all.
 * With more `tries`, each step counts at its fastest: that leaves out other processes, but garbage collection too.
 */
export async function measure(
  engines: (Engine | Timer)[],
  cases: Workload[],
  tokenizer: Tokenizer,
  tries = 1,
): Promise<Timing[][]> {
  const timings: Timing[][] = engines.map(() => [])
  for (const { id, task, texts } of cases) {
    const tokens = texts.map((text) => tokenizer.encode(text))
    const results: (Timing | undefined)[] = []
    for (let attempt = 0; attempt < tries; attempt++) {
      for (const [index, engine] of engines.entries()) {
        const timing = await (typeof engine === "function" ? engine(task, tokens) : run(engine, task, tokens))
        results[index] = fastest(timing, results[index])
      }
    }
    if (results.every(Boolean)) results.forEach((result, index) => timings[index].push({ ...result!, id }))
  }
  return timings
}

async function run(engine: Engine, task: MatchTask, texts: number[][]): Promise<Timing | undefined> {
  const compile = engine.prepare(task)
  const timing: Timing = { first: 0, steps: [] }
  let compiled: Compiled | undefined
  try {
    const started = now()
    compiled = await compile()
    for (const tokens of texts) {
      const cursor = await compiled.start()
      for (const token of tokens) {
        const before = now()
        const pending = cursor.mask()
        const mask = pending instanceof Promise ? await pending : pending
        timing.first ||= now() - started
        if ((mask[token >>> 5] & (1 << token)) === 0 || !cursor.consume(token)) return undefined
        timing.steps.push(now() - before)
      }
    }
    return timing
  } catch {
    return undefined
  } finally {
    compiled?.free()
  }
}

function fastest(timing: Timing | undefined, earlier: Timing | undefined): Timing | undefined {
  if (!timing || !earlier) return timing
  const steps = timing.steps.map((step, index) => Math.min(step, earlier.steps[index]))
  return { first: Math.min(timing.first, earlier.first), steps }
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]
}
