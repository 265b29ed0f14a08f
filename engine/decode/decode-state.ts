import type { GrammarNode } from "../grammar/nodes.ts"
import { maskAfter } from "../matcher/masks.ts"
import type { MatchState } from "../matcher/match-state.ts"
import { allowTokens } from "../matcher/matcher.ts"
import { ParseAutomaton } from "../matcher/parser/parse-state.ts"
import type { Tokenizer } from "../models/tokenizer.ts"
import { GrammarCursor } from "./grammar-cursor.ts"
import type { Draw, TokenChoice } from "./sampler.ts"
import { symbolsOf } from "./symbols.ts"
import type { TokenBuffer } from "./token-buffer.ts"

/** What the forks of one state have in common. */
interface SharedByForks {
  tokenizer: Tokenizer
  automaton: ParseAutomaton
  /** Valid until the next choice's mask is asked for. */
  mask: Uint32Array
  /** Where in the buffer the cursor's symbols start. */
  start: number
}

/** How far a grammar has been written, in text and in tokens. Whoever holds it decides which token comes next. */
export class DecodeState {
  readonly buffer: TokenBuffer
  readonly cursor: GrammarCursor
  readonly #shared: SharedByForks

  /** The grammar starts at the end of the buffer. */
  static of(grammar: GrammarNode, buffer: TokenBuffer, tokenizer: Tokenizer): DecodeState {
    const cursor = new GrammarCursor(grammar, (token) => tokenizer.controlId(token) !== undefined, buffer)
    const mask = new Uint32Array((tokenizer.size + 31) >>> 5)
    return new DecodeState(buffer, cursor, {
      tokenizer,
      automaton: new ParseAutomaton(),
      mask,
      start: buffer.symbols.length,
    })
  }

  private constructor(buffer: TokenBuffer, cursor: GrammarCursor, shared: SharedByForks) {
    this.buffer = buffer
    this.cursor = cursor
    this.#shared = shared
  }

  get start(): number {
    return this.#shared.start
  }

  fork(): DecodeState {
    const buffer = this.buffer.fork()
    return new DecodeState(buffer, this.cursor.fork(buffer), this.#shared)
  }

  /** Puts all forced text into the context. False if the grammar is then complete. */
  fastForward(): boolean {
    const hasChoice = this.cursor.advance()
    this.buffer.tokenize()
    return hasChoice
  }

  /** Holds back what the next token may replace, and says what that token may be. */
  choice(): TokenChoice {
    const { buffer, cursor } = this
    const { tokenizer, automaton, mask, start } = this.#shared
    const { parse, committed } = cursor
    const state = automaton.stateOf(parse)
    const { held, id: settled } = this.#holdBack(state)
    const mayEnd = held.length === 0 && parse.accepted() !== undefined
    return {
      context: buffer.ids,
      generated: (penalty): number[] => {
        const from = start + cursor.startOfSpanWith(penalty)
        return buffer.tokens.filter(({ to }) => to > from).map(({ id }) => id)
      },
      held,
      settled,
      // Where the append may end, any other token ends it. Free text is the exception: a control token or a stray
      // byte is masked there, so that only an end token cuts it short.
      masked: committed?.length !== 0 && (!mayEnd || cursor.isFree()),
      sampling: cursor.sampling(),
      mask: (): Uint32Array => {
        mask.set(maskAfter(held, state, tokenizer))
        if (held.length > 0) return mask
        const controls = parse.nextControls().map((token) => tokenizer.controlId(token)!)
        return allowTokens(mask, mayEnd || parse.closable() ? [...controls, ...tokenizer.endTokens] : controls)
      },
    }
  }

  /** Whether the token ends a span or the append, and adds nothing. */
  isEndToken(id: number): boolean {
    const { tokenizer } = this.#shared
    return tokenizer.endTokens.includes(id) && !this.cursor.parse.nextControls().includes(tokenizer.controlName(id)!)
  }

  /** False if the token ends the append. */
  take(draw: Draw): boolean {
    const { buffer, cursor } = this
    const isEnd = this.isEndToken(draw.id)
    if (cursor.committed?.length === 0 && draw.option !== undefined) buffer.drop(draw, "end")
    else if (isEnd || !draw.allowed) {
      buffer.drop(draw, isEnd ? "end" : "mismatch")
      if (cursor.parse.accepted()) return false
      cursor.closeInnermost()
    } else {
      const symbols = symbolsOf(draw.id, this.#shared.tokenizer)
      buffer.addDraw(draw)
      cursor.consumeToken(symbols.slice(draw.held.length), Math.max(0, draw.held.length - symbols.length))
    }
    return true
  }

  #holdBack(state: MatchState): { held: number[]; id?: number } {
    const { committed } = this.cursor
    if (!committed) return { held: this.buffer.holdBack(state, { healing: this.cursor.heals() }) }
    // An option that is written already has no token left to record the choice, so an end token stands for it.
    return committed.length > 0
      ? this.buffer.holdBackFor(committed)
      : { held: [], id: this.#shared.tokenizer.endTokens[0] ?? 0 }
  }
}
