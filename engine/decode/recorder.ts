import type { Tokenizer } from "../models/tokenizer.ts"
import type { Appended, Dropped, Origin, Span, Token, TokenDelta } from "../program/trace.ts"
import { spell, textOf, textOffsets, toHex, wholeUpTo } from "./letters.ts"
import type { ReadSpan } from "./reading.ts"
import type { Draw } from "./sampler.ts"
import type { Piece, Tape } from "./tape.ts"

type Record = Pick<Appended, "text" | "retract" | "tokens" | "spans" | "dropped" | "loose">

/** A token of mixed origin shows the one that owes most to the model. */
const ORIGINS: Origin[] = ["generated", "forced"]

/** Turns a tape into the trace: deltas while the append runs, and its record at the end. */
export class Recorder {
  readonly #tape: Tape
  readonly #tokenizer: Tokenizer
  /** How many pieces, and letters, the tape took over from the parent. */
  readonly #inheritedPieces: number
  readonly #inheritedLetters: number
  /** How many of the parent's pieces have never changed. */
  #untouched: number
  /** The tokens of the pieces after those, as far as they have been sent and still hold. */
  readonly #tokens: Token[] = []
  #retracted = 0

  constructor(tape: Tape, tokenizer: Tokenizer) {
    this.#tape = tape
    this.#tokenizer = tokenizer
    this.#inheritedPieces = this.#untouched = tape.pieces.length
    this.#inheritedLetters = tape.letters.length
    tape.onRetract = (kept): void => {
      this.#retracted += Math.max(0, this.#untouched + this.#tokens.length - kept)
      this.#untouched = Math.min(this.#untouched, kept)
      this.#tokens.length = Math.min(this.#tokens.length, kept - this.#untouched)
    }
  }

  /** What has changed since the last call, if anything. */
  delta(): TokenDelta | undefined {
    const tokens = this.#tape.pieces.slice(this.#untouched + this.#tokens.length).map((piece) => this.#token(piece))
    const retract = this.#retracted
    this.#retracted = 0
    for (const token of tokens) this.#tokens.push(token)
    return retract > 0 || tokens.length > 0 ? { retract, tokens } : undefined
  }

  /** Call `delta` first. The spans count their letters from `start` on the tape. */
  record(spans: ReadSpan[], start: number): Record {
    const { letters, origins, dropped } = this.#tape
    const textStart = Math.max(this.#inheritedLetters, origins.lastIndexOf("marker") + 1)
    const offsets = textOffsets(letters.slice(textStart))
    const offsetOf = (letter: number): number => offsets[Math.min(letter, letters.length) - textStart]
    const measure = this.#measurer()
    return {
      text: textOf(letters.slice(textStart)),
      retract: this.#inheritedPieces - this.#untouched,
      tokens: this.#tokens,
      spans: spans.filter(isWorthKeeping).map(({ rule: { node, inferredStop }, from, to, finish, stopText }): Span => ({
        kind: node.kind,
        from: offsetOf(start + from),
        to: offsetOf(start + to),
        ...(node.name !== undefined && { name: node.name }),
        ...(node.listAppend && { listAppend: true }),
        ...(inferredStop !== undefined && { inferredStop }),
        finish,
        stopText,
        ...measure(start + from, start + to),
      })),
      dropped: dropped
        .toSorted((a, b) => a.draw.index - b.draw.index)
        .map(({ draw, why, at }): Dropped => ({ token: this.#droppedToken(draw), why, at: offsetOf(at) })),
      loose: this.#tape.loose(),
    }
  }

  #token({ id, from, to, draw, remnantOf }: Piece): Token {
    const { letters, origins } = this.#tape
    const start = wholeUpTo(letters, from)
    const text = textOf(
      letters.slice(start, wholeUpTo(letters, to)).filter((_, at) => origins[start + at] !== "marker"),
    )
    const own = origins.slice(from, to)
    const { text: raw, ...rest } = this.#spelling(id)
    return {
      text,
      origin: ORIGINS.find((origin) => own.includes(origin)) ?? "given",
      id,
      ...(raw !== text && { raw }),
      ...rest,
      ...(draw ? this.#drawn(draw) : remnantOf?.figures),
    }
  }

  #droppedToken(draw: Draw): Token {
    return { ...this.#spelling(draw.id), origin: "generated", id: draw.id, ...this.#drawn(draw) }
  }

  #spelling(id: number): Pick<Token, "text" | "bytes" | "control"> {
    const control = this.#tokenizer.controlName(id)
    return control === undefined ? spell(this.#tokenizer.bytes(id)) : { text: control, control: true }
  }

  #drawn({ id, index, held, figures }: Draw): Partial<Token> {
    const healed = Math.min(held.length, this.#tokenizer.bytes(id).length)
    return {
      ...figures,
      draw: index,
      ...(healed > 0 && { healed }),
      ...(healed < held.length && { heldBack: toHex(held) }),
    }
  }

  /** Counts the tokens that overlap a stretch of letters, and sums their log probabilities. */
  #measurer(): (from: number, to: number) => Pick<Span, "tokenCount" | "logProb"> {
    const { pieces } = this.#tape
    const pieceAt = pieces.flatMap(({ from, to }, index) => Array.from({ length: to - from }, () => index))
    const sums = [0]
    for (const { draw, remnantOf } of pieces)
      sums.push(sums[sums.length - 1] + ((draw ?? remnantOf)?.figures.logProb ?? 0))
    return (from, to) => {
      if (from >= to || to > pieceAt.length) return { tokenCount: 0, logProb: 0 }
      const [first, end] = [pieceAt[from], pieceAt[to - 1] + 1]
      return { tokenCount: end - first, logProb: sums[end] - sums[first] }
    }
  }
}

function isWorthKeeping({ rule: { node } }: ReadSpan): boolean {
  return node.name !== undefined || !["sequence", "rule", "special"].includes(node.kind)
}
