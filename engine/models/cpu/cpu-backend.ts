import { EspalierError, messageOf, throwIfAborted } from "../../errors.ts"
import type { Backend, LogitsOptions } from "../backend.ts"
import type { Checkpoint } from "./checkpoint.ts"
import type { Runtime } from "./runtime.ts"
import { KvCachePool } from "./kv-cache.ts"
import { Transformer } from "./transformer.ts"

export interface CpuBackend extends Backend {
  /** How many threads compute. One on a page that is not cross-origin isolated. */
  readonly threads: number
  /** Frees the model's memory for another. */
  dispose(): Promise<void>
}

export interface BuildOptions {
  contextLength?: number
  signal?: AbortSignal
  onProgress(share: number): void
}

export const DEFAULT_CONTEXT = 8192
/** Larger batches are no faster, and a stopped one is lost. */
const BATCH_TOKENS = 64
const BUSY_MILLISECONDS = 50

export async function buildBackend(
  checkpoint: Checkpoint,
  runtime: Runtime,
  options: BuildOptions,
): Promise<CpuBackend> {
  const { tokenizer, architecture } = checkpoint
  const contextLength = Math.min(options.contextLength ?? DEFAULT_CONTEXT, architecture.maxContext)
  const transformer = await Transformer.build(checkpoint, runtime, async (share) => {
    options.onProgress(share)
    await yieldToEventLoop(options.signal)
  })
  const caches = new KvCachePool(architecture)
  let disposed = false

  async function logits(given: readonly number[], { signal, onRead }: LogitsOptions = {}): Promise<Float32Array> {
    const pause = async (): Promise<void> => {
      await yieldToEventLoop(signal)
      if (disposed) throw new EspalierError("model", "This model has been unloaded.")
    }
    await pause()
    // In training, an end token came before the start of a text.
    const context = given.length > 0 ? given : tokenizer.endTokens.slice(0, 1)
    checkContext(context, contextLength, architecture.vocabulary)

    try {
      const cache = caches.take(context)
      const { ids } = cache
      onRead?.(Math.max(0, context.length - ids.length))
      while (ids.length < context.length) {
        await transformer.forward(cache, context.slice(ids.length, ids.length + BATCH_TOKENS), pause)
      }
      const scores = await transformer.logitsAfter(cache, context.length - 1, pause)
      if (scores.length >= tokenizer.size) return scores
      // Some tokenizers list added tokens that their model has no row for.
      const padded = new Float32Array(tokenizer.size).fill(-Infinity)
      padded.set(scores)
      return padded
    } catch (error) {
      throw asModelError(error, "The model failed on the CPU")
    }
  }

  async function dispose(): Promise<void> {
    disposed = true
    caches.clear()
    await transformer.release()
  }

  return { tokenizer, contextLength, threads: runtime.threads, logits, dispose }
}

export function asModelError(error: unknown, what: string): EspalierError {
  if (error instanceof EspalierError) return error
  const reason = messageOf(error)
  const plain = /alloc|memory/i.test(reason) ? "memory ran out. Try a smaller model or a shorter context." : reason
  return new EspalierError("model", `${what}: ${plain}`, { cause: error })
}

/** For the options of a load, by name. */
export function checkCounts(counts: Record<string, number | undefined>): void {
  for (const [name, value] of Object.entries(counts)) {
    if (value === undefined || (Number.isInteger(value) && value > 0)) continue
    throw new EspalierError("invalid-argument", `${name} must be a whole number above 0, not ${value}.`)
  }
}

export function checkContext(context: readonly number[], contextLength: number, vocabulary: number): void {
  if (context.length === 0) throw new EspalierError("invalid-argument", "This model needs some text to go on from.")
  if (context.length > contextLength) {
    throw new EspalierError("context-full", `The context has ${context.length} tokens, and ${contextLength} fit.`)
  }
  const unknown = context.find((id) => !(Number.isInteger(id) && id >= 0 && id < vocabulary))
  if (unknown !== undefined) throw new EspalierError("invalid-argument", `The model has no token ${unknown}.`)
}

let lastYield = 0

/** The runtime's promises settle without a turn of the event loop, so no message or timer would ever get through. */
async function yieldToEventLoop(signal: AbortSignal | undefined): Promise<void> {
  if (performance.now() - lastYield > BUSY_MILLISECONDS) {
    await new Promise((resolve) => setTimeout(resolve))
    lastYield = performance.now()
  }
  throwIfAborted(signal)
}
