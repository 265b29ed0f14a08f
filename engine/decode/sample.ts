// From logits to a token, and to the figures that its trace shows.
import type { Sampling } from "../grammar/nodes.ts"
import { Ranking } from "./sample-ranking.ts"
import { allows, bestOf, type Mask, weighAll, weighSome } from "./sample-weights.ts"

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

/** Reads the first `size` logits. A null mask allows every token. */
export function score(logits: Float32Array, size: number, mask: Mask): Scores {
  const best = bestOf(logits, size, null, CANDIDATES)
  let allowed = best.filter((id) => allows(mask, id))
  let runnersUp: number[] = []
  if (allowed.length < RUNNERS_UP) {
    allowed = bestOf(logits, size, mask, allowed.length + RUNNERS_UP)
    runnersUp = allowed.filter((id) => !best.includes(id))
  }
  const top = logits[best[0]]
  if (top === -Infinity) return { logTotal: 0, logMass: -Infinity, entropy: 0, best, runnersUp }

  const { total, meanDistance } = weighAll(logits, size, top)
  const topAllowed = allowed.length > 0 ? logits[allowed[0]] : -Infinity
  let logMass = 0
  if (topAllowed === -Infinity) logMass = -Infinity
  else if (mask && topAllowed > top - 12 && isDense(mask)) {
    // The refused tokens are fewer, and enough weight is left for the difference to be precise.
    logMass = Math.log(1 - weighSome(logits, size, mask, -1, top) / total)
  } else if (mask) logMass = topAllowed - top + Math.log(weighSome(logits, size, mask, 0, topAllowed) / total)

  // The table's error must not make a certain token more than certain.
  const logSum = Math.max(0, Math.log(total))
  return { logTotal: top + logSum, logMass: Math.min(0, logMass), entropy: logSum + meanDistance, best, runnersUp }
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
  const { temperature = 0, topK, topP = 1, minP = 0 } = sampling
  const first = scores.best.find((id) => allows(mask, id)) ?? scores.runnersUp.at(0) ?? -1
  if (temperature === 0 || first < 0 || logits[first] === -Infinity) return first
  const ranking = new Ranking(logits, size, mask, logits[first], temperature)
  const count = topK || Infinity
  const nucleus = topP < 1 ? topP * ranking.take({ count }).mass : Infinity
  const cut = { count, mass: nucleus, distance: Math.abs(Math.log(minP)) }
  return ranking.take({ ...cut, mass: Math.min(nucleus, random * ranking.take(cut).mass) }).last
}

/** A guess, from a few words, at whether most tokens are allowed. */
function isDense(mask: Uint32Array): boolean {
  let balance = 0
  for (let word = 0; word < mask.length; word += 16) balance += mask[word] & 1 ? 1 : -1
  return balance > 0
}
