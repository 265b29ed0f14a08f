import type { Architecture } from "./architecture.ts"

/** For the caches besides the one in use: about 8,000 tokens of SmolLM2-135M, or 1,600 of Qwen3-0.6B. */
const SPARE_BYTES = 400e6
export const MAX_CACHES = 16
/** A branch with fewer tokens of its own is overwritten, as it is quick to prefill again. */
export const WORTH_KEEPING = 16

/** The KV caches of the latest contexts, so that a program that moves between several prompts prefills each once. */
export class KvCachePool {
  /** The most recently used first. */
  #all: KvCache[]

  constructor(architecture: Architecture) {
    this.#all = [new KvCache(architecture)]
  }

  /** A cache that starts with all of `context`, or else holds as much of its start as is known, and no more. */
  take(context: readonly number[]): KvCache {
    const shares = this.#all.map(({ ids }) => {
      const differing = context.findIndex((id, position) => id !== ids[position])
      return differing < 0 ? context.length : differing
    })
    const shared = Math.max(...shares)
    let taken = this.#all[shares.indexOf(shared)]
    if (shared < context.length) {
      if (taken.ids.length - shared >= WORTH_KEEPING) taken = taken.copy(shared)
      else taken.ids.length = shared
    }

    let bytes = 0
    const others = this.#all.filter((other) => other !== taken && (bytes += other.bytes) <= SPARE_BYTES)
    this.#all = [taken, ...others].slice(0, MAX_CACHES)
    return taken
  }

  clear(): void {
    this.#all = []
  }
}

/** Tokens that have been read, and what the network computed for each. Rows past the last id mean nothing. */
export class KvCache {
  readonly ids: number[] = []
  /** By layer, then by key head. */
  readonly keys: GrowingMatrix[][]
  readonly values: GrowingMatrix[][]
  /** The last layer's. With these, the logits at any earlier position cost the output head alone. */
  readonly outputs: GrowingMatrix
  readonly #architecture: Architecture

  constructor(architecture: Architecture) {
    const { layers, kvHeads, headSize, hiddenSize } = architecture
    const perHead = (): GrowingMatrix[] => Array.from({ length: kvHeads }, () => new GrowingMatrix(headSize))
    this.keys = Array.from({ length: layers }, perHead)
    this.values = Array.from({ length: layers }, perHead)
    this.outputs = new GrowingMatrix(hiddenSize)
    this.#architecture = architecture
  }

  get bytes(): number {
    return this.#matrices().reduce((sum, rows) => sum + rows.bytes, 0)
  }

  /** A new cache of the first `length` tokens. */
  copy(length: number): KvCache {
    const copy = new KvCache(this.#architecture)
    const originals = this.#matrices()
    copy.#matrices().forEach((rows, index) => rows.write(0, originals[index].view(0, length)[0]))
    for (const id of this.ids.slice(0, length)) copy.ids.push(id)
    return copy
  }

  #matrices(): GrowingMatrix[] {
    return [...this.keys.flat(), ...this.values.flat(), this.outputs]
  }
}

/** A matrix with one row for each token, which grows as it is written. */
class GrowingMatrix {
  readonly #width: number
  #data = new Float32Array(0)

  constructor(width: number) {
    this.#width = width
  }

  get bytes(): number {
    return this.#data.byteLength
  }

  /** Overwrites the rows from `start` on. */
  write(start: number, rows: Float32Array): void {
    const end = start * this.#width + rows.length
    if (end > this.#data.length) {
      const grown = new Float32Array(Math.ceil(1.25 * end))
      grown.set(this.#data)
      this.#data = grown
    }
    this.#data.set(rows, start * this.#width)
  }

  /** A view of the rows from `start` to `end`, with its shape. */
  view(start: number, end: number): [Float32Array, number, number] {
    return [this.#data.subarray(start * this.#width, end * this.#width), end - start, this.#width]
  }
}
