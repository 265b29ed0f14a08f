import type { Grammar } from "../grammar/grammar.ts"
import { toNode } from "../grammar/parts.ts"
import { resolveTokens } from "./token-ids.ts"
import type { Tokenizer } from "../models/tokenizer.ts"
import { maskOf } from "./masks.ts"
import type { MatchState } from "./match-state.ts"
import { compile } from "./parser/compile.ts"
import { literalsState } from "./parser/literals.ts"
import { ParseAutomaton, ParseState } from "./parser/parse-state.ts"
import { Parse } from "./parser/parse.ts"
import { Overshoot } from "./parser/stops.ts"

const FINISHED = literalsState([""])

/**
 * Says which tokens a grammar allows, for those who run their own token loop. It knows only the language: budgets,
 * captures and end tokens are the loop's business, and `canEnd` says where an end token would do.
 */
export class Matcher {
  private readonly tokenizer: Tokenizer
  private state: MatchState
  /** Its own, so that neither another matcher nor the caller can spoil a mask that is cached. */
  private buffer?: Uint32Array

  /** Throws if the grammar is refused. */
  constructor(grammar: Grammar, tokenizer: Tokenizer) {
    const first = compile(
      resolveTokens(toNode(grammar), tokenizer),
      (token) => tokenizer.controlId(token) !== undefined,
    )
    this.tokenizer = tokenizer
    this.state = new ParseAutomaton().stateOf(Parse.of(first))
  }

  /** Bit `id & 31` of word `id >>> 5` is set for each token allowed next. Valid until the next call. */
  mask(): Uint32Array {
    const mask = (this.buffer ??= new Uint32Array((this.tokenizer.size + 31) >>> 5))
    mask.set(maskOf(this.state, this.tokenizer))
    if (!(this.state instanceof ParseState)) return mask
    const controls = this.state.nextControls().map((token) => this.tokenizer.controlId(token)!)
    return allowTokens(mask, controls)
  }

  /** Moves past a token. Gives false, and changes nothing, if it is not allowed. */
  consume(id: number): boolean {
    const next = Number.isInteger(id) && id >= 0 && id < this.tokenizer.size ? this.after(id) : null
    if (next) this.state = next instanceof Overshoot ? (next.after ?? FINISHED) : next
    return next !== null
  }

  canEnd(): boolean {
    return this.state.accepts
  }

  clone(): Matcher {
    return Object.assign(Object.create(Matcher.prototype) as Matcher, this, { buffer: undefined })
  }

  private after(id: number): MatchState | null {
    let state: MatchState | null = this.state
    const bytes = this.tokenizer.bytes(id)
    if (bytes.length === 0) {
      const control = this.tokenizer.controlName(id)
      return control !== undefined && state instanceof ParseState ? state.nextControl(control) : null
    }
    for (let at = 0; state && at < bytes.length; at++) state = state.next(bytes[at])
    return state
  }
}

export function allowTokens(mask: Uint32Array, ids: readonly number[]): Uint32Array {
  for (const id of ids) mask[id >>> 5] |= 1 << id
  return mask
}

export function isAllowed(mask: Uint32Array, id: number): boolean {
  return (mask[id >>> 5] & (1 << id)) !== 0
}
