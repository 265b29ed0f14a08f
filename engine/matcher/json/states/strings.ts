import { addByte, type ByteSet, hasByte, listBytes, noBytes } from "../../byte-set.ts"
import { type Bracket, MatchState, type PlainText } from "../../match-state.ts"
import { ANYTHING, lengthBetween, type Term, utf8State, wholeMatch } from "../../regex/index.ts"
import { StateTable } from "../../state-table.ts"
import { longestCompletion, sized } from "../schema/language.ts"
import { chain, END } from "./combinators.ts"
import type { Counted } from "../schema/schema.ts"
import { Lexeme, type LexemeBody } from "./mask.ts"
import { words } from "./words.ts"

export const QUOTE = 0x22
export const BACKSLASH = 0x5c

/** The characters that JSON must escape. */
const ESCAPED: ByteSet = addByte(addByte(noBytes().with(0, -1), QUOTE), BACKSLASH)
/** What follows the backslash for each of them. */
const ESCAPES = new Map(
  listBytes(ESCAPED).map((byte) => [JSON.stringify(String.fromCharCode(byte)).slice(2, -1), byte]),
)

/** Any escape of one whole character; never half of a surrogate pair. */
const ANY_ESCAPE =
  String.raw`["\\/bfnrt]|u([0-9a-cA-CefEF]H{3}|[dD][0-7]HH|[dD][89abAB]HH\\u[dD][c-fC-F]HH)`.replaceAll(
    "H",
    "[0-9a-fA-F]",
  )

/** A language that is only cut short by `maxLength`, so that far from that bound it can stand in for the strings. */
interface Uncut {
  language: Term
  text: MatchState
  /** No more than the characters that may still come. */
  room: number
}

/** With `everyEscape`, a character may be spelled in any way. Without `closes`, the string never ends. */
interface Manner {
  everyEscape: boolean
  closes: boolean
}

const insides = new StateTable<number, Inside>()

let anyEscape: MatchState | undefined

/**
 * What follows an opening quote: one of some strings, and the closing quote. Each character
 * has one spelling, that of `JSON.stringify`, so that fixed parts of a pattern can be fast-forwarded. A language that
 * only bounds the length may ask for every escape.
 */
export function stringInside({ language, min, max }: Counted & { language?: Term }, everyEscape: boolean): MatchState {
  const isCut = language && language.minLength >= min && language.maxLength > max
  const uncut = isCut ? { language, text: utf8State(language), room: max } : undefined
  return inside(utf8State(sized(language, min, max)), { everyEscape, closes: true }, uncut)
}

function inside(text: MatchState, manner: Manner, uncut?: Uncut): Inside {
  const key = text.id * 4 + Number(manner.everyEscape) * 2 + Number(manner.closes)
  return insides.get(key) ?? insides.add(key, new Inside(text, manner, uncut))
}

export class Inside extends Lexeme {
  readonly accepts = false
  readonly kind = "value"
  private readonly bytes: ByteSet
  /** See LexemeBody. */
  name: string | undefined = undefined
  private escape: MatchState | undefined = undefined

  constructor(
    /** The automaton over the string's own UTF-8. */
    private readonly text: MatchState,
    private readonly manner: Manner,
    private readonly uncut: Uncut | undefined,
  ) {
    super()
    const bytes = text.nextBytes()
    this.bytes = bytes.map((word, index) => word & ~ESCAPED[index])
    if (bytes.some((word, index) => word & ESCAPED[index])) addByte(this.bytes, BACKSLASH)
    if (text.accepts && manner.closes) addByte(this.bytes, QUOTE)
  }

  next(byte: number): MatchState | null {
    if (!hasByte(this.bytes, byte)) return null
    if (byte === QUOTE) return END
    return byte === BACKSLASH ? (this.escape ??= this.afterBackslash()) : this.after(byte)
  }

  nextBytes(): ByteSet {
    return this.bytes
  }

  override plainText(): PlainText | undefined {
    return this.text.plainText()
  }

  override allowsWords(): boolean {
    return this.text.allowsWords()
  }

  override minLength(): number {
    return this.text.minLength() + 1
  }

  override bracket(rounds: number): Bracket | undefined {
    // A bare length has a faster way, in `body`.
    const sides = this.manner.everyEscape ? undefined : this.text.bracket(rounds)
    return sides && { lower: inside(sides.lower, this.manner), upper: inside(sides.upper, this.manner) }
  }

  override body(longestToken: number): LexemeBody {
    const { everyEscape } = this.manner
    const { uncut } = this
    if (uncut && uncut.room >= longestToken && uncut.room >= longestToken + longestCompletion(uncut.language)) {
      return inside(uncut.text, { everyEscape, closes: false })
    }
    // No token that stays inside can tell a lower bound on the length, or an upper one that is out of its reach.
    const room =
      this.text === utf8State(ANYTHING) ? Infinity : everyEscape ? this.plainText()?.maxCharacters : undefined
    if (room === undefined) return inside(this.text, { everyEscape, closes: false })
    const reach = room < longestToken ? room : Infinity
    const body = inside(utf8State(lengthBetween(0, reach)), { everyEscape, closes: false })
    body.name ??= `text ${reach} ${everyEscape}`
    return body
  }

  forget(): void {
    this.escape = undefined
  }

  private after(byte: number): MatchState {
    const text = this.text.next(byte)!
    if (text === this.text) return this
    const { uncut } = this
    return inside(text, this.manner, uncut && { ...uncut, text: uncut.text.next(byte)!, room: uncut.room - 1 })
  }

  private afterBackslash(): MatchState {
    if (this.manner.everyEscape) {
      anyEscape ??= new Closed(utf8State(wholeMatch({ source: ANY_ESCAPE, flags: "u" })))
      return chain(anyEscape, this.after(QUOTE))
    }
    const allowed = [...ESCAPES.keys()].filter((escape) => hasByte(this.text.nextBytes(), ESCAPES.get(escape)!))
    return words(allowed, (escape) => this.after(ESCAPES.get(escape)!))
  }
}

/** An automaton that stops at its first match, so that what follows takes over at once. */
class Closed extends MatchState {
  readonly accepts = false
  private readonly successors: MatchState[] = []

  constructor(
    private readonly state: MatchState,
    private readonly all = new Map<MatchState, Closed>(),
  ) {
    super()
  }

  next(byte: number): MatchState | null {
    return hasByte(this.nextBytes(), byte) ? (this.successors[byte] ??= this.closed(this.state.next(byte)!)) : null
  }

  nextBytes(): ByteSet {
    return this.state.nextBytes()
  }

  private closed(state: MatchState): MatchState {
    if (state.accepts) return END
    if (!this.all.has(state)) this.all.set(state, new Closed(state, this.all))
    return this.all.get(state)!
  }
}
