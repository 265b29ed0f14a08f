// One terminal's automaton, walked beside parts of the token trie.
import { spend } from "../budget.ts"
import { addByte, type ByteSet, noBytes } from "../byte-set.ts"
import type { MatchState } from "../match-state.ts"
import { CAPITALS, MAX_TOKEN_BYTES, type PackedTokenBytes, type TokenTrie } from "../token-trie.ts"
import type { GrammarSymbol } from "./productions.ts"
import type { TerminalState } from "./terminal-state.ts"

/** More tokens than this are kept as a mask. */
const MAX_LISTED = 1500

/** Token ends that start with one byte. Each is a node of the trie, and how many of the bytes down to it are read. */
export interface Bucket {
  id: number
  /** `node * MAX_TOKEN_BYTES + read`, in order. */
  ends: number[]
}

export interface TerminalBranch {
  terminal: GrammarSymbol
  reading: Reading
}

/** The unread ends of some tokens. */
export class Remainder {
  readonly trie: TokenTrie
  readonly firstBytes: ByteSet = noBytes()
  /** By first byte. */
  readonly ends: (number[] | undefined)[] = []
  /** Made from `ends` as they are needed. */
  readonly buckets = new Map<number, Bucket>()
  readonly readings = new Map<MatchState, Reading | null>()
  readonly branches = new Map<readonly GrammarSymbol[], TerminalBranch[]>()
  /** The fewest bytes that have been read of any token. What a terminal leaves of it has more. */
  leastRead: number = MAX_TOKEN_BYTES

  constructor(trie: TokenTrie) {
    this.trie = trie
  }

  add(firstByte: number, node: number, read: number): void {
    let ends = this.ends[firstByte]
    if (!ends) {
      this.ends[firstByte] = ends = []
      addByte(this.firstBytes, firstByte)
    }
    this.leastRead = Math.min(this.leastRead, read)
    ends.push(node * MAX_TOKEN_BYTES + read)
  }
}

/** What one terminal makes of a remainder. */
export class Reading {
  /** The tokens that end inside the terminal, or just as it does. */
  readonly inside: number[] | Uint32Array
  /** Of the others, what is left wherever the terminal may end. */
  readonly rest: Remainder | undefined
  /** The mask builder's own: the last mask that it was added to. */
  stamp = 0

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
    this.rest?.branches.clear()
  }
}

export interface WalkSetting {
  spellings: PackedTokenBytes
  /** In a mask. */
  words: number
  /** No terminal reads letters and then a character beyond ASCII, so none can finish "für" from any place in it. */
  hasAsciiWords: boolean
}

/** For each place on the way down where the terminal may end: how many of the token's bytes are read there. */
const endings = new Int32Array(MAX_TOKEN_BYTES + 1)
/** The bytes on the way down, from where the terminal began. Looking them up in a token would miss the processor's cache. */
const path = new Uint8Array(MAX_TOKEN_BYTES + 1)

export class TerminalWalk {
  /** An estimate of the result's bytes. */
  size = 400
  readonly #trie: TokenTrie
  readonly #setting: WalkSetting
  readonly #depthEnds: number[]
  readonly #listed: number[] = []
  #mask: Uint32Array | undefined
  #rest: Remainder | undefined = undefined

  constructor(trie: TokenTrie, setting: WalkSetting, allowed?: Uint32Array) {
    this.#trie = trie
    this.#setting = setting
    this.#depthEnds = depthEndsOf(trie)
    this.#mask = allowed?.slice()
  }

  /** Reads on from the first `read` of the bytes down to `node`, and then all that is below it. */
  from(node: number, read: number, state: TerminalState): void {
    let depth = read + 1
    while (node >= this.#depthEnds[depth]) depth++
    const { bytes, starts } = this.#setting.spellings
    const first = starts[this.#trie.sorted[this.#trie.runStart[node]]]
    let ended = 0
    spend(1)
    for (let at = read; at < depth; at++) {
      const byte = (path[at] = bytes[first + at])
      if (at > read && state.accepts) endings[ended++] = at
      if ((state.bytes[byte >>> 5] & (1 << byte)) === 0) return this.#leave(node, at, ended)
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
      let at = runStart[node]
      const end = runEnd[node]
      while (at < end && !this.#mask) this.#allow(sorted[at++])
      for (const mask = this.#mask!; at < end; at++) mask[sorted[at] >>> 5] |= 1 << sorted[at]
      return
    }
    if (depth > 0 && state.accepts) endings[ended++] = depth
    for (let child = firstChild[node]; child < last; child++) {
      const byte = (path[depth] = bytes[child])
      if ((state.bytes[byte >>> 5] & (1 << byte)) === 0) {
        if (ended > 0) this.#leave(child, depth, ended)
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
      this.#mask = new Uint32Array(this.#setting.words)
      for (const listed of this.#listed) this.#allow(listed)
    }
  }

  /** The terminal can read only `read` bytes towards `node`, so another has to go on where this one may have ended. */
  #leave(node: number, read: number, ended: number): void {
    if (ended === 0) return
    if (this.#setting.hasAsciiWords && path[read] >= 0x80) {
      let word = read
      while (word > endings[0] && isLetter(path[word - 1])) word--
      while (ended > 0 && endings[ended - 1] >= word) ended--
      if (ended === 0) return
    }
    this.#rest ??= new Remainder(this.#trie)
    for (let at = 0; at < ended; at++) this.#rest.add(path[endings[at]], node, endings[at])
    this.size += 8 * ended
    spend(ended / 4)
  }
}

const isLetter = (byte: number): boolean => (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a

const depthEnds = new WeakMap<TokenTrie, number[]>()

/** Nodes are numbered breadth first, so each depth ends where the children of its first node begin. */
function depthEndsOf(trie: TokenTrie): number[] {
  let ends = depthEnds.get(trie)
  if (ends) return ends
  depthEnds.set(trie, (ends = [1]))
  while (ends.at(-1)! < trie.bytes.length) ends.push(trie.firstChild[ends.at(-1)!])
  return ends
}
