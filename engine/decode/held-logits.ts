// What sample.ts does, for logits that stay in the back end. The best few are fetched, and the rest only as sums.
import type { Sampling } from "../grammar/nodes.ts"
import { isAllowed } from "../matcher/matcher.ts"
import { sum } from "../math.ts"
import type { HeldLogits, TokenLogit } from "../models/backend.ts"
import type { Mask } from "./sample-kernel.ts"
import { CANDIDATES, RUNNERS_UP, type Scores } from "./sample.ts"

const HEAD_SIZE = 64
/** The entropy of the tail comes from how its weight grows with the temperature, over this step. */
const TEMPERATURE_STEP = 1 / 512

/** The best tokens that a mask allows, best first. */
interface Head {
  mask: Mask
  tokens: TokenLogit[]
  /** The mask allows no others. */
  isComplete: boolean
}

/** One step's logits, fetched as far as each question needs. */
export class FetchedLogits {
  /** By id: those of the tokens that any answer has named. */
  readonly logits: Record<number, number> = {}
  readonly #held: HeldLogits
  readonly #size: number
  readonly #heads = new Map<Mask, Promise<Head>>()

  constructor(held: HeldLogits, size: number) {
    this.#held = held
    this.#size = size
  }

  /** As `score` gives them. The entropy is right to 0.01 nats. */
  async score(mask: Mask): Promise<Scores> {
    const [head, allowed] = await Promise.all([this.#head(null), this.#head(mask)])
    const best = head.tokens.slice(0, CANDIDATES).map(({ id }) => id)
    const shown = best.filter((id) => !mask || isAllowed(mask, id)).length
    const runnersUp = shown < RUNNERS_UP ? allowed.tokens.slice(shown, shown + RUNNERS_UP).map(({ id }) => id) : []

    const [tail, warmerTail, allowedTail] = await Promise.all([
      this.#tail(head, 1),
      this.#tail(head, 1 + TEMPERATURE_STEP),
      mask && this.#tail(allowed, 1),
    ])
    const logTotal = logSum(head, tail, 1)
    const logMass = allowedTail === null ? 0 : Math.min(0, logSum(allowed, allowedTail, 1) - logTotal)
    const surprises = head.tokens.map(({ logit }) => logTotal - logit)
    const last = surprises.pop()!
    const tailDistance = Math.log(warmerTail / tail) * (1 + 1 / TEMPERATURE_STEP)
    const entropy =
      sum(surprises.map((each) => each * Math.exp(-each))) + tail * Math.exp(-last) * (last + tailDistance)
    return { logTotal, logMass, entropy, best, runnersUp }
  }

  /** As `pick` does, except that `random` always runs through the tokens from the best down. */
  async pick(mask: Mask, { temperature = 0, topK, topP = 1, minP = 0 }: Sampling, random: number): Promise<number> {
    let head = await this.#head(mask)
    if (temperature === 0 || head.tokens.length === 0) return head.tokens[0]?.id ?? -1
    if (topK && topK > head.tokens.length && !head.isComplete) head = await this.#fetch(mask, topK)
    if (topK) head = { mask, tokens: head.tokens.slice(0, topK), isComplete: true }
    const top = head.tokens[0].logit
    const total = Math.exp(logSum(head, await this.#tail(head, temperature), temperature) - top / temperature)

    for (; ; head = await this.#fetch(mask, 16 * Math.max(head.tokens.length, HEAD_SIZE))) {
      const weights = head.tokens.map(({ logit }) => Math.exp((logit - top) / temperature))
      const inNucleus = topP < 1 ? 1 + placeOf(weights, topP * total) : Infinity
      const kept = weights.filter((weight, place) => place < inNucleus && weight >= minP)
      const isAllKnown = head.isComplete || kept.length < weights.length
      if (!isAllKnown && (topP < 1 || minP > 0)) continue
      const place = placeOf(kept, random * (isAllKnown ? sum(kept) : total))
      if (place < kept.length || isAllKnown) return head.tokens[Math.min(place, kept.length - 1)].id
    }
  }

  async logProbs(ids: number[]): Promise<number[]> {
    const head = await this.#head(null)
    const missing = ids.filter((id) => !(id in this.logits))
    const mask = this.#emptyMask()
    for (const id of missing) mask[id >>> 5] |= 1 << id
    const [tail] = await Promise.all([this.#tail(head, 1), missing.length > 0 && this.#fetch(mask, missing.length)])
    const logTotal = logSum(head, tail, 1)
    return ids.map((id) => (this.logits[id] ??= -Infinity) - logTotal)
  }

  /** Long enough for the runners-up. Most often it is found within the best of all tokens. */
  #head(mask: Mask): Promise<Head> {
    const find = async (): Promise<Head> => {
      if (!mask) return this.#fetch(null, HEAD_SIZE)
      const tokens = (await this.#head(null)).tokens.filter(({ id }) => isAllowed(mask, id))
      return tokens.length >= CANDIDATES ? { mask, tokens, isComplete: false } : this.#fetch(mask, HEAD_SIZE)
    }
    if (!this.#heads.has(mask)) this.#heads.set(mask, find())
    return this.#heads.get(mask)!
  }

  async #fetch(mask: Mask, count: number): Promise<Head> {
    const tokens = await this.#held.best(mask, Math.min(count, this.#size))
    for (const { id, logit } of tokens) this.logits[id] = logit
    tokens.sort((a, b) => b.logit - a.logit || a.id - b.id)
    return { mask, tokens, isComplete: tokens.length < count }
  }

  /**
   * The weight of the head's last token and all below it, in units of that token's. The back end sums in 32 bits,
   * where the best tokens would swamp the rest.
   */
  async #tail({ mask, tokens, isComplete }: Head, temperature: number): Promise<number> {
    if (isComplete) return 1
    const rest = mask?.slice() ?? this.#emptyMask().fill(~0)
    for (const { id } of tokens.slice(0, -1)) rest[id >>> 5] &= ~(1 << id)
    return this.#held.weigh(rest, temperature)
  }

  #emptyMask(): Uint32Array {
    return new Uint32Array(Math.ceil(this.#size / 32))
  }
}

/** The log of the sum of `exp(logit / temperature)` over a head and its tail. */
function logSum({ tokens }: Head, tail: number, temperature: number): number {
  if (tokens.length === 0) return -Infinity
  const top = tokens[0].logit
  const weights = tokens.map(({ logit }) => Math.exp((logit - top) / temperature))
  return top / temperature + Math.log(sum(weights) + weights.at(-1)! * (tail - 1))
}

/** Where the running sum reaches `target`, or the length if it does not. */
function placeOf(weights: number[], target: number): number {
  let place = 0
  while (place < weights.length && (target -= weights[place]) > 0) place++
  return place
}
