// Each layer, and each slice of the output head, is a session of its own. A session needs extra copies of its
// weights while it is built, so one for a whole model would not fit in memory; and between sessions the work can
// pause, so that Stop takes effect.
import type { Architecture } from "./architecture.ts"
import type { Checkpoint } from "./checkpoint.ts"
import { headGraph, layerGraph } from "./layer-graph.ts"
import type { Inputs, Runtime, OnnxSession } from "./runtime.ts"
import type { StoredTensor } from "./safetensors.ts"
import type { KvCache } from "./kv-cache.ts"

/** Awaited between steps of the work. It throws to abandon them. */
export type Pause = () => Promise<void>

const HEAD_SLICE_WEIGHTS = 4 << 20

/** The network. It has no state: what it computes goes into a `KvCache`. */
export class Transformer {
  readonly #architecture: Architecture
  readonly #embeddings: StoredTensor
  readonly #layers: OnnxSession[] = []
  readonly #head: OnnxSession[] = []
  readonly #logits: Float32Array

  /** `onStep` is awaited after each session is built, with the share that is done. */
  static async build(
    { architecture, weights }: Checkpoint,
    runtime: Runtime,
    onStep: (share: number) => Promise<void>,
  ): Promise<Transformer> {
    const { layers, vocabulary, hiddenSize, tiedEmbeddings } = architecture
    const embeddings = await weights.read("model.embed_tokens.weight", [vocabulary, hiddenSize])
    const transformer = new Transformer(architecture, embeddings)
    const sliceLength = Math.ceil(HEAD_SLICE_WEIGHTS / hiddenSize) * hiddenSize
    const steps = layers + Math.ceil((vocabulary * hiddenSize) / sliceLength)

    try {
      for (let index = 0; index < layers; index++) {
        const session = await runtime.compile(await layerGraph(architecture, weights, index))
        await onStep(transformer.#layers.push(session) / steps)
      }
      const scale = (await weights.read("model.norm.weight", [hiddenSize])).floats()
      const head = tiedEmbeddings ? embeddings : await weights.read("lm_head.weight", [vocabulary, hiddenSize])
      for (let start = 0; start < vocabulary * hiddenSize; start += sliceLength) {
        const rows = head.floats(start, Math.min(start + sliceLength, vocabulary * hiddenSize))
        const session = await runtime.compile(headGraph(architecture, scale, rows))
        await onStep((layers + transformer.#head.push(session)) / steps)
      }
      return transformer
    } catch (error) {
      await transformer.release()
      throw error
    }
  }

  private constructor(architecture: Architecture, embeddings: StoredTensor) {
    this.#architecture = architecture
    this.#embeddings = embeddings
    this.#logits = new Float32Array(architecture.vocabulary)
  }

  /** Adds `ids` to the cache: all of them, or none if it is abandoned. */
  async forward(cache: KvCache, ids: readonly number[], pause: Pause): Promise<void> {
    const start = cache.ids.length
    const { hiddenSize, headSize } = this.#architecture
    let hidden: Float32Array = new Float32Array(ids.length * hiddenSize)
    ids.forEach((id, row) =>
      hidden.set(this.#embeddings.floats(id * hiddenSize, (id + 1) * hiddenSize), row * hiddenSize),
    )
    const positions = positionInputs(this.#architecture, start, ids.length)
    const headLength = ids.length * headSize

    for (const [layer, session] of this.#layers.entries()) {
      await pause()
      const [keys, values] = [cache.keys[layer], cache.values[layer]]
      const inputs: Inputs = { ...positions, hidden: [hidden, ids.length, hiddenSize] }
      keys.forEach((rows, head) => (inputs[`keys${head}`] = rows.view(0, start)))
      values.forEach((rows, head) => (inputs[`values${head}`] = rows.view(0, start)))
      const { next, newKeys, newValues } = await session.run(inputs)
      for (let head = 0; head < keys.length; head++) {
        keys[head].write(start, newKeys.subarray(head * headLength, (head + 1) * headLength))
        values[head].write(start, newValues.subarray(head * headLength, (head + 1) * headLength))
      }
      hidden = next
    }
    cache.outputs.write(start, hidden)
    cache.ids.push(...ids)
  }

  /** Scores for the token after the one at `position`, valid until the next call. */
  async logitsAfter(cache: KvCache, position: number, pause: Pause): Promise<Float32Array> {
    let filled = 0
    for (const session of this.#head) {
      await pause()
      const { logits } = await session.run({ hidden: cache.outputs.view(position, position + 1) })
      this.#logits.set(logits, filled)
      filled += logits.length
    }
    return this.#logits
  }

  async release(): Promise<void> {
    for (const session of [...this.#layers.splice(0), ...this.#head.splice(0)]) await session.release()
  }
}

/** What every layer needs to know of the new tokens' places: their rotations, and which may attend to which. */
function positionInputs({ frequencies, heads, kvHeads, headSize }: Architecture, start: number, count: number): Inputs {
  const cosines = new Float32Array(count * headSize)
  const sines = new Float32Array(count * headSize)
  for (let token = 0; token < count; token++) {
    frequencies.forEach((frequency, pair) => {
      const angle = (start + token) * frequency
      const [first, second] = [token * headSize + pair, token * headSize + pair + headSize / 2]
      cosines[first] = cosines[second] = Math.cos(angle)
      sines[first] = -(sines[second] = Math.sin(angle))
    })
  }

  const queries = count * (heads / kvHeads)
  const mask = new Float32Array(queries * count)
  for (let row = 0; row < queries; row++) mask.fill(-1e30, row * count + (row % count) + 1, (row + 1) * count)
  return { cosines: [cosines, count, headSize], sines: [sines, count, headSize], mask: [mask, queries, count] }
}
