// What a terminal does to a vocabulary, whatever the parser's stack: the tokens that lie inside it, and what is left
// of those that run past its end. The next terminal reads only what is left, so the results form a tree.
import type { Tokenizer } from "../../models/tokenizer.ts"
import { spend } from "../budget.ts"
import { addByte, type ByteSet, listBytes, noBytes } from "../byte-set.ts"
import { plainTokensOf } from "../masks.ts"
import type { MatchState } from "../match-state.ts"
import { allowsAll } from "../parser/stops.ts"
import { type PlainTokens, SHORT_TOKEN } from "../plain-tokens.ts"
import { reserve, StateTable } from "../state-table.ts"
import { CAPITALS, MAX_TOKEN_BYTES, type Spellings, spellingsOf, type TokenTrie, trieOf } from "../token-trie.ts"
import { mix } from "./earley.ts"
import { TerminalState } from "./terminal-state.ts"

/** More tokens than this are kept as a mask. */
const MAX_LISTED = 1500

let bucketsMade = 0

/** Token ends that start with one byte. Each is a node of the trie, and how many of the bytes down to it are read. */
interface Bucket {
  id: number
  /** `node * MAX_TOKEN_BYTES + read`, in order. */
  ends: number[]
}

/** The unread ends of some tokens. */
export class Remainder {
  readonly trie: TokenTrie
  readonly firstBytes: ByteSet = noBytes()
  readonly ends = new Map<number, number[]>()
  /** Made from `ends` as they are needed. */
  readonly buckets = new Map<number, Bucket>()
  readonly readings = new Map<MatchState, Reading | null>()

  constructor(trie: TokenTrie) {
    this.trie = trie
  }

  add(firstByte: number, node: number, read: number): void {
    let ends = this.ends.get(firstByte)
    if (!ends) {
      this.ends.set(firstByte, (ends = []))
      addByte(this.firstBytes, firstByte)
    }
    ends.push(node * MAX_TOKEN_BYTES + read)
  }
}

/** What one terminal makes of a remainder. */
export class Reading {
  /** The tokens that end inside the terminal, or just as it does. */
  readonly inside: number[] | Uint32Array
  /** Of the others, what is left wherever the terminal may end. */
  readonly rest: Remainder | undefined

  constructor(inside: number[] | Uint32Array, rest: Remainder | undefined) {
    this.inside = inside
    this.rest = rest
  }

  addTo(mask: Uint32Array): void {
    const { inside } = this
    if (Array.isArray(inside)) for (const token of inside) mask[token >>> 5] |= 1 << token
    else for (let word = 0; word < mask.length; word++) mask[word] |= inside[word]
  }

  forget(): void {
    this.rest?.readings.clear()
  }
}

export class TerminalTokens {
  readonly trie: TokenTrie
  readonly #spellings: Spellings
  readonly #plain: PlainTokens
  readonly #words: number
  readonly #depths = new Map<TokenTrie, Uint16Array>()
  readonly #fromStart = new StateTable<MatchState, Reading>()
  readonly #readings = new StateTable<string, Reading>()
  readonly #buckets = new StateTable<number, Bucket>()

  constructor(tokenizer: Tokenizer) {
    this.trie = trieOf(tokenizer)
    this.#spellings = spellingsOf(tokenizer)
    this.#plain = plainTokensOf(tokenizer)
    this.#words = (tokenizer.size + 31) >>> 5
  }

  /** Reads every token from its first byte. */
  readWhole(state: MatchState): Reading {
    const known = this.#fromStart.get(state)
    if (known) return known
    const plain = this.#plain
    const [trie, allowed] = allowsAll(state.plainText())
      ? [plain.others, plain.upTo(Infinity)]
      : state.plainRoom() >= SHORT_TOKEN
        ? [plain.beyondShort(), plain.upTo(SHORT_TOKEN)]
        : [this.trie]
    const walk = new TerminalWalk(trie, this.#spellings, this.#words, allowed)
    walk.below(0, 0, TerminalState.of(state), 0)
    return this.#fromStart.add(state, walk.finish(), walk.size)
  }

  /** Null if the terminal can start on none of it. */
  read(remainder: Remainder, state: MatchState): Reading | null {
    let reading = remainder.readings.get(state)
    if (reading === undefined) {
      reserve(48)
      remainder.readings.set(state, (reading = this.#read(remainder, TerminalState.of(state))))
    }
    return reading
  }

  /** Many remainders agree on the bytes that a terminal starts with, such as those after one space and after two. */
  #read(remainder: Remainder, start: TerminalState): Reading | null {
    const { trie, firstBytes } = remainder
    if (!firstBytes.some((word, at) => word & start.bytes[at])) return null
    const buckets = listBytes(firstBytes.map((word, at) => word & start.bytes[at])).map((byte) =>
      this.#bucket(remainder, byte),
    )
    const key = `${start.state.id} ${buckets.map(({ id }) => id).join()}`
    const known = this.#readings.get(key)
    if (known) return known
    const depths = this.#depthsOf(trie)
    const walk = new TerminalWalk(trie, this.#spellings, this.#words)
    for (const { ends } of buckets) {
      for (const end of ends) {
        const node = Math.floor(end / MAX_TOKEN_BYTES)
        walk.from(node, end % MAX_TOKEN_BYTES, depths[node], start)
      }
    }
    return this.#readings.add(key, walk.finish(), walk.size)
  }

  #bucket({ trie, buckets, ends: all }: Remainder, byte: number): Bucket {
    let bucket = buckets.get(byte)
    if (bucket) return bucket
    const found = all.get(byte)!
    const ends =
      found.length > 1
        ? Array.from(Float64Array.from(found).sort()).filter((end, at, sorted) => at === 0 || end !== sorted[at - 1])
        : found
    // Tries of different sizes never share a bucket.
    const hash = ends.reduce(mix, 0) * 2 ** 21 + trie.bytes.length
    bucket = this.#buckets.get(hash)
    if (bucket?.ends.length !== ends.length || bucket.ends.some((end, at) => end !== ends[at])) {
      bucket = this.#buckets.add(hash, { id: bucketsMade++, ends }, 96 + 8 * ends.length)
    }
    buckets.set(byte, bucket)
    return bucket
  }

  #depthsOf(trie: TokenTrie): Uint16Array {
    let depths = this.#depths.get(trie)
    if (depths) return depths
    const { firstChild, bytes } = trie
    this.#depths.set(trie, (depths = new Uint16Array(bytes.length)))
    for (let node = 0; node < bytes.length; node++)
      depths.fill(depths[node] + 1, firstChild[node], firstChild[node + 1])
    return depths
  }
}

/** For each place on the way down where the terminal may end: how many of the token's bytes are read there. */
const endings = new Int32Array(MAX_TOKEN_BYTES + 1)

/** One walk of a terminal's automaton beside parts of the trie. */
class TerminalWalk {
  /** An estimate of the result's bytes. */
  size = 400
  readonly #trie: TokenTrie
  readonly #spellings: Spellings
  readonly #words: number
  readonly #listed: number[] = []
  #mask: Uint32Array | undefined
  #rest: Remainder | undefined = undefined

  constructor(trie: TokenTrie, spellings: Spellings, words: number, allowed?: Uint32Array) {
    this.#trie = trie
    this.#spellings = spellings
    this.#words = words
    this.#mask = allowed?.slice()
  }

  /** Reads on from the first `read` of the `depth` bytes down to `node`, and then all that is below it. */
  from(node: number, read: number, depth: number, state: TerminalState): void {
    const { bytes, starts } = this.#spellings
    const first = starts[this.#trie.sorted[this.#trie.runStart[node]]]
    let ended = 0
    spend(1)
    for (let at = read; at < depth; at++) {
      const byte = bytes[first + at]
      if (at > read && state.accepts) endings[ended++] = at
      if ((state.bytes[byte >>> 5] & (1 << byte)) === 0) return this.#leave(node, ended)
      state = state.next(byte)
    }
    if (this.#trie.tokens[node] >= 0) this.#allow(this.#trie.tokens[node])
    this.below(node, depth, state, ended)
  }

  /** `state` has read the bytes down to `node`, and could have ended at the first `ended` of the `endings`. */
  below(node: number, depth: number, state: TerminalState, ended: number): void {
    const { bytes, tokens, firstChild, letters, sorted, runStart, runEnd } = this.#trie
    const last = firstChild[node + 1]
    if (firstChild[node] === last) return
    if (letters[node] !== 0 && depth > 0 && state.loopsOnLetters(letters[node] >= CAPITALS)) {
      for (let at = runStart[node], end = runEnd[node]; at < end; at++) this.#allow(sorted[at])
      return
    }
    if (depth > 0 && state.accepts) endings[ended++] = depth
    for (let child = firstChild[node]; child < last; child++) {
      const byte = bytes[child]
      if ((state.bytes[byte >>> 5] & (1 << byte)) === 0) {
        if (ended > 0) this.#leave(child, ended)
        continue
      }
      if (tokens[child] >= 0) this.#allow(tokens[child])
      if (firstChild[child] < firstChild[child + 1]) this.below(child, depth + 1, state.next(byte), ended)
    }
  }

  finish(): Reading {
    const inside = this.#mask ?? this.#listed
    this.size += inside.length * (this.#mask ? 4 : 8)
    return new Reading(inside, this.#rest)
  }

  #allow(token: number): void {
    if (this.#mask) this.#mask[token >>> 5] |= 1 << token
    else if (this.#listed.push(token) > MAX_LISTED) {
      this.#mask = new Uint32Array(this.#words)
      for (const listed of this.#listed) this.#allow(listed)
    }
  }

  /** The terminal cannot read as far as `node`, so its tokens need another to go on where this one may have ended. */
  #leave(node: number, ended: number): void {
    if (ended === 0) return
    const { bytes, starts } = this.#spellings
    const first = starts[this.#trie.sorted[this.#trie.runStart[node]]]
    this.#rest ??= new Remainder(this.#trie)
    for (let at = 0; at < ended; at++) this.#rest.add(bytes[first + endings[at]], node, endings[at])
    this.size += 8 * ended
    spend(ended / 4)
  }
}
