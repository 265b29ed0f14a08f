// Asks a back end for the next token's scores, once the context is known to fit.
import { EspalierError, throwIfAborted } from "../errors.ts"
import type { Backend, LogitsOptions } from "../models/backend.ts"
import { FetchedLogits } from "./held-logits.ts"
import { score } from "./sample.ts"

/** The scores for the token after `context`, for which there must be room. */
export async function readLogits(
  backend: Backend,
  context: readonly number[],
  options: LogitsOptions,
): Promise<Float32Array> {
  checkRoom(backend, context.length + 1)
  const logits = await backend.logits(context.slice(), options)
  throwIfAborted(options.signal)
  const { size } = backend.tokenizer
  if (logits.length >= size) return logits
  // Some tokenizers list added tokens that their model never learnt.
  const padded = new Float32Array(size).fill(-Infinity)
  padded.set(logits)
  return padded
}

export async function holdLogits(
  backend: Backend,
  context: readonly number[],
  options: LogitsOptions,
): Promise<FetchedLogits> {
  checkRoom(backend, context.length + 1)
  const held = await backend.holdLogits!(context.slice(), options)
  throwIfAborted(options.signal)
  return new FetchedLogits(held, backend.tokenizer.size)
}

/** The log probabilities of the `wanted` tokens after `context`. */
export async function readLogProbs(
  backend: Backend,
  context: readonly number[],
  wanted: number[],
  options: LogitsOptions,
): Promise<number[]> {
  if (backend.holdLogits) return (await holdLogits(backend, context, options)).logProbs(wanted)
  const logits = await readLogits(backend, context, options)
  const { logTotal } = score(logits, backend.tokenizer.size, null)
  return wanted.map((id) => logits[id] - logTotal)
}

export function checkRoom({ contextLength }: Backend, tokens: number): void {
  if (tokens <= contextLength) return
  const [needed, held] = [tokens, contextLength].map((count) => count.toLocaleString("en"))
  throw new EspalierError(
    "context-full",
    `The context is full: this needs at least ${needed} tokens, and it holds ${held}.`,
  )
}
