// What a terminal does to a vocabulary, whatever the parser's stack: the tokens that lie inside it, and what is left
// of those that run past its end. The next terminal reads only what is left, so the results form a tree.
import type { Tokenizer } from "../../models/tokenizer.ts"
import { type ByteSet, listBytes } from "../byte-set.ts"
import { plainTokensOf } from "../masks.ts"
import type { MatchState } from "../match-state.ts"
import { allowsAll } from "../parser/stops.ts"
import { type PlainTokens, SHORT_TOKEN } from "../plain-tokens.ts"
import { reserve, StateTable } from "../state-table.ts"
import { MAX_TOKEN_BYTES, spellingsOf, type TokenTrie, trieOf } from "../token-trie.ts"
import { mix } from "./earley.ts"
import type { GrammarSymbol } from "./productions.ts"
import {
  type TerminalBranch,
  type Bucket,
  type Reading,
  type Remainder,
  TerminalWalk,
  type WalkSetting,
} from "./terminal-walk.ts"
import { TerminalState } from "./terminal-state.ts"

let bucketsMade = 0

export class TerminalTokens {
  readonly #trie: TokenTrie
  readonly #plain: PlainTokens
  readonly #setting: WalkSetting
  readonly #fromStart = new StateTable<MatchState, Reading>()
  readonly #readings = new StateTable<string, Reading>()
  readonly #buckets = new StateTable<number, Bucket>()

  constructor(tokenizer: Tokenizer, { hasAsciiWords }: Pick<WalkSetting, "hasAsciiWords">) {
    this.#trie = trieOf(tokenizer)
    this.#plain = plainTokensOf(tokenizer)
    this.#setting = { spellings: spellingsOf(tokenizer), words: (tokenizer.size + 31) >>> 5, hasAsciiWords }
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
        : [this.#trie]
    const walk = new TerminalWalk(trie, this.#setting, allowed)
    walk.below(0, 0, TerminalState.of(state), 0)
    return this.#fromStart.add(state, walk.finish(), walk.size)
  }

  /** The readings of those terminals that can start on some of it. */
  readEach(remainder: Remainder, terminals: readonly GrammarSymbol[]): TerminalBranch[] {
    let branches = remainder.branches.get(terminals)
    if (branches) return branches
    branches = []
    for (const terminal of terminals) {
      const reading = overlap(remainder.firstBytes, terminal.firstBytes!) && this.read(remainder, terminal.start!)
      if (reading) branches.push({ terminal, reading })
    }
    reserve(96 + 48 * branches.length)
    remainder.branches.set(terminals, branches)
    return branches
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
    if (!overlap(firstBytes, start.bytes)) return null
    const buckets = listBytes(firstBytes.map((word, at) => word & start.bytes[at])).map((byte) =>
      this.#bucket(remainder, byte),
    )
    const key = `${start.state.id} ${buckets.map(({ id }) => id).join()}`
    const known = this.#readings.get(key)
    if (known) return known
    const walk = new TerminalWalk(trie, this.#setting)
    for (const { ends } of buckets) {
      for (const end of ends) walk.from(Math.floor(end / MAX_TOKEN_BYTES), end % MAX_TOKEN_BYTES, start)
    }
    return this.#readings.add(key, walk.finish(), walk.size)
  }

  #bucket({ trie, buckets, ends: all }: Remainder, byte: number): Bucket {
    let bucket = buckets.get(byte)
    if (bucket) return bucket
    const ends = sortedSet(all[byte]!)
    // Tries of different sizes never share a bucket.
    const hash = ends.reduce(mix, 0) * 2 ** 21 + trie.bytes.length
    bucket = this.#buckets.get(hash)
    if (bucket?.ends.length !== ends.length || bucket.ends.some((end, at) => end !== ends[at])) {
      bucket = this.#buckets.add(hash, { id: bucketsMade++, ends }, 96 + 8 * ends.length)
    }
    buckets.set(byte, bucket)
    return bucket
  }
}

/** In place: in order, and each once. */
function sortedSet(values: number[]): number[] {
  if (values.every((value, at) => at === 0 || values[at - 1] < value)) return values
  let kept = 0
  for (const value of new Float64Array(values).sort())
    if (kept === 0 || value !== values[kept - 1]) values[kept++] = value
  values.length = kept
  return values
}

function overlap(a: ByteSet, b: ByteSet): boolean {
  for (let word = 0; word < 8; word++) if ((a[word] & b[word]) !== 0) return true
  return false
}
