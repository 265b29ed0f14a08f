import type { Tokenizer } from "./tokenizer.ts"

/** The seam between the decoder and inference. */
export interface Backend {
  readonly tokenizer: Tokenizer
  readonly contextLength: number
  /**
   * Scores for the token after `context`, valid until the next call. Calls never overlap. A back end reuses the
   * prefix that it has seen, and may call `onSubmitted` so that the mask is computed while the GPU works.
   */
  logits(context: readonly number[], options?: LogitsOptions): Promise<Float32Array>
  /** For a back end from which all logits are slow to fetch: as `logits`, but it keeps them and answers questions. */
  holdLogits?(context: readonly number[], options?: LogitsOptions): Promise<HeldLogits>
}

/** A mask has a bit for each token that counts, and null stands for all. Calls may overlap. */
export interface HeldLogits {
  /** The `count` tokens with the highest logits, or fewer if the mask has fewer. */
  best(mask: Uint32Array | null, count: number): Promise<TokenLogit[]>
  /** The sum of `exp((logit - highest) / temperature)`, where `highest` is the best logit within the mask. */
  weigh(mask: Uint32Array, temperature: number): Promise<number>
}

export interface TokenLogit {
  id: number
  logit: number
}

export interface LogitsOptions {
  signal?: AbortSignal
  onSubmitted?: () => void
  /** Reports how many of the context's tokens have to be read, because the cache lacks them. */
  onRead?: (tokens: number) => void
}
