import type { Tokenizer } from "../models/tokenizer.ts"
import type { ByteSet } from "./byte-set.ts"
import type { Counts } from "./counts.ts"
import type { TokenTrie } from "./token-trie.ts"
import { walk } from "./trie-walk.ts"
import type { ByteString } from "./word-trie.ts"

let statesMade = 0

/**
 * A place in a deterministic automaton over bytes, which is built as it is walked. A regex, a JSON Schema and a whole
 * grammar are all given by their first such state. States are immutable, and none is a dead end: from each, some
 * bytes lead to one that accepts.
 */
export abstract class MatchState {
  /** Unique among all states, so that sets of them have cheap keys. */
  declare readonly id: number

  /** The mask loop's own: where it last kept this state's edges. */
  declare row: number

  /** Whether the bytes so far are a whole match. */
  abstract readonly accepts: boolean

  constructor() {
    // Assigned, because V8 is ten times slower to define a field that many subclasses share.
    this.id = statesMade++
    this.row = 0
  }

  /** The state after `byte`, or null if no match goes that way. */
  abstract next(byte: number): MatchState | null

  /** Exactly the bytes for which `next` is not null. */
  abstract nextBytes(): ByteSet

  /** True only if two bytes lead to the same state. For a state that can tell sooner than it can make one. */
  treatsAlike(_byte: number, _other: number): boolean {
    return false
  }

  /** Adds to `mask` the tokens below `node` whose further bytes it allows. Returns a measure of the work. */
  walk(trie: TokenTrie, node: number, mask: Uint32Array): number {
    return walk(trie, node, this, mask)
  }

  /** What is known of the plain tokens here, so that a mask need not try them one by one. */
  plainText(): PlainText | undefined {
    return undefined
  }

  /** Where counts keep `plainText` from being exact: a length up to which all plain text is allowed. */
  plainRoom(): number {
    return 0
  }

  /** True only if it allows every word: plain text of any length that has no white space. */
  allowsWords(): boolean {
    return false
  }

  /** The state's mask, as `maskOf` gives it, where the state knows a faster way to it than a walk. */
  ownMask(_tokenizer: Tokenizer): Uint32Array | undefined {
    return undefined
  }

  /** For a state inside counted repeats: what tells whether another allows all that it does. */
  counts(): Counts | undefined {
    return undefined
  }

  /** For a state with more than `rounds` left of some counted repeat. */
  bracket(_rounds: number): Bracket | undefined {
    return undefined
  }

  /** Some ways on, among which one starts a shortest match. Undefined if every byte has to be tried. */
  shortcuts(): Shortcut[] | undefined {
    return undefined
  }

  /** No match takes fewer bytes from here. */
  minLength(): number {
    return 0
  }

  /** The search for a shortest match goes on from only one state of each stage: that with the shortest text. */
  stage(): unknown {
    return this
  }

  /** Where in the source this state is, for explanations: a schema path, say. */
  path(): string | undefined {
    return undefined
  }
}

/** A text, and a state that allows some or all of what may follow it. */
export type Shortcut = [text: ByteString, next: MatchState]

/**
 * Counting makes every state new, but few tokens reach far enough to tell 90 words left from 2, or from any number.
 * So a state names two that many share: `lower` allows no bytes that it does not, and `upper` all that it does.
 * They serve only for masks, and `lower` may have dead ends.
 */
export interface Bracket<Side = MatchState> {
  lower: Side
  upper: Side
}

/**
 * A plain token is whole UTF-8 characters, none a quote mark, backslash or control character: most of any vocabulary.
 * Emoji and other characters past U+FFFF are not plain either, nor are the line and paragraph separators.
 * This says that the plain tokens allowed are exactly those of at most `maxCharacters` that `like` allows.
 */
export interface PlainText {
  /** Infinity where there is no bound. */
  maxCharacters: number
  /** A state that many share, whose mask is worth keeping. Absent if any plain text will do. */
  like?: MatchState
}
