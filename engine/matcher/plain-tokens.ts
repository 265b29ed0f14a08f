import { addRange, type ByteSet, noBytes } from "./byte-set.ts"
import { buildTrie, type PackedTokenBytes, type TokenTrie } from "./token-trie.ts"

/** Few tokens have more characters than this. */
export const SHORT_TOKEN = 32

export const SPACE = 0x20
const QUOTE = 0x22
const WIDE_SPACE_LEADS = [0xc2, 0xe1, 0xe2, 0xe3, 0xef]
const decoder = new TextDecoder("utf-8", { ignoreBOM: true })
const PLAIN_STARTS = [
  [0x20, 0x21],
  [0x23, 0x5b],
  [0x5d, 0x7e],
  [0xc2, 0xef],
].reduce((set, [from, to]) => addRange(set, from, to), noBytes())

/** Whether some plain character starts with one of `bytes`. */
export function startsPlain(bytes: ByteSet): boolean {
  return bytes.some((word, index) => word & PLAIN_STARTS[index])
}

/** The plain tokens that have no white space but for one space at the start, and a trie of all other tokens. */
export interface WordTokens {
  unspaced: Uint32Array
  /** With those that start with a space. */
  all: Uint32Array
  others: TokenTrie
}

/** A vocabulary split in two: ready masks of its plain tokens (see PlainText), and a trie of the few others. */
export class PlainTokens {
  readonly others: TokenTrie
  /** The characters in the longest plain token. */
  private readonly longest: number
  /** The characters in each token, or 0 if it is not plain. */
  private readonly lengths: Uint8Array
  private readonly spellings: PackedTokenBytes
  private longAndOthers: TokenTrie | undefined
  private wordTokens: WordTokens | undefined
  private readonly masks: (Uint32Array | undefined)[] = []

  constructor(spellings: PackedTokenBytes) {
    const { bytes, starts } = spellings
    const lengths = new Uint8Array(starts.length - 1)
    const others: number[] = []
    let longest = 0
    for (let id = 0; id < lengths.length; id++) {
      const length = plainLength(bytes, starts[id], starts[id + 1])
      lengths[id] = length > 0xff ? 0 : length
      longest = Math.max(longest, lengths[id])
      if (lengths[id] === 0) others.push(id)
    }
    this.spellings = spellings
    this.lengths = lengths
    this.longest = longest
    this.others = buildTrie(spellings, Int32Array.from(others))
  }

  /** The mask of the plain tokens of at most `maxCharacters`. */
  upTo(maxCharacters: number): Uint32Array {
    const limit = Math.min(maxCharacters, this.longest)
    return (this.masks[limit] ??= this.select(limit))
  }

  /** The tokens that are left after the short plain ones. */
  beyondShort(): TokenTrie {
    const { lengths } = this
    const ids = (): Int32Array =>
      Int32Array.from(lengths.keys()).filter((id) => lengths[id] === 0 || lengths[id] > SHORT_TOKEN)
    return (this.longAndOthers ??= buildTrie(this.spellings, ids()))
  }

  words(): WordTokens {
    if (this.wordTokens) return this.wordTokens
    const { lengths, spellings } = this
    const { bytes, starts } = spellings
    const [unspaced, all] = [this.select(0), this.select(0)]
    const others: number[] = []
    for (let id = 0; id < lengths.length; id++) {
      const from = bytes[starts[id]] === SPACE ? starts[id] + 1 : starts[id]
      if (lengths[id] === 0 || hasWhitespace(bytes, from, starts[id + 1])) others.push(id)
      else for (const mask of from === starts[id] ? [all, unspaced] : [all]) mask[id >>> 5] |= 1 << id
    }
    return (this.wordTokens = { unspaced, all, others: buildTrie(spellings, Int32Array.from(others)) })
  }

  private select(limit: number): Uint32Array {
    const { lengths } = this
    const mask = new Uint32Array((lengths.length + 31) >>> 5)
    for (let id = 0; id < lengths.length; id++) if (lengths[id] !== 0 && lengths[id] <= limit) mask[id >>> 5] |= 1 << id
    return mask
  }
}

/** Of whole characters. The white space beyond ASCII starts with one of a few bytes. */
function hasWhitespace(bytes: Uint8Array, from: number, end: number): boolean {
  for (let at = from; at < end; at++) {
    if (bytes[at] === SPACE) return true
    if (WIDE_SPACE_LEADS.includes(bytes[at])) return /\s/.test(decoder.decode(bytes.subarray(at, end)))
  }
  return false
}

/** How many characters the bytes spell, or 0 if they are not all whole and plain. */
function plainLength(bytes: Uint8Array, from: number, end: number): number {
  let length = 0
  for (let at = from; at < end; length++) {
    const lead = bytes[at++]
    if (lead < 0x80) {
      if (lead < 0x20 || lead === QUOTE || lead === 0x5c || lead === 0x7f) return 0
      continue
    }
    if (lead < 0xc2 || lead > 0xef) return 0
    let codePoint = lead & (lead < 0xe0 ? 0x1f : 0x0f)
    for (let missing = lead < 0xe0 ? 1 : 2; missing > 0; missing--) {
      if (at === end || bytes[at] >> 6 !== 2) return 0
      codePoint = (codePoint << 6) | (bytes[at++] & 0x3f)
    }
    const wellFormed = lead < 0xe0 || (codePoint >= 0x800 && (codePoint < 0xd800 || codePoint > 0xdfff))
    if (!wellFormed || codePoint === 0x2028 || codePoint === 0x2029) return 0
  }
  return length
}
