import { EspalierError, throwIfAborted } from "../../../engine/errors.ts"
import type { Backend, HeldLogits, LogitsOptions } from "../../../engine/models/backend.ts"
import { asModelError, checkContext } from "../../../engine/models/cpu/cpu-backend.ts"
import type { Tokenizer } from "../../../engine/models/tokenizer.ts"
import type { LlamaContext, LlamaModel, NativeSampler, SamplerConfig } from "./llama-cpp.ts"

/** A context has room for one sequence, and this is its id. */
const SEQUENCE = 0

/**
 * A model that llama.cpp runs in this process. It calls node-llama-cpp's native layer, since the public one allows
 * only one look at a step's logits, and sorts them all for it.
 */
export class GgufBackend implements Backend {
  readonly tokenizer: Tokenizer
  readonly contextLength: number
  /** What computes. */
  readonly device: "metal" | "cuda" | "vulkan" | "cpu"
  readonly #model: LlamaModel
  readonly #context: LlamaContext
  readonly #canRollBack: boolean
  readonly #idleSamplers: NativeSampler[] = []
  /** Room for a bias, which a sampler copies. */
  readonly #excluded: Uint32Array
  readonly #biases: Float32Array
  /** The calls that llama.cpp's threads are working on. Memory must not be freed under them. */
  readonly #calls = new Set<Promise<unknown>>()
  /** The tokens in the KV cache. */
  #cached: number[] = []
  /** Whether llama.cpp holds the logits that follow them. */
  #hasLogits = false
  #isDisposed = false

  /** @internal */
  constructor(model: LlamaModel, context: LlamaContext, tokenizer: Tokenizer, contextLength: number) {
    this.tokenizer = tokenizer
    this.contextLength = contextLength
    this.device = (model.gpuLayers > 0 && model.llama.gpu) || "cpu"
    this.#model = model
    this.#context = context
    this.#canRollBack = !model.fileInsights.isRecurrent && !model.fileInsights.isHybrid
    this.#excluded = new Uint32Array(tokenizer.size)
    this.#biases = new Float32Array(tokenizer.size).fill(-Infinity)
  }

  readonly logits = async (context: readonly number[], options?: LogitsOptions): Promise<Float32Array> => {
    await this.holdLogits(context, options)
    const { pairs } = await this.#query({}, "logits")
    const logits = new Float32Array(this.tokenizer.size)
    for (let at = 0; at < pairs.length; at += 2) logits[pairs[at]] = pairs[at + 1]
    return logits
  }

  async holdLogits(given: readonly number[], options: LogitsOptions = {}): Promise<HeldLogits> {
    // In training, an end token came before the start of a text.
    const context = given.length > 0 ? given : this.tokenizer.endTokens.slice(0, 1)
    checkContext(context, this.contextLength, this.tokenizer.size)
    await this.#prefill(context, options)
    return {
      best: async (mask, count) => {
        // With no temperature, the sampler is greedy and ignores topK.
        const { pairs } = await this.#query({ ...this.#excluding(mask), temperature: 1, topK: count }, "logits")
        const best = Array.from({ length: pairs.length / 2 }, (_, at) => ({
          id: pairs[2 * at],
          logit: pairs[2 * at + 1],
        }))
        return best.filter(({ logit }) => logit > -Infinity)
      },
      weigh: async (mask, temperature) => {
        const config = { ...this.#excluding(mask), ...(temperature !== 1 && { temperature }) }
        return (await this.#query(config, "weight")).weight
      },
    }
  }

  /** Frees the model's memory for another. */
  async dispose(): Promise<void> {
    this.#isDisposed = true
    await Promise.allSettled(this.#calls)
    for (const sampler of this.#idleSamplers.splice(0)) sampler.dispose()
    await this.#model.dispose()
  }

  /** Rolls the KV cache back to where it leaves `context`, and reads the rest. */
  async #prefill(context: readonly number[], { signal, onRead, onSubmitted }: LogitsOptions): Promise<void> {
    await Promise.allSettled(this.#calls)
    this.#checkWanted(signal)
    const { _ctx: native, batchSize } = this.#context
    const cached = this.#cached
    let kept = 0
    while (kept < context.length && cached[kept] === context[kept]) kept++
    if (kept === context.length && kept === cached.length && this.#hasLogits) return onRead?.(0)

    this.#hasLogits = false
    kept = Math.min(kept, context.length - 1)
    if (kept < cached.length && !(this.#canRollBack && native.removeTokenCellsFromSequence(SEQUENCE, kept, -1)))
      kept = 0
    if (kept === 0) native.disposeSequence(SEQUENCE)
    cached.length = kept
    onRead?.(context.length - kept)

    while (cached.length < context.length) {
      this.#checkWanted(signal)
      const batch = Uint32Array.from(context.slice(cached.length, cached.length + batchSize))
      const isLast = cached.length + batch.length === context.length
      native.initBatch(batch.length)
      native.addToBatch(SEQUENCE, cached.length, batch, Uint32Array.from(isLast ? [batch.length - 1] : []))
      const pass = this.#call(native.decodeBatch())
      if (isLast) onSubmitted?.()
      await pass
      cached.push(...batch)
    }
    this.#hasLogits = true
  }

  /** Runs llama.cpp's sampler over the logits that it holds, which stay as they are. */
  async #query(config: SamplerConfig, wanted: "logits" | "weight"): Promise<{ pairs: number[]; weight: number }> {
    this.#checkWanted()
    const sampler = this.#idleSamplers.pop() ?? new this.#model.llama._bindings.AddonSampler(this.#model._model)
    sampler.applyConfig(config)
    const reply = this.#context._ctx.sampleToken(-1, sampler, false, false, wanted === "logits", wanted === "weight")
    const [, , , pairs, weight] = await this.#call(reply.finally(() => this.#idleSamplers.push(sampler)))
    if (Number.isNaN(weight ?? pairs[1])) {
      throw new EspalierError("model", "The model's logits are not numbers. Its file may be damaged.")
    }
    return { pairs, weight }
  }

  async #call<Result>(call: Promise<Result>): Promise<Result> {
    this.#calls.add(call)
    try {
      return await call
    } catch (error) {
      // What the cache holds is no longer known.
      this.#cached = []
      throw asModelError(error, "The model failed in llama.cpp")
    } finally {
      this.#calls.delete(call)
    }
  }

  #checkWanted(signal?: AbortSignal): void {
    throwIfAborted(signal)
    if (this.#isDisposed) throw new EspalierError("model", "This model has been unloaded.")
  }

  /** A bias that rules out what the mask does not allow. */
  #excluding(mask: Uint32Array | null): SamplerConfig {
    if (!mask) return {}
    const ids = this.#excluded
    let count = 0
    for (let word = 0; word < mask.length; word++) {
      for (let bits = ~mask[word]; bits !== 0; bits &= bits - 1) {
        const id = 32 * word + 31 - Math.clz32(bits & -bits)
        if (id < ids.length) ids[count++] = id
      }
    }
    return { tokenBiasKeys: ids.subarray(0, count), tokenBiasValues: this.#biases.subarray(0, count) }
  }
}
