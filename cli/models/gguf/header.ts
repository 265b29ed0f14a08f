// Reads a GGUF file's metadata, within the file's bounds. node-llama-cpp's own reader takes what lies past the end
// for zeros, so a damaged count can keep it busy until memory runs out.
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs"
import { EspalierError } from "../../../engine/errors.ts"

type GgufValue = number | string | boolean | GgufValue[]
export type GgufMetadata = ReadonlyMap<string, GgufValue>

/** Over ten times the largest header in use, Gemma's. */
const MAX_HEADER_BYTES = 200e6
const CHUNK_BYTES = 1 << 20
const SPLIT_ENDING = /-\d{5}-of-(\d{5})\.gguf$/i

/** The files of a model, in order: one, or all the parts of a split one, whichever of them `path` names. */
export function partsOf(path: string): string[] {
  const count = SPLIT_ENDING.exec(path)?.[1]
  if (count === undefined || Number(count) === 0) return [path]
  const endingOf = (part: number): string => `-${String(part).padStart(5, "0")}-of-${count}${path.slice(-5)}`
  return Array.from({ length: Number(count) }, (_, index) => path.replace(SPLIT_ENDING, endingOf(index + 1)))
}

/** Ollama, for one, keeps its models under names with no ending. */
export function startsAsGguf(path: string): boolean {
  if (!existsSync(path) || !statSync(path).isFile()) return false
  const [descriptor, opening] = [openSync(path, "r"), Buffer.alloc(4)]
  readSync(descriptor, opening)
  closeSync(descriptor)
  return opening.toString() === "GGUF"
}

/** Throws, naming the file, if it is missing, is no GGUF file, or ends before its last tensor starts. */
export function readHeader(path: string): GgufMetadata {
  const status = statSync(path, { throwIfNoEntry: false })
  if (!status?.isFile()) {
    throw new EspalierError("model", status ? `${path} is a folder, not a GGUF file.` : `There is no file ${path}.`)
  }
  const descriptor = openSync(path, "r")
  try {
    return new HeaderReader(path, descriptor, status.size).read()
  } finally {
    closeSync(descriptor)
  }
}

class HeaderReader {
  readonly #path: string
  readonly #descriptor: number
  readonly #size: number
  /** The bytes from `#start` on. */
  #chunk = Buffer.alloc(0)
  #start = 0
  #position = 0

  constructor(path: string, descriptor: number, size: number) {
    this.#path = path
    this.#descriptor = descriptor
    this.#size = size
  }

  read(): GgufMetadata {
    const opening = this.#take(Math.min(4, this.#size)).toString("latin1")
    if (opening === "vers") this.#refuse("is a Git LFS pointer, not a GGUF file. `git lfs pull` fetches the model")
    if (opening !== "GGUF") this.#refuse("is not a GGUF file")
    const version = this.#uint32()
    if (version !== 2 && version !== 3) this.#refuse(`is in version ${version} of GGUF, and only 2 and 3 can be read`)

    const [tensors, entries] = [this.#count(), this.#count()]
    const metadata = new Map<string, GgufValue>()
    for (let entry = 0; entry < entries; entry++) metadata.set(this.#string(), this.#entry())
    let lastTensor = 0
    for (let tensor = 0; tensor < tensors; tensor++) {
      this.#string()
      this.#take(8 * this.#uint32() + 4) // its shape and type
      lastTensor = Math.max(lastTensor, this.#uint64())
    }
    this.#checkSize(this.#position + lastTensor)
    return metadata
  }

  #entry(): GgufValue {
    const type = this.#uint32()
    if (type !== 9) return this.#scalar(type)
    const itemType = this.#uint32()
    const items: GgufValue[] = []
    for (let left = this.#count(); left > 0; left--) items.push(this.#scalar(itemType))
    return items
  }

  #scalar(type: number): GgufValue {
    if (type === 8) return this.#string()
    if (type === 7) return this.#take(1)[0] !== 0
    const [width, read] = NUMBERS[type] ?? this.#refuse(`is damaged: its header has a value of type ${type}`)
    return Number(read(this.#take(width)))
  }

  #string(): string {
    return this.#take(this.#uint64()).toString()
  }

  /** Each thing that is counted takes at least a byte, and no list is longer than a vocabulary's merges. */
  #count(): number {
    const count = this.#uint64()
    this.#checkSize(this.#position + count)
    return count <= MAX_HEADER_BYTES / 20 ? count : this.#refuse(`is damaged: its header lists ${count} items`)
  }

  #uint32(): number {
    return this.#take(4).readUInt32LE()
  }

  #uint64(): number {
    return Number(this.#take(8).readBigUInt64LE())
  }

  #take(length: number): Buffer {
    const [from, to] = [this.#position, this.#position + length]
    if (to > this.#start + this.#chunk.length) {
      this.#checkSize(to)
      if (to > MAX_HEADER_BYTES) this.#refuse(`has a header of more than ${MAX_HEADER_BYTES / 1e6} MB`)
      this.#start = from
      this.#chunk = Buffer.alloc(Math.min(Math.max(length, CHUNK_BYTES), this.#size - from))
      readSync(this.#descriptor, this.#chunk, { position: from })
    }
    this.#position = to
    return this.#chunk.subarray(from - this.#start, to - this.#start)
  }

  #checkSize(needed: number): void {
    if (needed <= this.#size) return
    this.#refuse(`is cut short or damaged: it ends after ${this.#size.toLocaleString("en")} bytes. Download it again`)
  }

  #refuse(problem: string): never {
    throw new EspalierError("model", `${this.#path} ${problem}.`)
  }
}

/** By the format's number for each type. */
const NUMBERS: Partial<Record<number, [width: number, read: (bytes: Buffer) => number | bigint]>> = {
  0: [1, (bytes) => bytes.readUInt8()],
  1: [1, (bytes) => bytes.readInt8()],
  2: [2, (bytes) => bytes.readUInt16LE()],
  3: [2, (bytes) => bytes.readInt16LE()],
  4: [4, (bytes) => bytes.readUInt32LE()],
  5: [4, (bytes) => bytes.readInt32LE()],
  6: [4, (bytes) => bytes.readFloatLE()],
  10: [8, (bytes) => bytes.readBigUInt64LE()],
  11: [8, (bytes) => bytes.readBigInt64LE()],
  12: [8, (bytes) => bytes.readDoubleLE()],
}
