// From logits to a token, and to the figures that its trace shows.
import type { Sampling } from "../grammar/nodes.ts"
import { load, type Mask, type TokenWeights } from "./sample-kernel.ts"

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

export const CANDIDATES = 10
export const RUNNERS_UP = 3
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
function findByWeight({ ofWords, ofTokens }: TokenWeights, target: number): number | undefined {
  let word = 0
  while (word < ofWords.length && ofWords[word] <= target) target -= ofWords[word++]
  for (let id = word * 32; id < word * 32 + 32; id++) if ((target -= ofTokens[id]) < 0) return id
  return undefined
}

// A weight's bucket is its leading bits, as a 32-bit float: the exponent, and five bits more. The best weight is 1.
const BUCKET_SHIFT = 18
const BUCKETS = (0x3f800000 >>> BUCKET_SHIFT) + 1

// A bucket's tokens are a list, from `firstIn[bucket]` through `nextOf` to -1.
const masses = new Float64Array(BUCKETS)
const counts = new Int32Array(BUCKETS)
const firstIn = new Int32Array(BUCKETS)
let nextOf = new Int32Array(0)

/** Where to stop taking tokens, best first. Whichever is met first holds. */
interface Cut {
  count?: number
  /** The token that brings the sum of weights to this is the last. */
  mass?: number
  minWeight?: number
}

/** Tokens, best first. They are only put in buckets, and a cut sorts the one that it falls in. One is valid at a time. */
class Ranking {
  private readonly logits: Float32Array
  private readonly weights: Float32Array

  /** Leaves out the tokens that weigh less than `floor`, or nothing. */
  constructor(logits: Float32Array, weights: TokenWeights, floor: number) {
    this.logits = logits
    this.weights = weights.ofTokens
    if (nextOf.length < weights.ofTokens.length) nextOf = new Int32Array(weights.ofTokens.length)
    fillBuckets(weights, Math.max(floor, Number.MIN_VALUE), nextOf)
  }

  /** The weight of all tokens before the cut, and the last of them if the cut is by mass. The best is always taken. */
  take({ count = Infinity, mass = Infinity, minWeight = 0 }: Cut): { last: number; mass: number } {
    const lastBucket = new Uint32Array(Float32Array.of(minWeight).buffer)[0] >>> BUCKET_SHIFT
    const taken = { last: -1, mass: 0 }
    for (let bucket = BUCKETS - 1; bucket >= lastBucket; bucket--) {
      if (counts[bucket] === 0) continue
      if (counts[bucket] < count && taken.mass + masses[bucket] < mass && bucket > lastBucket) {
        count -= counts[bucket]
        taken.mass += masses[bucket]
        taken.last = firstIn[bucket]
        continue
      }
      for (const id of this.sorted(bucket)) {
        if (this.weights[id] < minWeight) return taken
        taken.last = id
        taken.mass += this.weights[id]
        if (--count <= 0 || taken.mass >= mass) return taken
      }
    }
    return taken
  }

  private sorted(bucket: number): number[] {
    const ids: number[] = []
    for (let id = firstIn[bucket]; id >= 0; id = nextOf[id]) ids.push(id)
    return ids.sort((a, b) => this.logits[b] - this.logits[a] || a - b)
  }
}

function fillBuckets({ ofWords, ofTokens }: TokenWeights, floor: number, next: Int32Array): void {
  const bits = new Int32Array(ofTokens.buffer, ofTokens.byteOffset, ofTokens.length)
  masses.fill(0)
  counts.fill(0)
  firstIn.fill(-1)
  for (let word = 0; word < ofWords.length; word++) {
    if (ofWords[word] < floor) continue
    for (let id = word * 32, end = id + 32; id < end; id++) {
      if (ofTokens[id] < floor) continue
      const bucket = bits[id] >> BUCKET_SHIFT
      masses[bucket] += ofTokens[id]
      counts[bucket]++
      next[id] = firstIn[bucket]
      firstIn[bucket] = id
    }
  }
}
