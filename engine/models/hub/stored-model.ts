// A download is stored in parts, each with its checksum, so that no file has to be in memory whole. The manifest is
// written last: a model without one is not in the cache.
import { EspalierError } from "../../errors.ts"
import { toHex } from "../../text.ts"
import type { ModelCache } from "./cache.ts"
import type { ModelFile } from "./folder.ts"

interface Manifest {
  version: typeof VERSION
  files: Record<string, StoredFile>
  /** The SHA-256 of `files` as JSON. */
  checksum: string
}

interface StoredFile {
  size: number
  /** The SHA-256 of each part. */
  checksums: string[]
}

type StoredPart = Uint8Array<ArrayBuffer>

const VERSION = 1
const MANIFEST = "manifest.json"
const PART_BYTES = 4 << 20

/** One model's files in a cache. What the cache cannot take, because it is full or absent, stays in memory. */
export class StoredModel {
  readonly #url: string
  readonly #cache: ModelCache | undefined
  readonly #files: Map<string, StoredFile>
  readonly #inMemory = new Map<string, StoredPart>()
  #lastRead?: { entry: string; part: StoredPart }

  /** The model that an earlier download left, if it is all there. */
  static async find(url: string, cache: ModelCache | undefined): Promise<StoredModel | undefined> {
    try {
      const manifest = JSON.parse(new TextDecoder().decode(await cache?.get(url, MANIFEST))) as Manifest
      const sound = manifest.version === VERSION && manifest.checksum === (await checksumOf(toBytes(manifest.files)))
      return sound ? new StoredModel(url, cache, manifest.files) : undefined
    } catch {
      return undefined
    }
  }

  constructor(url: string, cache: ModelCache | undefined, files: Manifest["files"] = {}) {
    this.#url = url
    this.#cache = cache
    this.#files = new Map(Object.entries(files))
  }

  async add(name: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    const file: StoredFile = { size: 0, checksums: [] }
    for await (const part of inParts(chunks)) {
      const entry = `${name}.${file.checksums.length}`
      const checksum = this.#inMemory.size === 0 && (await this.#store(entry, part))
      if (!checksum) this.#inMemory.set(entry, part)
      file.checksums.push(checksum || "")
      file.size += part.length
    }
    this.#files.set(name, file)
  }

  /** Marks the download as complete, unless some of it did not fit in the cache. */
  async commit(): Promise<void> {
    if (this.#inMemory.size > 0) return
    const files = Object.fromEntries(this.#files)
    const manifest: Manifest = { version: VERSION, files, checksum: await checksumOf(toBytes(files)) }
    await this.#store(MANIFEST, toBytes(manifest))
  }

  open(name: string): ModelFile | undefined {
    const file = this.#files.get(name)
    if (!file) return undefined
    const read = async (start: number, end: number): Promise<Uint8Array> => {
      const bytes = new Uint8Array(end - start)
      for (let index = Math.floor(start / PART_BYTES); index * PART_BYTES < end; index++) {
        const part = await this.#part(`${name}.${index}`, file.checksums[index])
        const offset = index * PART_BYTES
        bytes.set(part.subarray(Math.max(0, start - offset), end - offset), Math.max(0, offset - start))
      }
      return bytes
    }
    return { size: file.size, read }
  }

  /** Gives the checksum, or undefined if the part could not be stored. */
  async #store(entry: string, part: StoredPart): Promise<string | undefined> {
    if (!this.#cache) return undefined
    try {
      await this.#cache.put(this.#url, entry, part)
      return await checksumOf(part)
    } catch {
      return undefined
    }
  }

  async #part(entry: string, checksum: string): Promise<StoredPart> {
    const held = this.#lastRead?.entry === entry ? this.#lastRead.part : this.#inMemory.get(entry)
    if (held) return held
    const part = await this.#cache?.get(this.#url, entry).catch(() => undefined)
    if (!part || (await checksumOf(part)) !== checksum) throw new DamagedCache()
    this.#lastRead = { entry, part }
    return part
  }
}

export class DamagedCache extends EspalierError {
  constructor() {
    super("model", "The stored copy of the model was damaged, and has been removed. Load it again.")
  }
}

async function* inParts(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<StoredPart> {
  let part = new Uint8Array(PART_BYTES)
  let filled = 0
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      const taken = chunk.subarray(0, PART_BYTES - filled)
      part.set(taken, filled)
      filled += taken.length
      chunk = chunk.subarray(taken.length)
      if (filled < PART_BYTES) break
      yield part
      part = new Uint8Array(PART_BYTES)
      filled = 0
    }
  }
  if (filled > 0) yield part.slice(0, filled)
}

function toBytes(value: unknown): StoredPart {
  return new TextEncoder().encode(JSON.stringify(value))
}

async function checksumOf(bytes: StoredPart): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))
  return toHex(digest)
}
