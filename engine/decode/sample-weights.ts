// The passes over all logits. A token's weight is e^-distance, where its distance is how far its logit is below the top.
import { EspalierError } from "../errors.ts"

/** Null allows every token. */
export type Mask = Uint32Array | null

/** Distances are measured in steps, and their weights read from a table: `Math.exp` would be most of a step's cost. */
export const STEPS_PER_NAT = 32
/** From this many steps on, a weight is under 1e-27, and counts as none. */
export const STEPS = 64 * STEPS_PER_NAT

const WEIGHTS = Float64Array.from({ length: STEPS }, (_, step) => Math.exp(-(step + 0.5) / STEPS_PER_NAT))

/** The weight at the middle of the step, moved by two terms of Taylor's series: right to 7e-7. */
export function weightAt(steps: number): number {
  const step = steps | 0
  const offset = (step + 0.5 - steps) * (1 / STEPS_PER_NAT)
  return WEIGHTS[step] * (1 + offset * (1 + offset * 0.5))
}

export function allows(mask: Mask, id: number): boolean {
  return !mask || (mask[id >>> 5] & (1 << id)) !== 0
}

/** The tokens of one word of the mask that are allowed, or if `flip` is -1, refused. */
export function bitsOf(mask: Mask, flip: number, word: number, size: number): number {
  const bits = (mask ? mask[word] | 0 : -1) ^ flip
  return size - word * 32 < 32 ? bits & ((1 << size) - 1) : bits
}

export function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits)
}

/** The best `count` allowed ids, best first, the lower id on a tie. */
export function bestOf(logits: Float32Array, size: number, mask: Mask, count: number): number[] {
  const best: number[] = []
  // No logit is at or under NaN, so all get in until there are `count`; and a NaN logit is always looked at.
  let bar = NaN
  for (let word = 0; word * 32 < size; word++) {
    let bits = bitsOf(mask, 0, word, size)
    if (bits === -1) {
      for (let id = word * 32, end = id + 32; id < end; id++)
        if (!(logits[id] <= bar)) bar = admit(logits, id, best, count)
      continue
    }
    for (; bits !== 0; bits &= bits - 1) {
      const id = word * 32 + lowestBit(bits)
      if (!(logits[id] <= bar)) bar = admit(logits, id, best, count)
    }
  }
  return best
}

/** Puts `id` in its place among the best, and returns the logit to beat from now on. */
function admit(logits: Float32Array, id: number, best: number[], count: number): number {
  if (!(logits[id] < Infinity)) throw new EspalierError("model", `The model gave token ${id} the score ${logits[id]}.`)
  let place = Math.min(best.length, count - 1)
  for (; place > 0 && logits[best[place - 1]] < logits[id]; place--) best[place] = best[place - 1]
  best[place] = id
  return best.length === count ? logits[best[count - 1]] : NaN
}

/** The sum of all weights, and their mean distance in nats. */
export function weighAll(logits: Float32Array, size: number, top: number): { total: number; meanDistance: number } {
  let total = 0
  let moment = 0
  for (let id = 0; id < size; id++) {
    const steps = (top - logits[id]) * STEPS_PER_NAT
    if (steps < STEPS) {
      const weight = weightAt(steps)
      total += weight
      moment += weight * steps
    }
  }
  return { total, meanDistance: moment / total / STEPS_PER_NAT }
}

/** The sum of the weights of the allowed tokens, or if `flip` is -1, of the refused ones. */
export function weighSome(logits: Float32Array, size: number, mask: Mask, flip: number, top: number): number {
  let total = 0
  for (let word = 0; word * 32 < size; word++) {
    for (let bits = bitsOf(mask, flip, word, size); bits !== 0; bits &= bits - 1) {
      const steps = (top - logits[word * 32 + lowestBit(bits)]) * STEPS_PER_NAT
      if (steps < STEPS) total += weightAt(steps)
    }
  }
  return total
}
