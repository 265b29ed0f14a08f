import type { ChatRole } from "../program/messages.ts"
import type { ToolFormat } from "./tool-format.ts"

export interface Tokenizer {
  /** One more than the highest id. A model may give more logits than this; the rest are never sampled. */
  readonly size: number
  /** The tokens with which the model ends its text, the turn's closer among them. All are control tokens. */
  readonly endTokens: readonly number[]
  /** What a plain completion starts with: the model's beginning-of-text token, if it uses one. */
  readonly startTokens: readonly number[]
  /** What stands between turns. Absent if the model has no chat template. */
  readonly chat?: ChatFormat
  /** Ids whose bytes are exactly those of `text`, never a control token. Throws if a character has no token. */
  encode(text: string): number[]
  /** Whether the model expects a prefix space before `text`, after the control token `previous` or at the very start. */
  addsSpace?(text: string, previous?: number): boolean
  /** The bytes that a token adds to the text. None for a control token or an unused id. */
  bytes(id: number): Uint8Array
  /** The name of a control token, or undefined for any other. */
  controlName(id: number): string | undefined
  controlId(name: string): number | undefined
}

/** What stands between the contents of turns: control tokens by id, and ordinary text. */
export type Marker = readonly (number | string)[]

export interface ChatFormat {
  /**
   * Closes the turn of `previous`, or starts the conversation if that is null, and opens a turn of `next`.
   * It holds all that the template puts there, such as a beginning-of-text token or a default system turn.
   */
  between(previous: ChatRole | null, next: ChatRole): Marker
  /** Absent if the template has no format for tools, or one that cannot be derived. */
  readonly tools?: ToolFormat
  /** For a reasoning model: what follows the assistant's opener. */
  readonly thinking?: {
    /** Opens a thought. */
    open: Marker
    /** Closes it. The first piece is the control token with which the model ends its thought. */
    close: Marker
    /** Stands in for the thought when thinking is off. */
    off: Marker
    /** Stands in for it in earlier turns, where that differs from `off`. */
    past?: Marker
  }
}
