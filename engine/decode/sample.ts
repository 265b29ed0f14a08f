// From logits to a token, and to the figures that its trace shows.
import type { Sampling } from "../grammar/nodes.ts"
import { load, type Mask, type Weights } from "./sample-kernel.ts"
import { Ranking } from "./sample-ranking.ts"

export interface Scores {
  /** A token's log probability before masking is its logit less this. */
  logTotal: number
  /** The log of the probability that the mask leaves. */
  logMass: number
  /** Before masking, in nats. */
  entropy: number
  /** The ten best ids before masking, best first, the lower id on a tie. */
  best: number[]
  /** The best three allowed ids beyond those, where fewer than three of the ten are allowed. */
  runnersUp: number[]
}

const CANDIDATES = 10
const RUNNERS_UP = 3
/** Up to this many of the best tokens are found faster one by one than by ranking all. */
const FEW = 100

/** Reads the first `size` logits. A null mask allows every token. */
export function score(logits: Float32Array, size: number, mask: Mask): Scores {
  const kernel = load(logits, size)
  const best = kernel.best(null, CANDIDATES)
  let allowed = best.filter((id) => allows(mask, id))
  let runnersUp: number[] = []
  if (allowed.length < RUNNERS_UP) {
    allowed = kernel.best(mask, allowed.length + RUNNERS_UP)
    runnersUp = allowed.filter((id) => !best.includes(id))
  }
  const top = logits[best[0]]
  if (top === -Infinity) return { logTotal: 0, logMass: -Infinity, entropy: 0, best, runnersUp }

  const { total, meanDistance } = kernel.weigh(null, top, 1)
  // The allowed tokens are weighed against their own best, so that their sum is precise however unlikely they are.
  const topAllowed = allowed.length > 0 ? logits[allowed[0]] : -Infinity
  const totalAllowed = mask && topAllowed > -Infinity ? kernel.weigh(mask, topAllowed, 1).total : total
  const logMass = Math.min(0, topAllowed - top + Math.log(totalAllowed / total))
  return { logTotal: top + Math.log(total), logMass, entropy: Math.log(total) + meanDistance, best, runnersUp }
}

/**
 * Draws an allowed token: after the temperature, `topK` cuts, then `topP`, then `minP`. `scores` are those of the same
 * logits and mask, and `random` is in [0, 1). Gives -1 if the mask is empty.
 */
export function pick(
  logits: Float32Array,
  size: number,
  mask: Mask,
  scores: Scores,
  sampling: Sampling,
  random: number,
): number {
  const { temperature = 0, topP = 1, minP = 0 } = sampling
  const first = scores.best.find((id) => allows(mask, id)) ?? scores.runnersUp.at(0) ?? -1
  if (temperature === 0 || first < 0 || logits[first] === -Infinity) return first
  const kernel = load(logits, size)
  const count = sampling.topK || Infinity
  const lastOfFew = count <= FEW ? kernel.best(mask, count).at(-1) : undefined
  const weights = kernel.weigh(mask, logits[first], temperature)
  if (count === Infinity && topP === 1 && minP === 0) return findByWeight(weights, random * weights.total) ?? first

  // Tokens that cannot make the cut are not ranked. Those under topP's floor weigh less, in all, than it leaves out.
  let floor = Math.max(minP, ((1 - topP) * weights.total) / size)
  if (count < Infinity) floor = lastOfFew === undefined ? 0 : weights.ofTokens[lastOfFew]
  const ranking = new Ranking(logits, weights, floor)
  const nucleus = topP * (count < Infinity ? ranking.take({ count }).mass : weights.total)
  const { mass } = ranking.take({ count, mass: nucleus, minWeight: minP })
  return ranking.take({ count, mass: random * mass, minWeight: minP }).last
}

function allows(mask: Mask, id: number): boolean {
  return !mask || (mask[id >>> 5] & (1 << id)) !== 0
}

/** The token at which the running sum of weights passes `target`. Rounding can leave none. */
function findByWeight({ ofWords, ofTokens }: Weights, target: number): number | undefined {
  let word = 0
  while (word < ofWords.length && ofWords[word] <= target) target -= ofWords[word++]
  for (let id = word * 32; id < word * 32 + 32; id++) if ((target -= ofTokens[id]) < 0) return id
  return undefined
}
