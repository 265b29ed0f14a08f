import { hasLongerToken } from "../matcher/masks.ts"
import type { MatchState } from "../matcher/match-state.ts"
import type { Letter } from "../matcher/parser/steps.ts"
import type { Marker, Tokenizer } from "../models/tokenizer.ts"
import type { Context } from "../program/runner.ts"
import type { Dropped, LooseBytes } from "../program/trace.ts"
import { bytesOf, isContinuation, wholeUpTo } from "./letters.ts"
import type { Writer } from "./reading.ts"
import type { Draw } from "./sampler.ts"
import { lettersOf, tokenize } from "./tokenize.ts"

/** Healing looks this many tokens back. */
const HEALED_TOKENS = 4
const SPACE = 0x20

/** A token, and the letters that it spells. */
export interface Piece {
  id: number
  from: number
  to: number
  /** It was sampled, so it is final unless a cut reaches it. */
  draw?: Draw
  /** It spells what a cut left of this sampled token. */
  remnantOf?: Draw
}

/**
 * The end of the model's context, as letters and as the tokens that spell them. It starts with the parent's loose
 * bytes. Letters written after the last sampled or control token have no tokens until `spell`, which tokenizes them as
 * a whole, so the ids never depend on how many appends made the text.
 */
export class Tape implements Writer {
  readonly letters: Letter[] = []
  readonly origins: LooseBytes["origin"][] = []
  readonly pieces: Piece[] = []
  /** The whole context: the parent's final ids, then those of the pieces. */
  readonly ids: number[]
  /** Sampled tokens that are not among the pieces. `at` counts letters. */
  readonly dropped: { draw: Draw; why: Dropped["why"]; at: number }[] = []
  /** Called before pieces are removed, with the number that stay. */
  onRetract?: (kept: number) => void
  readonly #tokenizer: Tokenizer
  /** By the letter at which each begins. */
  readonly #remnants = new Map<number, Draw>()

  constructor({ ids, loose }: Context, tokenizer: Tokenizer) {
    this.#tokenizer = tokenizer
    const origins = loose.flatMap(({ origin, length }) => Array.from({ length }, () => origin))
    let final = ids.length
    for (let length = 0; length < origins.length && final > 0;) length += tokenizer.bytes(ids[--final]).length
    this.ids = ids.slice(0, final)
    for (const id of ids.slice(final)) {
      this.#push(id)
      for (const letter of lettersOf(id, tokenizer)) this.write(letter, origins[this.letters.length] ?? "given")
    }
  }

  write(letter: Letter, origin: LooseBytes["origin"]): void {
    this.letters.push(letter)
    this.origins.push(origin)
  }

  writeText(text: string, origin: LooseBytes["origin"]): void {
    for (const byte of bytesOf(text)) this.write(byte, origin)
  }

  writeMarker(marker: Marker): void {
    for (const part of marker) {
      if (typeof part === "string") this.writeText(part, "marker")
      else for (const letter of lettersOf(part, this.#tokenizer)) this.write(letter, "marker")
    }
  }

  /** Tokenizes the loose letters. Pieces that come out the same stay. */
  spell(): void {
    let index = this.#firstLoose()
    const ids = tokenize(this.letters.slice(this.pieces[index - 1]?.to ?? 0), this.#tokenizer)
    for (const id of ids) {
      if (this.pieces[index]?.id !== id) {
        this.#keep(index)
        const piece = this.#push(id)
        for (let at = piece.from; at < piece.to; at++) piece.remnantOf ??= this.#remnants.get(at)
      }
      index++
    }
    this.#keep(index)
  }

  /** Takes back the last loose tokens if a longer legal one could span the boundary. Gives the bytes left unspelled. */
  holdBack(state: MatchState, { healing }: { healing: boolean }): number[] {
    const unspelled = (index: number): number[] => this.letters.slice(this.pieces[index - 1]?.to ?? 0) as number[]
    // What a stop left of a token is the model's own text: held back, it would only be offered the same stop again.
    const reach = healing && this.origins.at(-1) !== "generated" ? HEALED_TOKENS : 0
    for (let index = this.#firstLoose(reach); index < this.pieces.length; index++) {
      // A role marker stays as its template spells it, but for a last space, which belongs to the next word.
      const { from } = this.pieces[index]
      if (this.origins[from] === "marker" && (this.letters[from] !== SPACE || this.origins[from + 1] === "marker"))
        continue
      if (hasLongerToken(this.#tokenizer, unspelled(index), state)) this.#keep(index)
    }
    return unspelled(this.pieces.length)
  }

  /** Takes back the tokens past the first `length` letters, and leaves the letters. */
  unspell(length: number): void {
    this.#keep(this.pieces.findLastIndex(({ to }) => to <= length) + 1)
  }

  /** After a failure: leaves whole characters, all spelled. */
  cutToWholeCharacter(): void {
    this.cut(this.letters.length - wholeUpTo(this.letters, this.letters.length), "length")
    this.spell()
  }

  /** Adds a sampled token. Its letters past the held-back ones are yet to be written. */
  addDraw(draw: Draw): void {
    this.#push(draw.id).draw = draw
  }

  drop(draw: Draw, why: Dropped["why"]): void {
    this.dropped.push({ draw, why, at: this.letters.length })
  }

  cut(count: number, why: Dropped["why"]): void {
    const length = (this.origins.length = this.letters.length -= count)
    const kept = this.pieces.findLastIndex(({ to }) => to <= length) + 1
    for (const { draw, from } of this.pieces.slice(kept)) {
      if (!draw) continue
      this.drop(draw, why)
      if (from + draw.held.length < length) this.#remnants.set(from + draw.held.length, draw)
    }
    this.#keep(kept)
  }

  /** For the next append's context. It starts at a whole character. */
  loose(): LooseBytes[] {
    const first = this.pieces.slice(this.#firstLoose()).find(({ from }) => !isContinuation(this.letters[from]))
    const runs: LooseBytes[] = []
    for (const origin of this.origins.slice(first?.from ?? Infinity)) {
      if (runs.at(-1)?.origin === origin) runs[runs.length - 1].length++
      else runs.push({ origin, length: 1 })
    }
    return runs
  }

  #firstLoose(reach = Infinity): number {
    const isLoose = ({ draw, from }: Piece): boolean => !draw && typeof this.letters[from] === "number"
    let index = this.pieces.length
    while (index > Math.max(0, this.pieces.length - reach) && isLoose(this.pieces[index - 1])) index--
    return index
  }

  #push(id: number): Piece {
    const from = this.pieces.at(-1)?.to ?? 0
    const piece = { id, from, to: from + Math.max(1, this.#tokenizer.bytes(id).length) }
    this.pieces.push(piece)
    this.ids.push(id)
    return piece
  }

  #keep(count: number): void {
    if (count >= this.pieces.length) return
    this.onRetract?.(count)
    this.ids.length -= this.pieces.length - count
    this.pieces.length = count
  }
}
