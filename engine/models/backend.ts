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
}

export interface LogitsOptions {
  signal?: AbortSignal
  onSubmitted?: () => void
  /** Reports how many of the context's tokens have to be read, because the cache lacks them. */
  onRead?: (tokens: number) => void
}
