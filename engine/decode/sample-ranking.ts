import type { Weights } from "./sample-kernel.ts"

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
export class Ranking {
  private readonly logits: Float32Array
  private readonly weights: Float32Array

  /** Leaves out the tokens that weigh less than `floor`, or nothing. */
  constructor(logits: Float32Array, weights: Weights, floor: number) {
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

function fillBuckets({ ofWords, ofTokens }: Weights, floor: number, next: Int32Array): void {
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
