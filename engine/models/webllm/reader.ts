import { throwIfAborted } from "../../errors.ts"
import type { LogitsOptions } from "../backend.ts"
import type { Route } from "./route.ts"

/** What a model can be trusted to do with a cache that is not empty. */
export interface Strategy {
  /** Take several tokens in one pass. */
  batches: boolean
  /** Give tokens back. Otherwise a fork reads its whole context again. */
  rollback: boolean
}

/** Work on a GPU cannot be called off, so a long text is read in batches, and Stop is heard between them. */
export const BATCH_TOKENS = 256
/** A guess at how many tokens a GPU reads in a batch, in the time that it takes for one alone. */
const BATCH_SPEEDUP = 8

/** Brings the model's cache to each context that it is asked about, feeding only what the cache lacks. @internal */
export class Reader {
  readonly #route: Route
  readonly #batches: boolean
  readonly #pop: Route["pop"]
  readonly #passTokens: number
  #cached: number[] = []
  /** The scores after the cached tokens. Unknown after a rollback. */
  #logits: Float32Array | undefined

  /** `passTokens` is what the library takes in one pass. WebLLM feeds any more as a batch onto the cache. */
  constructor(route: Route, strategy: Strategy, passTokens: number) {
    this.#passTokens = passTokens
    this.#route = route
    this.#batches = strategy.batches
    this.#pop = strategy.rollback ? route.pop : undefined
  }

  async read(context: readonly number[], { signal, onSubmitted, onRead }: LogitsOptions = {}): Promise<Float32Array> {
    throwIfAborted(signal)
    const kept = this.#reusableLength(context)
    if (kept < this.#cached.length || kept === 0) {
      if (kept === 0) await this.#route.reset()
      else this.#pop!(this.#cached.length - kept)
      this.#cached.length = kept
      this.#logits = undefined
    }
    onRead?.(context.length - kept)

    while (this.#cached.length < context.length) {
      throwIfAborted(signal)
      const from = this.#cached.length
      const size = this.#batches ? BATCH_TOKENS : from === 0 ? this.#passTokens : 1
      const batch = context.slice(from, from + size)
      this.#logits = await this.#route.feed(batch, from + size >= context.length ? onSubmitted : undefined)
      this.#cached.push(...batch)
    }
    return this.#logits!
  }

  /** The milliseconds that the route alone takes for each of `ids`, fed singly after `context`. */
  async timePasses(context: readonly number[], ids: readonly number[]): Promise<number[]> {
    await this.read(context)
    const times: number[] = []
    for (const id of ids) {
      const start = performance.now()
      this.#logits = await this.#route.feed([id])
      times.push(performance.now() - start)
      this.#cached.push(id)
    }
    return times
  }

  #reusableLength(context: readonly number[]): number {
    const cached = this.#cached
    let shared = 0
    while (shared < cached.length && cached[shared] === context[shared]) shared++
    // Scores come only from feeding a token.
    if (shared === context.length && (shared < cached.length || !this.#logits)) shared--
    if (shared < cached.length && !this.#pop) return 0
    if (this.#batches) return shared

    const firstPass = Math.min(context.length, this.#passTokens)
    return firstPass - shared > firstPass / BATCH_SPEEDUP + 1 ? 0 : shared
  }
}
