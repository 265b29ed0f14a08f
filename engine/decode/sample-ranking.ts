import { bitsOf, lowestBit, type Mask, STEPS, STEPS_PER_NAT, weightAt } from "./sample-weights.ts"

// One bucket for each step of distance. Its tokens are a list, from `firstIn[bucket]` through `nextOf` to -1.
const masses = new Float64Array(STEPS)
const counts = new Int32Array(STEPS)
const firstIn = new Int32Array(STEPS)
let nextOf = new Int32Array(0)

/** Where to stop taking tokens, best first. Whichever is met first holds. */
interface Cut {
  count?: number
  /** The token that reaches this much weight is the last. */
  mass?: number
  /** In nats, after the temperature. */
  distance?: number
}

/**
 * The allowed tokens, best first, at a temperature. They are only put in buckets: a cut sorts the one that it falls in.
 * Valid until the next is made.
 */
export class Ranking {
  private readonly logits: Float32Array
  private readonly top: number
  private readonly scale: number

  /** `top` is the best allowed logit, which must be finite. */
  constructor(logits: Float32Array, size: number, mask: Mask, top: number, temperature: number) {
    this.logits = logits
    this.top = top
    this.scale = Math.min(STEPS_PER_NAT / temperature, Number.MAX_VALUE)
    if (nextOf.length < size) nextOf = new Int32Array(size)
    fillBuckets(logits, size, mask, top, this.scale, nextOf)
  }

  /** The last token before the cut, and the weight of all up to it. The best token is always taken. */
  take({ count = Infinity, mass = Infinity, distance = Infinity }: Cut): { last: number; mass: number } {
    const maxSteps = distance * STEPS_PER_NAT
    const taken = { last: -1, mass: 0 }
    for (let bucket = 0; bucket < STEPS; bucket++) {
      if (counts[bucket] === 0) continue
      if (counts[bucket] < count && taken.mass + masses[bucket] < mass && bucket + 1 <= maxSteps) {
        count -= counts[bucket]
        taken.mass += masses[bucket]
        taken.last = firstIn[bucket]
        continue
      }
      for (const id of this.sorted(bucket)) {
        const steps = (this.top - this.logits[id]) * this.scale
        if (steps > maxSteps) return taken
        taken.last = id
        taken.mass += weightAt(steps)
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

function fillBuckets(
  logits: Float32Array,
  size: number,
  mask: Mask,
  top: number,
  scale: number,
  next: Int32Array,
): void {
  masses.fill(0)
  counts.fill(0)
  firstIn.fill(-1)
  for (let word = 0; word * 32 < size; word++) {
    for (let bits = bitsOf(mask, 0, word, size); bits !== 0; bits &= bits - 1) {
      const id = word * 32 + lowestBit(bits)
      const steps = (top - logits[id]) * scale
      if (steps < STEPS) {
        const bucket = steps | 0
        masses[bucket] += weightAt(steps)
        counts[bucket]++
        next[id] = firstIn[bucket]
        firstIn[bucket] = id
      }
    }
  }
}
