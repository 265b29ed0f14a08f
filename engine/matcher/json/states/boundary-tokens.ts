// The few hundred tokens that can start inside a string, number or run of whitespace, and go on past its end.
import type { MatchState } from "../../match-state.ts"
import { buildTrie, type PackedTokenBytes, type TokenTrie } from "../../token-trie.ts"
import type { ByteString } from "../../word-trie.ts"

/** The most whitespace between two tokens: a line break and the indentation of a deep document. */
export const MAX_GAP = 64

/** The rest of a string, and its closing quote. */
const STRING_END = /^(?:[^"\\\0-\x1f]|\\.)*"/ // oxlint-disable-line no-control-regex
/** After a key's colon: what reaches into the next key, or may close the object. */
const PAST_MEMBER = /[^]*(?:,[^]*"[^]|[^{]\})/

/** For each kind of lexeme, the tokens that can cross its end in any JSON text. */
const BOUNDARY_TOKENS = {
  gap: /^[ \t\n\r]+(?:["{}[\],:\d-]|(?:t|tr|tru|f|fa|fal|fals|n|nu|nul)$|(?:true|false|null)(?:$|[ \t\n\r,}\]]))/,
  number: /^[\d.eE+-]+[ \t\n\r,}\]]/,
  value: afterString(/$|[,}\]]/.source),
  key: afterString(`$|:(?!${PAST_MEMBER.source})`),
  pastMember: afterString(`:${PAST_MEMBER.source}`),
}

export type LexemeKind = keyof typeof BOUNDARY_TOKENS

/** A string that ends alike whatever it holds. */
export interface StringEnd {
  /** Reads the rest of the string and its closing quote, unless `used` does too. */
  inside: MatchState
  used?: MatchState | null
  after: MatchState
  /** Whether any whitespace may stand between the tokens of `after`. */
  isFlexible: boolean
}

export class BoundaryTokens {
  readonly tries: Record<LexemeKind, TokenTrie>
  private readonly texts = new Map<number, ByteString>()
  private readonly closers = new Map<string, ClosingTokens>()

  constructor(spellings: PackedTokenBytes) {
    const { bytes, starts } = spellings
    for (let id = 0; id + 1 < starts.length; id++) {
      if (mayCross(bytes, starts[id], starts[id + 1])) {
        this.texts.set(id, String.fromCharCode(...bytes.subarray(starts[id], starts[id + 1])))
      }
    }
    const kinds = Object.keys(BOUNDARY_TOKENS) as LexemeKind[]
    const entries = kinds.map((kind) => [kind, buildTrie(spellings, this.idsOf(kind))])
    this.tries = Object.fromEntries(entries) as Record<LexemeKind, TokenTrie>
  }

  /** Adds the tokens of one kind that close a string. */
  addClosing(kind: LexemeKind, end: StringEnd, mask: Uint32Array): void {
    const key = end.isFlexible ? kind : `${kind} exactly`
    let closers = this.closers.get(key)
    if (!closers) this.closers.set(key, (closers = new ClosingTokens(this.idsOf(kind), this.texts, end.isFlexible)))
    closers.add(end, mask)
  }

  private idsOf(kind: LexemeKind): Int32Array {
    return Int32Array.from([...this.texts.keys()].filter((id) => BOUNDARY_TOKENS[kind].test(this.texts.get(id)!)))
  }
}

/**
 * Tokens split at the closing quote. The string decides on the head and the document on the tail, and each has far
 * fewer texts to try than there are tokens.
 */
class ClosingTokens {
  private readonly heads: Pieces
  private readonly tails: Pieces
  /** The heads that close the string at hand. */
  private readonly closing: Uint32Array

  constructor(
    private readonly ids: Int32Array,
    texts: Map<number, ByteString>,
    isFlexible: boolean,
  ) {
    const heads = Array.from(ids, (id) => STRING_END.exec(texts.get(id)!)![0])
    const tails = Array.from(ids, (id, index) => texts.get(id)!.slice(heads[index].length))
    this.heads = new Pieces(heads)
    this.tails = new Pieces(isFlexible ? tails.map(withLeastWhitespace) : tails)
    this.closing = new Uint32Array(this.heads.words)
  }

  add({ inside, used, after }: StringEnd, mask: Uint32Array): void {
    const { ids, heads, tails, closing } = this
    closing.set(heads.allowedBy(inside))
    const repeats = used && heads.allowedBy(used)
    if (repeats) for (let word = 0; word < closing.length; word++) closing[word] &= ~repeats[word]
    const follows = tails.allowedBy(after)
    for (let index = 0; index < ids.length; index++) {
      const tail = tails.numbers[index]
      if ((follows[tail >>> 5] & (1 << tail)) === 0) continue
      const head = heads.numbers[index]
      if (closing[head >>> 5] & (1 << head)) mask[ids[index] >>> 5] |= 1 << ids[index]
    }
  }
}

/** How many states' answers are kept. */
const SLOTS = 64

/** Some texts, of which the different ones are numbered like the tokens of a small vocabulary. The empty one is 0. */
class Pieces {
  readonly numbers: Int32Array
  /** The length of a mask. */
  readonly words: number
  private readonly trie: TokenTrie
  private readonly masks: Uint32Array[]
  private readonly owners = new Float64Array(SLOTS).fill(-1)

  constructor(texts: ByteString[]) {
    const numbers = new Map([["", 0]])
    for (const text of texts) if (!numbers.has(text)) numbers.set(text, numbers.size)
    const starts = [0]
    for (const text of numbers.keys()) starts.push(starts.at(-1)! + text.length)
    const bytes = Uint8Array.from([...numbers.keys()].join(""), (character) => character.charCodeAt(0))
    this.numbers = Int32Array.from(texts, (text) => numbers.get(text)!)
    this.trie = buildTrie({ bytes, starts: Int32Array.from(starts) }, Int32Array.from(numbers.values()))
    this.words = (numbers.size + 31) >>> 5
    this.masks = Array.from({ length: SLOTS }, () => new Uint32Array(this.words))
  }

  /** Valid until the next call. */
  allowedBy(state: MatchState): Uint32Array {
    const slot = state.id % SLOTS
    const mask = this.masks[slot]
    if (this.owners[slot] === state.id) return mask
    this.owners[slot] = -1
    mask.fill(0)[0] = 1
    state.walk(this.trie, 0, mask)
    this.owners[slot] = state.id
    return mask
  }
}

/** A tail that is allowed just where this one is, if whitespace is flexible. None may follow the document's end. */
function withLeastWhitespace(tail: ByteString): ByteString {
  return tail.replace(/"[^]*|[ \t\n\r]+/g, (run, at: number) => {
    if (run.startsWith('"') || run.length > MAX_GAP) return run
    const isLast = at + run.length === tail.length
    return at === 0 || (isLast ? ",:[{" : ",:[{]}").includes(tail[at - 1]) ? "" : " "
  })
}

function afterString(after: string): RegExp {
  return new RegExp(String.raw`${STRING_END.source}[ \t\n\r]*(?:${after})`)
}

/** A quick test that spares most of the vocabulary the patterns above. */
function mayCross(bytes: Uint8Array, from: number, end: number): boolean {
  for (let at = from; at < end; at++) {
    const byte = bytes[at]
    const isLetter = byte >= 0x80 || ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a)
    if (!isLetter && (at > from || byte === 0x22)) return true
  }
  // What is left is one byte and then letters, which only " true" and its like can make cross.
  return bytes[from] <= 0x20 && end - from <= 6 && "tfn".includes(String.fromCharCode(bytes[from + 1]))
}
