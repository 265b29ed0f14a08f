// From logits to a token, and to the figures that its trace shows.
import { EspalierError } from "../errors.ts"
import type { Sampling } from "../grammar/nodes.ts"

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

type Mask = Uint32Array | null

export function score(logits: Float32Array, size: number, mask: Mask): Scores {
  for (let id = 0; id < size; id++) {
    if (!(logits[id] < Infinity))
      throw new EspalierError("model", `The model gave token ${id} the score ${logits[id]}.`)
  }
  const best = bestOf(logits, size, null, 10)
  const allowed = bestOf(logits, size, mask, 5)
  const runnersUp = allowed.slice(0, 3).every((id) => best.includes(id))
    ? []
    : allowed.filter((id) => !best.includes(id)).slice(0, 3)
  const top = logits[best[0]]
  if (top === -Infinity) return { logTotal: 0, logMass: -Infinity, entropy: 0, best, runnersUp }
  const topAllowed = logits[allowed[0]] ?? -Infinity
  let [total, spread, mass] = [0, 0, 0]
  for (let id = 0; id < size; id++) {
    if (logits[id] === -Infinity) continue
    const weight = Math.exp(logits[id] - top)
    total += weight
    spread += weight * (top - logits[id])
    if (allows(mask, id)) mass += Math.exp(logits[id] - topAllowed)
  }
  const logTotal = top + Math.log(total)
  const logMass = Math.min(0, topAllowed + Math.log(mass) - logTotal)
  return { logTotal, logMass, entropy: Math.log(total) + spread / total, best, runnersUp }
}

/** `scores` are those of the same logits and mask, and `random` is in [0, 1). Gives -1 if the mask is empty. */
export function pick(
  logits: Float32Array,
  size: number,
  mask: Mask,
  scores: Scores,
  sampling: Sampling,
  random: number,
): number {
  const { temperature = 0, topK = Infinity, topP = 1, minP = 0 } = sampling
  const first = scores.best.find((id) => allows(mask, id)) ?? scores.runnersUp[0] ?? -1
  if (temperature === 0 || first < 0 || logits[first] === -Infinity) return first
  let ids = Array.from({ length: size }, (_, id) => id).filter((id) => allows(mask, id))
  const weightOf = (id: number): number => Math.exp((logits[id] - logits[first]) / temperature)
  const sum = (): number => ids.reduce((total, id) => total + weightOf(id), 0)
  ids = ids.sort((a, b) => logits[b] - logits[a] || a - b).slice(0, topK || Infinity)
  let left = topP * sum()
  ids = ids.filter((id) => (left -= weightOf(id)) + weightOf(id) > 0 && weightOf(id) >= minP)
  left = random * sum()
  return ids.find((id) => (left -= weightOf(id)) < 0) ?? first
}

function allows(mask: Mask, id: number): boolean {
  return !mask || (mask[id >>> 5] & (1 << id)) !== 0
}

function bestOf(logits: Float32Array, size: number, mask: Mask, count: number): number[] {
  const best: number[] = []
  for (let id = 0; id < size; id++) {
    if ((best.length === count && logits[id] <= logits[best[count - 1]]) || !allows(mask, id)) continue
    let place = Math.min(best.length, count - 1)
    for (; place > 0 && logits[best[place - 1]] < logits[id]; place--) best[place] = best[place - 1]
    best[place] = id
  }
  return best
}
