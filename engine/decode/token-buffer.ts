import { hasLongerToken } from "../matcher/masks.ts"
import type { MatchState } from "../matcher/match-state.ts"
import type { Marker, Tokenizer } from "../models/tokenizer.ts"
import type { Context } from "../program/runner.ts"
import type { Dropped, LooseBytes } from "../program/trace.ts"
import {
  bytesOf,
  isContinuation,
  characterBoundary,
  sharedLength,
  symbolsOf,
  tokenize,
  type InputSymbol,
} from "./symbols.ts"
import type { SymbolSink } from "./grammar-cursor.ts"
import type { Draw } from "./sampler.ts"

/** Healing looks this many tokens back. */
const HEALED_TOKENS = 4
/** New text changes the last word or two before it, and never this many tokens. */
const REOPENED_TOKENS = 32
const SPACE = 0x20

/** A token, and the range of symbols that it covers. */
export interface BufferedToken {
  id: number
  from: number
  to: number
  /** It was sampled, so it is final unless a cut reaches it. */
  draw?: Draw
  /** The sampled token that a stop or a budget cut short, if this one covers what was left of it. */
  cutFrom?: Draw
}

/**
 * The end of the model's context, as symbols and as tokens. Text after the last sampled or control token is "loose": it
 * is tokenized again with whatever is written after it, so the ids never depend on how many appends made the text. The
 * buffer starts with the end of the parent's loose text.
 */
export class TokenBuffer implements SymbolSink {
  symbols: InputSymbol[] = []
  origins: LooseBytes["origin"][] = []
  tokens: BufferedToken[] = []
  /** The context: the parent's ids before the buffer, then those of `tokens`. */
  ids: number[]
  /** Sampled tokens that were left out or cut. `at` counts symbols. */
  dropped: { draw: Draw; why: Dropped["why"]; at: number }[] = []
  /** Called before tokens are removed, with the number that stay. */
  onRetract?: (kept: number) => void
  readonly #tokenizer: Tokenizer
  /** By the symbol at which each begins. */
  #cutDraws = new Map<number, Draw>()
  /** The parent's loose bytes that are too far back to change, and so were not taken over. */
  #settled: LooseBytes[]

  constructor({ ids, loose }: Context, tokenizer: Tokenizer) {
    this.#tokenizer = tokenizer
    const first = firstToReopen(ids, loose, tokenizer)
    const symbols = ids.slice(first).flatMap((id) => symbolsOf(id, tokenizer))
    this.ids = ids.slice(0, first)
    for (const id of ids.slice(first)) this.#push(id)

    this.#settled = loose.map((run) => ({ ...run }))
    for (const symbol of symbols.reverse()) {
      const run = this.#settled.at(-1)
      this.write(symbol, run?.origin ?? "given")
      if (run && --run.length <= 0) this.#settled.pop()
    }
    this.symbols.reverse()
    this.origins.reverse()
  }

  /** A buffer that goes on from here by itself. The two share the tokens that they have so far. */
  fork(): TokenBuffer {
    const fork = new TokenBuffer({ turns: [], ids: [], loose: [] }, this.#tokenizer)
    fork.symbols = [...this.symbols]
    fork.origins = [...this.origins]
    fork.tokens = [...this.tokens]
    fork.ids = [...this.ids]
    fork.dropped = [...this.dropped]
    fork.#cutDraws = new Map(this.#cutDraws)
    fork.#settled = this.#settled
    return fork
  }

  write(symbol: InputSymbol, origin: LooseBytes["origin"]): void {
    this.symbols.push(symbol)
    this.origins.push(origin)
  }

  writeText(text: string, origin: LooseBytes["origin"]): void {
    for (const byte of bytesOf(text)) this.write(byte, origin)
  }

  writeMarker(marker: Marker): void {
    for (const part of marker) {
      if (typeof part === "string") this.writeText(part, "marker")
      else for (const symbol of symbolsOf(part, this.#tokenizer)) this.write(symbol, "marker")
    }
  }

  /** Tokenizes the loose symbols. Tokens that come out the same stay. */
  tokenize(): void {
    let index = this.#firstLoose()
    const ids = tokenize(this.#after(index), this.#tokenizer)
    for (const id of ids) {
      if (this.tokens[index]?.id !== id) {
        this.#keep(index)
        const token = this.#push(id)
        for (let at = token.from; at < token.to; at++) token.cutFrom ??= this.#cutDraws.get(at)
      }
      index++
    }
    this.#keep(index)
  }

  /** The ids that the context would have with these bytes after it. */
  idsWith(bytes: Iterable<number>): number[] {
    const index = this.#firstLoose()
    const loose = tokenize([...this.#after(index), ...bytes], this.#tokenizer)
    return [...this.ids.slice(0, this.ids.length - (this.tokens.length - index)), ...loose]
  }

  /** Takes back the tokens that stand in the way of these bytes' own. Gives their bytes, and the first token to come. */
  holdBackFor(bytes: Iterable<number>): { held: number[]; id: number } {
    const ids = this.idsWith(bytes)
    const shared = sharedLength(ids, this.ids)
    this.#keep(this.tokens.length - (this.ids.length - shared))
    return { held: this.#after(this.tokens.length) as number[], id: ids[shared] }
  }

  /** Takes back the last loose tokens if a longer legal one could span the boundary. Gives their bytes. */
  holdBack(state: MatchState, { healing }: { healing: boolean }): number[] {
    const pending = (index: number): number[] => this.#after(index) as number[]
    // Text that a stop left of a sampled token is not healed: the model would pick the same token and stop again.
    const reach = healing && this.origins.at(-1) !== "generated" ? HEALED_TOKENS : 0
    for (let index = this.#firstLoose(reach); index < this.tokens.length; index++) {
      // A role marker keeps its tokens, except for a last space, which belongs to the next word.
      const { from } = this.tokens[index]
      if (this.origins[from] === "marker" && (this.symbols[from] !== SPACE || this.origins[from + 1] === "marker"))
        continue
      if (hasLongerToken(this.#tokenizer, pending(index), state)) this.#keep(index)
    }
    return pending(this.tokens.length)
  }

  /** Takes back the tokens past the first `length` symbols, and leaves the symbols. */
  untokenize(length: number): void {
    this.#keep(this.tokens.findLastIndex(({ to }) => to <= length) + 1)
  }

  /** After a failure: drops an unfinished character, and tokenizes the rest. */
  cutToWholeCharacter(): void {
    this.cut(this.symbols.length - characterBoundary(this.symbols, this.symbols.length), "length")
    this.tokenize()
  }

  /** Adds a sampled token. Its symbols past the held-back ones are yet to be written. */
  addDraw(draw: Draw): void {
    this.#push(draw.id).draw = draw
  }

  drop(draw: Draw, why: Dropped["why"]): void {
    this.dropped.push({ draw, why, at: this.symbols.length })
  }

  cut(count: number, why: Dropped["why"]): void {
    const length = (this.origins.length = this.symbols.length -= count)
    const kept = this.tokens.findLastIndex(({ to }) => to <= length) + 1
    for (const { draw, from } of this.tokens.slice(kept)) {
      if (!draw) continue
      this.drop(draw, why)
      if (from + draw.held.length < length) this.#cutDraws.set(from + draw.held.length, draw)
    }
    this.#keep(kept)
  }

  /** For the next append's context. It starts at a whole character. */
  loose(): LooseBytes[] {
    const first = this.tokens.slice(this.#firstLoose()).find(({ from }) => !isContinuation(this.symbols[from]))
    const runs = first?.from === 0 ? this.#settled.map((run) => ({ ...run })) : []
    for (const origin of this.origins.slice(first?.from ?? Infinity)) {
      if (runs.at(-1)?.origin === origin) runs[runs.length - 1].length++
      else runs.push({ origin, length: 1 })
    }
    return runs
  }

  /** The symbols that follow the first `count` tokens. */
  #after(count: number): InputSymbol[] {
    return this.symbols.slice(this.tokens[count - 1]?.to ?? 0)
  }

  #firstLoose(reach = Infinity): number {
    const isLoose = ({ draw, from }: BufferedToken): boolean => !draw && typeof this.symbols[from] === "number"
    let index = this.tokens.length
    while (index > Math.max(0, this.tokens.length - reach) && isLoose(this.tokens[index - 1])) index--
    return index
  }

  #push(id: number): BufferedToken {
    const from = this.tokens.at(-1)?.to ?? 0
    const token = { id, from, to: from + Math.max(1, this.#tokenizer.bytes(id).length) }
    this.tokens.push(token)
    this.ids.push(id)
    return token
  }

  #keep(count: number): void {
    if (count >= this.tokens.length) return
    this.onRetract?.(count)
    this.ids.length -= this.tokens.length - count
    this.tokens.length = count
  }
}

/**
 * The first of the context's tokens that new text may change. In long loose text that is one near the end, from which
 * the rest gets the same tokens on its own. So an append costs what it adds, however much text is before it.
 */
function firstToReopen(ids: readonly number[], loose: LooseBytes[], tokenizer: Tokenizer): number {
  let left = loose.reduce((sum, { length }) => sum + length, 0)
  let first = ids.length
  for (; left > 0 && first > 0; left -= tokenizer.bytes(ids[--first]).length) {
    const count = ids.length - first
    if (count < REOPENED_TOKENS || count > 2 * REOPENED_TOKENS || isContinuation(tokenizer.bytes(ids[first])[0]))
      continue
    const tail = ids.slice(first)
    const symbols = tail.flatMap((id) => symbolsOf(id, tokenizer))
    if (tokenize(symbols, tokenizer).join() === tail.join()) break
  }
  while (first < ids.length && isContinuation(tokenizer.bytes(ids[first])[0])) first++
  return first
}
