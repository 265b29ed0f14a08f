// Each layer, and each slice of the output head, is a session of its own. A session needs extra copies of its
// weights while it is built, so one for a whole model would not fit in memory; and between sessions the work can
// pause, to hear of a Stop.
import type { Architecture } from "./architecture.ts"
import type { Checkpoint } from "./checkpoint.ts"
import { headGraph, layerGraph } from "./layer-graph.ts"
import type { Inputs, Runtime, Session } from "./runtime.ts"
import type { Tensor } from "./safetensors.ts"
import type { Sequence } from "./sequences.ts"

/** Awaited between steps of the work. It throws to abandon them. */
export type Pause = () => Promise<void>

const HEAD_SLICE_WEIGHTS = 4 << 20

/** The network. It keeps nothing of what it reads: that goes into a `Sequence`. */
export class Transformer {
  readonly #architecture: Architecture
  readonly #embeddings: Tensor
  readonly #layers: Session[] = []
  readonly #head: Session[] = []
  readonly #logits: Float32Array

  /** `onStep` is awaited after each session is built, with the share that is done. */
  static async build(
    { architecture, weights }: Checkpoint,
    runtime: Runtime,
    onStep: (share: number) => Promise<void>,
  ): Promise<Transformer> {
    const { layers, vocabulary, width, tiedEmbeddings } = architecture
    const embeddings = await weights.read("model.embed_tokens.weight", [vocabulary, width])
    const transformer = new Transformer(architecture, embeddings)
    const sliceLength = Math.ceil(HEAD_SLICE_WEIGHTS / width) * width
    const steps = layers + Math.ceil((vocabulary * width) / sliceLength)

    try {
      for (let index = 0; index < layers; index++) {
        const session = await runtime.compile(await layerGraph(architecture, weights, index))
        await onStep(transformer.#layers.push(session) / steps)
      }
      const scale = (await weights.read("model.norm.weight", [width])).floats()
      const head = tiedEmbeddings ? embeddings : await weights.read("lm_head.weight", [vocabulary, width])
      for (let start = 0; start < vocabulary * width; start += sliceLength) {
        const rows = head.floats(start, Math.min(start + sliceLength, vocabulary * width))
        const session = await runtime.compile(headGraph(architecture, scale, rows))
        await onStep((layers + transformer.#head.push(session)) / steps)
      }
      return transformer
    } catch (error) {
      await transformer.release()
      throw error
    }
  }

  private constructor(architecture: Architecture, embeddings: Tensor) {
    this.#architecture = architecture
    this.#embeddings = embeddings
    this.#logits = new Float32Array(architecture.vocabulary)
  }

  /** Adds `ids` to the sequence: all of them, or none if it is abandoned. */
  async read(sequence: Sequence, ids: readonly number[], pause: Pause): Promise<void> {
    const start = sequence.ids.length
    const { width, headWidth } = this.#architecture
    let hidden: Float32Array = new Float32Array(ids.length * width)
    ids.forEach((id, row) => hidden.set(this.#embeddings.floats(id * width, (id + 1) * width), row * width))
    const positions = positionInputs(this.#architecture, start, ids.length)
    const headLength = ids.length * headWidth

    for (const [layer, session] of this.#layers.entries()) {
      await pause()
      const [keys, values] = [sequence.keys[layer], sequence.values[layer]]
      const inputs: Inputs = { ...positions, hidden: [hidden, ids.length, width] }
      keys.forEach((rows, head) => (inputs[`keys${head}`] = rows.view(0, start)))
      values.forEach((rows, head) => (inputs[`values${head}`] = rows.view(0, start)))
      const { next, newKeys, newValues } = await session.run(inputs)
      for (let head = 0; head < keys.length; head++) {
        keys[head].write(start, newKeys.subarray(head * headLength, (head + 1) * headLength))
        values[head].write(start, newValues.subarray(head * headLength, (head + 1) * headLength))
      }
      hidden = next
    }
    sequence.outputs.write(start, hidden)
    sequence.ids.push(...ids)
  }

  /** Scores for the token after the one at `position`, valid until the next call. */
  async logitsAfter(sequence: Sequence, position: number, pause: Pause): Promise<Float32Array> {
    let filled = 0
    for (const session of this.#head) {
      await pause()
      const { logits } = await session.run({ hidden: sequence.outputs.view(position, position + 1) })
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
function positionInputs(
  { frequencies, heads, keyHeads, headWidth }: Architecture,
  start: number,
  count: number,
): Inputs {
  const cosines = new Float32Array(count * headWidth)
  const sines = new Float32Array(count * headWidth)
  for (let token = 0; token < count; token++) {
    frequencies.forEach((frequency, pair) => {
      const angle = (start + token) * frequency
      const [first, second] = [token * headWidth + pair, token * headWidth + pair + headWidth / 2]
      cosines[first] = cosines[second] = Math.cos(angle)
      sines[first] = -(sines[second] = Math.sin(angle))
    })
  }

  const queries = count * (heads / keyHeads)
  const mask = new Float32Array(queries * count)
  for (let row = 0; row < queries; row++) mask.fill(-1e30, row * count + (row % count) + 1, (row + 1) * count)
  return { cosines: [cosines, count, headWidth], sines: [sines, count, headWidth], mask: [mask, queries, count] }
}
