// Masks for JSON states, put together from parts. A state is a whole stack, so it is seldom met twice, and a cache of
// whole masks would be of little use. But nearly every token stays inside the current string, number or run of
// whitespace, where the stack does not matter. Those come from the cached mask of a state that all stacks share, and
// only the few hundred tokens that can cross the lexeme's end are tried against the stack itself.

import type { Tokenizer } from "../../../models/tokenizer.ts"
import { withinBudget } from "../../budget.ts"
import { maskOf } from "../../masks.ts"
import { MatchState } from "../../match-state.ts"
import { spellingsOf, trieOf } from "../../token-trie.ts"
import { BoundaryTokens, type LexemeKind, type StringEnd } from "./boundary-tokens.ts"

/** A much-used state. With a `name` it is the same for all schemas, and its mask is a fact about the vocabulary. */
export type LexemeBody = MatchState & { readonly name?: string }

/** Collects the parts of one mask. */
export class Outline {
  readonly shared: LexemeBody[] = []
  readonly walks: { state: MatchState; kind: LexemeKind | undefined; end: StringEnd | undefined }[] = []

  /** `longestToken` is in bytes. */
  constructor(readonly longestToken: number) {}

  /** Adds every token that a much-used state allows. */
  share(state: LexemeBody): void {
    if (!this.shared.includes(state)) this.shared.push(state)
  }

  /** Adds the tokens of one kind, or of any, that `state` allows. `end` is a faster way to the same tokens. */
  walk(state: MatchState, kind?: LexemeKind, end?: StringEnd): void {
    this.walks.push({ state, kind, end })
  }
}

/** A state that has the rest of the document behind it. */
export abstract class JsonState extends MatchState {
  /** Names the parts of this state's mask. False if that would be slower than the usual way. */
  outline(parts: Outline): boolean {
    parts.walk(this)
    return true
  }

  override ownMask(tokenizer: Tokenizer): Uint32Array | undefined {
    let assembler = assemblers.get(tokenizer)
    if (!assembler) assemblers.set(tokenizer, (assembler = new Assembler(tokenizer)))
    return assembler.maskOf(this)
  }
}

/** A string's inside, a number or whitespace, with nothing behind it. */
export abstract class Lexeme extends MatchState {
  /** The tokens that can go on past its end. */
  abstract readonly kind: LexemeKind

  /** A much-used state that allows the same tokens, of those that do not cross. */
  body(_longestToken: number): LexemeBody {
    return this
  }
}

export function outlineOf(state: MatchState, parts: Outline): boolean {
  if (state instanceof JsonState) return state.outline(parts)
  parts.walk(state)
  return true
}

const assemblers = new WeakMap<Tokenizer, Assembler>()

class Assembler {
  private readonly boundaries: BoundaryTokens
  private readonly named = new Map<string, Uint32Array>()
  private readonly longestToken: number
  private readonly mask: Uint32Array
  /** The id of the state whose mask is in `mask`. Inside a string, it is asked for again and again. */
  private latest = -1

  constructor(private readonly tokenizer: Tokenizer) {
    const spellings = spellingsOf(tokenizer)
    this.boundaries = new BoundaryTokens(spellings)
    this.longestToken = spellings.starts.reduce(
      (most, start, id, starts) => Math.max(most, start - (starts[id - 1] ?? 0)),
      0,
    )
    this.mask = new Uint32Array((tokenizer.size + 31) >>> 5)
  }

  maskOf(state: JsonState): Uint32Array | undefined {
    return state.id === this.latest ? this.mask : withinBudget(() => this.assemble(state))
  }

  private assemble(state: JsonState): Uint32Array | undefined {
    const { mask, boundaries, tokenizer } = this
    const parts = new Outline(this.longestToken)
    if (!state.outline(parts)) return undefined

    this.latest = -1
    const first = parts.shared.pop()
    if (first) mask.set(this.maskOfBody(first))
    else mask.fill(0)
    for (const shared of parts.shared) addMask(mask, this.maskOfBody(shared))
    for (const { state: part, kind, end } of parts.walks) {
      if (end) boundaries.addClosing(kind!, end, mask)
      else part.walk(kind ? boundaries.tries[kind] : trieOf(tokenizer), 0, mask)
    }
    this.latest = state.id
    return mask
  }

  private maskOfBody(body: LexemeBody): Uint32Array {
    const { name } = body
    if (name === undefined) return maskOf(body, this.tokenizer)
    let mask = this.named.get(name)
    if (!mask) this.named.set(name, (mask = maskOf(body, this.tokenizer).slice()))
    return mask
  }
}

function addMask(mask: Uint32Array, more: Uint32Array): void {
  for (let word = 0; word < mask.length; word++) mask[word] |= more[word]
}
