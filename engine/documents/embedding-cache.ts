// Embeddings by content, so that a text is embedded once.
import { sha256 } from "@noble/hashes/sha2.js"
import { bytesToHex, concatBytes } from "@noble/hashes/utils.js"
import type { ModelCache } from "../models/hub/cache.ts"
import { EMBEDDING_MODEL } from "./document.ts"

const VERSION = 1
const KEY_BYTES = 16
const RECORD_BYTES = KEY_BYTES + 4 * EMBEDDING_MODEL.dimensions
/** With 256 shards, that is as many as the largest index has, and 200 MB. The oldest go first. */
const MAX_SHARD_RECORDS = 512

/**
 * Keeps vectors beside their model, so that removing the model removes them. A text's key is the start of its SHA-256.
 * The key's first byte names a shard, which is a row of records: a key, then the vector in 32-bit floats.
 */
export class EmbeddingCache {
  readonly #cache: ModelCache | undefined
  readonly #url: string
  /** Each shard that has been read, as its records by key. */
  readonly #shards = new Map<string, Map<string, Uint8Array>>()

  constructor(cache: ModelCache | undefined, url: string) {
    this.#cache = cache
    this.#url = url
  }

  /** A damaged record counts as none. */
  async get(text: string): Promise<Float32Array | undefined> {
    const key = bytesToHex(keyOf(text))
    const record = (await this.#shardOf(key)).get(key)
    const vector = record && new Float32Array(Uint8Array.from(record.subarray(KEY_BYTES)).buffer)
    return vector && Math.abs(Math.hypot(...vector) - 1) < 1e-4 ? vector : undefined
  }

  /** It is written at once, so that Stop loses nothing. A cache that is full or blocked only costs time. */
  async put(text: string, vector: Float32Array): Promise<void> {
    const record = concatBytes(keyOf(text), new Uint8Array(vector.buffer))
    const key = bytesToHex(record.subarray(0, KEY_BYTES))
    const shard = (await this.#shardOf(key)).set(key, record)
    const bytes = concatBytes(...[...shard.values()].slice(-MAX_SHARD_RECORDS))
    await this.#cache?.put(this.#url, entryOf(key), bytes).catch(() => {})
  }

  async #shardOf(key: string): Promise<Map<string, Uint8Array>> {
    const entry = entryOf(key)
    if (!this.#shards.has(entry)) {
      const bytes = (await this.#cache?.get(this.#url, entry).catch(() => undefined)) ?? new Uint8Array()
      const records = Array.from({ length: Math.floor(bytes.length / RECORD_BYTES) }, (_, index) =>
        bytes.subarray(index * RECORD_BYTES, (index + 1) * RECORD_BYTES),
      )
      this.#shards.set(entry, new Map(records.map((record) => [bytesToHex(record.subarray(0, KEY_BYTES)), record])))
    }
    return this.#shards.get(entry)!
  }
}

function keyOf(text: string): Uint8Array {
  return sha256(new TextEncoder().encode(text)).subarray(0, KEY_BYTES)
}

function entryOf(key: string): string {
  return `embeddings-v${VERSION}.${key.slice(0, 2)}`
}
