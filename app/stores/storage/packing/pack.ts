// Packs JSON text into far fewer bytes than gzip does: an arithmetic coder, with a predictor that has already read a
// typical recording. The bytes are the text's length (3), its checksum (3), and then the code.
import { Predictor, type BitCoder } from "./predictor.ts"
import primer from "./primer.json" with { type: "json" }

/** Packing takes about a second at this size, and so does unpacking. */
export const MAX_PACKED_BYTES = 500_000
const MAX_RELATED_LENGTH = 30_000
const HEADER_BYTES = 6

/** `related` is text that the reader has too, and that `json` may repeat. Undefined if `json` is too long. */
export function pack(json: string, related: string): Uint8Array<ArrayBuffer> | undefined {
  const text = new TextEncoder().encode(json)
  if (text.length > MAX_PACKED_BYTES) return undefined
  const packed = [text.length, checksum(text)].flatMap((value) => [value >>> 16, value >>> 8, value])
  const predictor = primed(related)
  const range = new CodingRange((byte) => packed.push(byte))
  const write: BitCoder = (probability, bit) => range.narrow(range.split(probability), bit)
  for (const byte of text) predictor.code(byte, write)
  // The reader pads with zeros, so this is a number within the range.
  return Uint8Array.from([...packed, range.high >>> 24])
}

/** Throws if the bytes are cut or damaged, or `related` is not what they were packed with. */
export function unpack(packed: Uint8Array, related: string): string {
  const [length, sum] = [0, 3].map((at) => (packed[at] << 16) | (packed[at + 1] << 8) | packed[at + 2])
  if (length > MAX_PACKED_BYTES || packed.length <= HEADER_BYTES) throw new RangeError("No such length")
  let [code, next] = [0, HEADER_BYTES]
  const readByte = (): void => void (code = ((code << 8) | (packed[next++] ?? 0)) >>> 0)
  while (next < HEADER_BYTES + 4) readByte()

  const predictor = primed(related)
  const range = new CodingRange(readByte)
  const readBit: BitCoder = (probability) => {
    const middle = range.split(probability)
    return range.narrow(middle, Number(code <= middle))
  }
  const text = new Uint8Array(length)
  for (let at = 0; at < length && next < packed.length + 4; at++) text[at] = predictor.code(0, readBit)
  if (checksum(text) !== sum) throw new RangeError("Wrong checksum")
  return new TextDecoder().decode(text)
}

/** The 32-bit numbers that stand for the bits so far. A leading byte that they all share is settled, and leaves. */
class CodingRange {
  low = 0
  high = 0xffffffff
  readonly #onSettled: (byte: number) => void

  constructor(onSettled: (byte: number) => void) {
    this.#onSettled = onSettled
  }

  /** The last of the numbers that stand for a one. */
  split(probability: number): number {
    return this.low + Math.floor((this.high - this.low) * probability)
  }

  /** Gives `bit` back. */
  narrow(middle: number, bit: number): number {
    if (bit) this.high = middle
    else this.low = middle + 1
    while (this.low >>> 24 === this.high >>> 24) {
      this.#onSettled(this.low >>> 24)
      this.low = (this.low << 8) >>> 0
      this.high = ((this.high << 8) | 255) >>> 0
    }
    return bit
  }
}

function primed(related: string): Predictor {
  const predictor = new Predictor()
  const text = JSON.stringify([primer, { source: related.slice(0, MAX_RELATED_LENGTH) }])
  for (const byte of new TextEncoder().encode(text)) predictor.code(byte, (_, bit) => bit)
  return predictor
}

/** FNV-1a, in 24 bits. */
function checksum(bytes: Uint8Array): number {
  return bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 8
}
