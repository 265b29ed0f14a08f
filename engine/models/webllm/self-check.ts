// No test of ours has run on the user's GPU. So each load asks the model one question in two ways, and keeps the
// fastest strategy under which the answers agree.
import { EspalierError } from "../../errors.ts"
import type { Strategy } from "./reader.ts"
import type { Route } from "./route.ts"

export interface Verdict {
  strategy: Strategy
  /** For the user, where the strategy is not the fastest. */
  warning?: string
}

/** Long enough to cross pages of the cache, which hold 16 tokens. */
export const PROBE_TEXT =
  "A pear tree trained flat against a south wall takes little room, ripens its fruit early, and is easy to prune. " +
  "Each summer the gardener ties in the new shoots and cuts back the"

/** How many of the probe's last tokens are fed onto the cache. */
const TAIL = 6
/** The difference that rounding may explain, as a share of the scores' spread. The kernel's race makes it about 1. */
const TOLERANCE = 0.1

const DIFFERS = "On this GPU the model's scores changed when a text was read in parts"
const VERDICTS: Verdict[] = [
  { strategy: { batches: true, rollback: true } },
  {
    strategy: { batches: false, rollback: true },
    warning: `${DIFFERS}. Forced text is now fed one token at a time, which passed the check and is slower.`,
  },
  {
    strategy: { batches: false, rollback: false },
    warning: `${DIFFERS}. Forks now read their whole context again, which passed the check and is much slower.`,
  },
]

export async function checkSplitRead(route: Route, probe: number[]): Promise<Verdict> {
  await route.reset()
  const whole = (await route.feed(probe)).slice()
  if (whole.some(Number.isNaN)) {
    throw new EspalierError("model", "This GPU gives no valid scores for the model. Try its 32-bit build, or the CPU.")
  }
  for (const verdict of VERDICTS) {
    if (relativeDifference(whole, await readInParts(route, probe, verdict.strategy)) <= TOLERANCE) return verdict
  }
  return {
    strategy: VERDICTS.at(-1)!.strategy,
    warning: `${DIFFERS}, whichever way was tried. Its answers may be wrong: try its 32-bit build, or the CPU.`,
  }
}

async function readInParts(route: Route, probe: number[], { batches, rollback }: Strategy): Promise<Float32Array> {
  const [head, tail] = [probe.slice(0, -TAIL), probe.slice(-TAIL)]
  await route.reset()
  if (rollback && route.pop) {
    await route.feed([...head, ...head])
    route.pop(head.length)
  } else {
    await route.feed(head)
  }
  if (batches) return route.feed(tail)
  for (const id of tail.slice(0, -1)) await route.feed([id])
  return route.feed(tail.slice(-1))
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
