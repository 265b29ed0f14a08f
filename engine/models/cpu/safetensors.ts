// The safetensors format: the header's length in eight bytes, a JSON header, then the tensors' bytes.
import { EspalierError } from "../../errors.ts"
import { MAX_TEXT_BYTES, parseObject, type ModelFile } from "../hub/folder.ts"

/** A tensor in its stored precision. */
export interface StoredTensor {
  /** The values from `start` to `end`, in row order, as 32-bit floats. */
  floats(start?: number, end?: number): Float32Array
}

interface TensorEntry {
  dtype: string
  shape: number[]
  data_offsets: [number, number]
}

/** The tensors in a model's safetensors files, each read when asked for. */
export class Weights {
  /** The size of all the files. */
  bytes = 0
  readonly #entries = new Map<string, TensorEntry & { file: ModelFile; base: number }>()

  /** Reads a file's header, and checks that the file holds all that it lists. */
  async add(fileName: string, file: ModelFile): Promise<void> {
    const damaged = (problem: string): EspalierError => new EspalierError("model", `${fileName} ${problem}.`)
    if (file.size < 8) throw damaged("is empty or cut short")
    const opening = await file.read(0, 8)
    if (new TextDecoder().decode(opening) === "version ") throw damaged("is a Git LFS pointer: run `git lfs pull`")
    const base = 8 + Number(new DataView(opening.buffer, opening.byteOffset).getBigUint64(0, true))
    if (base > Math.min(file.size, MAX_TEXT_BYTES)) throw damaged("is cut short, or is not a safetensors file")

    const { __metadata__, ...entries } = parseObject(new TextDecoder().decode(await file.read(8, base)), fileName)
    for (const [name, entry] of Object.entries(entries as Record<string, TensorEntry>)) {
      if (!Array.isArray(entry?.shape) || !Array.isArray(entry.data_offsets)) throw damaged(`misdescribes ${name}`)
      const [start, end] = entry.data_offsets
      if (!(start >= 0 && base + end <= file.size)) throw damaged(`is cut short: it ends before ${name} does`)
      this.#entries.set(name, { ...entry, file, base })
    }
    this.bytes += file.size
  }

  has(name: string): boolean {
    return this.#entries.has(name)
  }

  async read(name: string, shape: readonly number[]): Promise<StoredTensor> {
    const entry = this.#entries.get(name)
    if (!entry) throw new EspalierError("model", `The model's weights lack ${name}.`)
    const type = TYPES.get(entry.dtype)
    if (!type) throw new EspalierError("model", `${name} is stored as ${entry.dtype}, not as BF16, F16 or F32.`)
    const length = shape.reduce((product, size) => product * size, 1)
    const [start, end] = entry.data_offsets
    if (entry.shape.join() !== shape.join() || end - start !== length * type.bytes) {
      const problem = `${name} has the shape [${entry.shape.join(", ")}], but config.json implies [${shape.join(", ")}].`
      throw new EspalierError("model", problem)
    }
    const read = await entry.file.read(entry.base + start, entry.base + end)
    const { buffer } = read.byteOffset === 0 ? read : new Uint8Array(read)
    return { floats: (from = 0, to = length) => type.widen(buffer, from, to - from) }
  }
}

interface StoredType {
  bytes: number
  widen(buffer: ArrayBufferLike, start: number, length: number): Float32Array
}

const TYPES = new Map<string, StoredType>([
  ["F32", { bytes: 4, widen: (buffer, start, length) => new Float32Array(buffer, 4 * start, length) }],
  ["BF16", { bytes: 2, widen: (buffer, start, length) => fromBfloat(new Uint16Array(buffer, 2 * start, length)) }],
  ["F16", { bytes: 2, widen: (buffer, start, length) => fromHalf(new Uint16Array(buffer, 2 * start, length)) }],
])

/** A bfloat16 is the upper half of a float. */
function fromBfloat(stored: Uint16Array): Float32Array {
  const bits = new Uint32Array(stored.length)
  for (let index = 0; index < stored.length; index++) bits[index] = stored[index] << 16
  return new Float32Array(bits.buffer)
}

let halves: Float32Array | undefined

function fromHalf(stored: Uint16Array): Float32Array {
  halves ??= Float32Array.from({ length: 1 << 16 }, (_, bits) => {
    const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024]
    if (exponent === 31) return fraction ? NaN : sign * Infinity
    return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15))
  })
  const floats = new Float32Array(stored.length)
  for (let index = 0; index < stored.length; index++) floats[index] = halves[stored[index]]
  return floats
}
