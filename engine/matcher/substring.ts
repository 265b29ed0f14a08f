// The spans of a text, as a suffix array that is sorted only as far as it is walked.
import { EspalierError } from "../errors.ts"
import type { NodeOf } from "../grammar/nodes.ts"
import { chunksOf } from "../grammar/quote.ts"
import { spend } from "./budget.ts"
import { addByte, type ByteSet, hasByte, noBytes } from "./byte-set.ts"
import { MatchState } from "./match-state.ts"

const MAX_TEXT_LENGTH = 2_000_000
/** A word, a run of white space, or any other character with the marks and joiners that belong to it. */
const WORD_CHUNK = /[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*|\s+|.(?:\u200d\p{Extended_Pictographic}|[\p{M}\p{EMod}])*/gsu
/** Sorts before every byte. */
const END_OF_TEXT = -1
/** Stands between two passages. UTF-8 has no such byte. */
const SEPARATOR = 0xff
/** A state with no more occurrences than this is made again rather than kept. */
const FEW = 8

interface SubstringSource {
  bytes: Uint8Array
  /** 1 at each offset where a match may end. */
  boundaries: Uint8Array
  /** The offsets where chunks start. Each state sorts its own stretch of them by one more byte. */
  starts: Int32Array
}

/** Matches one or more consecutive chunks of `text`. */
export function substringState(text: string, chunk: "word" | "character"): MatchState {
  if (text === "") throw new EspalierError("empty-grammar", "substring() needs a text that is not empty.")
  if (text.length > MAX_TEXT_LENGTH) {
    throw new EspalierError("limit", `substring() takes up to ${MAX_TEXT_LENGTH} characters, not ${text.length}.`)
  }
  const bytes = new TextEncoder().encode(text)
  const starts = chunk === "word" ? wordStarts(text, bytes) : characterStarts(bytes)
  const boundaries = new Uint8Array(bytes.length + 1)
  for (const start of starts) boundaries[start] = 1
  boundaries[bytes.length] = 1
  return new Occurrences({ bytes, boundaries, starts }, 0, starts.length, 0)
}

/** Matches one or more consecutive chunks of any one passage. */
export function quoteState({ passages, chunk }: NodeOf<"quote">): MatchState {
  const length = passages.reduce((sum, { text }) => sum + text.length + 1, 0)
  if (length > MAX_TEXT_LENGTH) {
    throw new EspalierError("limit", `quote() takes up to ${MAX_TEXT_LENGTH} characters, not ${length}.`)
  }
  const encoder = new TextEncoder()
  const bytes = new Uint8Array(3 * length)
  const boundaries = new Uint8Array(3 * length)
  const starts: number[] = []
  let offset = 0
  const write = (text: string): number => (offset += encoder.encodeInto(text, bytes.subarray(offset)).written)
  for (const { text } of passages) {
    let written = 0
    for (const { start, end } of chunksOf(text, chunk)) {
      starts.push(write(text.slice(written, start)))
      boundaries[write(text.slice(start, end))] = 1
      written = end
    }
    bytes[offset++] = SEPARATOR
  }
  if (starts.length === 0) throw new EspalierError("empty-grammar", "quote() needs a passage that is not empty.")
  return new Occurrences({ bytes, boundaries, starts: Int32Array.from(starts) }, 0, starts.length, 0)
}

/** The places where the `length` bytes so far occur: `starts` from `from` up to `end`. */
class Occurrences extends MatchState {
  readonly accepts: boolean = false
  private readonly source: SubstringSource
  private readonly from: number
  private readonly end: number
  private readonly length: number
  private readonly following: ByteSet = noBytes()
  private frequent: Map<number, Occurrences> | undefined = undefined

  constructor(source: SubstringSource, from: number, end: number, length: number) {
    super()
    this.source = source
    this.from = from
    this.end = end
    this.length = length
    spend((end - from) / 3)
    let sorted = true
    for (let index = from, previous = END_OF_TEXT; index < end; index++) {
      const byte = this.byteAt(index)
      if (length > 0 && source.boundaries[source.starts[index] + length]) this.accepts = true
      if (byte !== END_OF_TEXT) addByte(this.following, byte)
      if (byte < previous) sorted = false
      previous = byte
    }
    // A stretch that is in order is left alone, for longer matches may have sorted it further.
    if (!sorted) this.sort()
  }

  next(byte: number): MatchState | null {
    if (!hasByte(this.following, byte)) return null
    const known = this.frequent?.get(byte)
    if (known) return known
    const next = new Occurrences(this.source, this.firstFrom(byte), this.firstFrom(byte + 1), this.length + 1)
    if (next.end - next.from > FEW) (this.frequent ??= new Map()).set(byte, next)
    return next
  }

  nextBytes(): ByteSet {
    return this.following
  }

  private byteAt(index: number): number {
    const { bytes, starts } = this.source
    const offset = starts[index] + this.length
    return offset < bytes.length && bytes[offset] !== SEPARATOR ? bytes[offset] : END_OF_TEXT
  }

  /** Sorts plain numbers: each offset, with its next byte in the nine bits above it. */
  private sort(): void {
    const { starts } = this.source
    const keys = new Uint32Array(starts.buffer, 4 * this.from, this.end - this.from)
    for (let index = this.from; index < this.end; index++) starts[index] |= (this.byteAt(index) + 1) << 23
    keys.sort()
    for (let index = this.from; index < this.end; index++) starts[index] &= (1 << 23) - 1
  }

  /** The first occurrence that goes on with `byte` or a higher one. */
  private firstFrom(byte: number): number {
    let low = this.from
    for (let high = this.end; low < high;) {
      const middle = (low + high) >>> 1
      if (this.byteAt(middle) < byte) low = middle + 1
      else high = middle
    }
    return low
  }
}

function characterStarts(bytes: Uint8Array): Int32Array {
  const starts = new Int32Array(bytes.length)
  let count = 0
  for (let offset = 0; offset < bytes.length; offset++) if (bytes[offset] >> 6 !== 2) starts[count++] = offset
  return starts.slice(0, count)
}

function wordStarts(text: string, bytes: Uint8Array): Int32Array {
  const starts: number[] = []
  let offset = 0
  for (const chunk of text.match(WORD_CHUNK)!) {
    starts.push(offset)
    for (let units = 0; units < chunk.length;) {
      const lead = bytes[offset]
      offset += lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4
      units += lead < 0xf0 ? 1 : 2
    }
  }
  return Int32Array.from(starts)
}
