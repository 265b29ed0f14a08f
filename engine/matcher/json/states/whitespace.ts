import type { JsonWhitespace } from "../../../grammar/nodes.ts"
import { addByte, type ByteSet, hasByte, noBytes } from "../../byte-set.ts"
import type { MatchState } from "../../match-state.ts"
import { MAX_GAP } from "./boundary-tokens.ts"
import { chain, END, Punctuation } from "./combinators.ts"
import { Lexeme } from "./mask.ts"

const WHITESPACE: ByteSet = [0x20, 0x09, 0x0a, 0x0d].reduce(addByte, noBytes())

/** Where whitespace goes. Each function puts what is allowed before the state that it is given. */
export interface Spacing {
  /** Inside brackets, and before a comma or colon. */
  gap(after: MatchState): MatchState
  /** After a comma or colon. */
  separator(after: MatchState): MatchState
}

/** Up to `room` characters of whitespace. */
class Gap extends Lexeme {
  readonly kind = "gap"
  readonly accepts = true
  readonly name: string
  private readonly shorter: MatchState

  constructor(room: number) {
    super()
    this.name = `gap ${room}`
    this.shorter = room > 1 ? new Gap(room - 1) : END
  }

  next(byte: number): MatchState | null {
    return hasByte(WHITESPACE, byte) ? this.shorter : null
  }

  nextBytes(): ByteSet {
    return WHITESPACE
  }
}

const GAP = new Gap(MAX_GAP)
const SPACE = new Punctuation(" ", () => END)

const none = (after: MatchState): MatchState => after
const any = (after: MatchState): MatchState => chain(GAP, after)

export const SPACINGS: Record<JsonWhitespace, Spacing> = {
  compact: { gap: none, separator: none },
  spaced: { gap: none, separator: (after) => chain(SPACE, after) },
  flexible: { gap: any, separator: any },
}
