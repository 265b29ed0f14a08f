// No test of ours has run on the user's GPU. So each load asks the model one question in several ways, and keeps the
// fastest strategy under which the answers agree.
import { refuseOverflow, type BuildInUse } from "./overflow.ts"
import type { Strategy } from "./reader.ts"
import type { Route } from "./route.ts"

export interface Verdict {
  strategy: Strategy
  /** For each strategy tried, fastest first: how far its scores were off, as a share of their spread. */
  differences: number[]
  /** For the user, where the strategy is not the fastest. */
  warning?: string
}

/** Long enough to cross pages of the cache. */
export const PROBE_TEXT =
  "A pear tree trained flat against a south wall takes little room, ripens its fruit early, and is easy to prune. " +
  "Each summer the gardener ties in the new shoots and cuts back the"

/** The difference that rounding may explain. The merge kernel's race gives SmolLM2-135M 0.37. */
export const TOLERANCE = 0.1
/** How many of the probe's last tokens are fed onto the cache. */
const TAIL = 6
/** A page of the cache holds this many tokens, so a rollback of as many frees one. */
const PAGE_TOKENS = 16

const STRATEGIES: Strategy[] = [
  { batches: true, rollback: true },
  { batches: false, rollback: true },
  { batches: false, rollback: false },
]

const DIFFERS = "On this GPU the model's scores changed when a text was read in parts"
const UNREPAIRED = "This model's library has an attention kernel that could not be made safe for reading in parts"

interface CheckedBuild extends BuildInUse {
  /** A race can hide during one check, so a merge kernel that is not known to be safe is never used. */
  isMergeSafe: boolean
}

export async function checkSplitRead(route: Route, probe: number[], build: CheckedBuild): Promise<Verdict> {
  const { isMergeSafe } = build
  await route.reset()
  const whole = refuseOverflow(await route.feed(probe), build).slice()
  const strategies = STRATEGIES.filter(({ batches }) => isMergeSafe || !batches)
  const differences: number[] = []
  for (const strategy of strategies) {
    differences.push(await largestDifference(whole, readInParts(route, probe, strategy)))
    if (differences.at(-1)! <= TOLERANCE) return { strategy, differences, warning: warningFor(strategy, isMergeSafe) }
  }
  const warning = `${DIFFERS}, whichever way was tried. Its answers may be wrong: try its 32-bit build, or the CPU.`
  return { strategy: strategies.at(-1)!, differences, warning }
}

function warningFor({ batches, rollback }: Strategy, isMergeSafe: boolean): string | undefined {
  if (batches) return undefined
  if (!rollback)
    return `${DIFFERS}. Forks now read their whole context again, which passed the check and is much slower.`
  const cause = isMergeSafe ? DIFFERS : UNREPAIRED
  return `${cause}. Forced text is now fed one token at a time, which passed the check and is slower.`
}

/** The scores after the probe, by each way that the strategy allows. A single token has kernels of its own. */
async function* readInParts(route: Route, probe: number[], strategy: Strategy): AsyncGenerator<Float32Array> {
  const [head, tail] = [probe.slice(0, -TAIL), probe.slice(-TAIL)]
  const pop = strategy.rollback ? route.pop : undefined
  const detour = pop ? head.slice(0, PAGE_TOKENS) : []
  await route.reset()
  await route.feed([...head, ...detour])
  pop?.(detour.length)

  if (strategy.batches) {
    yield route.feed(tail)
    if (pop) pop(1)
    else await route.reset().then(() => route.feed(probe.slice(0, -1)))
  } else {
    for (const id of tail.slice(0, -1)) await route.feed([id])
  }
  yield route.feed(tail.slice(-1))
}

async function largestDifference(expected: Float32Array, readings: AsyncIterable<Float32Array>): Promise<number> {
  let largest = 0
  for await (const actual of readings) largest = Math.max(largest, relativeDifference(expected, actual))
  return largest
}

/** Spreads ignore a shift of all scores, as the softmax does. */
function relativeDifference(expected: Float32Array, actual: Float32Array): number {
  // Some models rule out tokens with an infinite or hugely negative score.
  const ordinary = (_: number, id: number): boolean => Math.abs(expected[id]) < 1e4
  const differences = actual.map((score, id) => score - expected[id])
  return spread(differences.filter(ordinary)) / spread(expected.filter(ordinary))
}

function spread(values: Float32Array): number {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length)
}
