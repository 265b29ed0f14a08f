import type { Tokenizer } from "../models/tokenizer.ts"
import type { Appended, Dropped, Origin, Span, Token, TokenDelta } from "../program/trace.ts"
import { toHex } from "../text.ts"
import { displayBytes, textOf, textOffsets, characterBoundary } from "./symbols.ts"
import type { MatchedSpan } from "./grammar-cursor.ts"
import type { Draw } from "./sampler.ts"
import type { BufferedToken, TokenBuffer } from "./token-buffer.ts"

type AppendRecord = Pick<Appended, "text" | "retract" | "tokens" | "spans" | "dropped" | "loose">

/** A token that was not sampled, and whose bytes have several origins, takes the first of these that it has. */
const ORIGINS: Origin[] = ["generated", "forced"]

/** Turns a buffer into the trace: deltas while the append runs, and its record at the end. */
export class TraceRecorder {
  readonly #buffer: TokenBuffer
  readonly #tokenizer: Tokenizer
  /** How many tokens, and symbols, the buffer took over from the parent. */
  readonly #inheritedTokens: number
  readonly #inheritedSymbols: number
  /** How many of the parent's tokens have never changed. */
  #untouched: number
  /** The trace tokens after those, as far as they have been sent and not taken back. */
  readonly #tokens: Token[] = []
  /** Of the parent's tokens before those of the buffer, how many are taken back. */
  readonly #replaced: number
  #retracted: number

  constructor(buffer: TokenBuffer, tokenizer: Tokenizer, replaced = 0) {
    this.#replaced = this.#retracted = replaced
    this.#buffer = buffer
    this.#tokenizer = tokenizer
    this.#inheritedTokens = this.#untouched = buffer.tokens.length
    this.#inheritedSymbols = buffer.symbols.length
    buffer.onRetract = (kept): void => {
      this.#retracted += Math.max(0, this.#untouched + this.#tokens.length - kept)
      this.#untouched = Math.min(this.#untouched, kept)
      this.#tokens.length = Math.min(this.#tokens.length, kept - this.#untouched)
    }
  }

  /** What has changed since the last call, if anything. */
  delta(): TokenDelta | undefined {
    const tokens = this.#buffer.tokens.slice(this.#untouched + this.#tokens.length).map((token) => this.#token(token))
    const retract = this.#retracted
    this.#retracted = 0
    for (const token of tokens) this.#tokens.push(token)
    return retract > 0 || tokens.length > 0 ? { retract, tokens } : undefined
  }

  /** Call `delta` first. The spans count their symbols from `start` in the buffer. */
  record(spans: MatchedSpan[], start: number): AppendRecord {
    const { symbols, origins, dropped } = this.#buffer
    const textStart = Math.max(this.#inheritedSymbols, origins.lastIndexOf("marker") + 1)
    const offsets = textOffsets(symbols.slice(textStart))
    const offsetOf = (symbol: number): number => offsets[Math.min(symbol, symbols.length) - textStart]
    const measure = this.#measurer()
    return {
      text: textOf(symbols.slice(textStart)),
      retract: this.#replaced + this.#inheritedTokens - this.#untouched,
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
      loose: this.#buffer.loose(),
    }
  }

  #token({ id, from, to, draw, cutFrom }: BufferedToken): Token {
    const { symbols, origins } = this.#buffer
    const start = characterBoundary(symbols, from)
    const text = textOf(
      symbols.slice(start, characterBoundary(symbols, to)).filter((_, at) => origins[start + at] !== "marker"),
    )
    const own = origins.slice(from, to)
    const { text: raw, ...rest } = this.#display(id)
    return {
      text,
      origin: draw ? "generated" : (ORIGINS.find((origin) => own.includes(origin)) ?? "given"),
      id,
      ...(raw !== text && { raw }),
      ...rest,
      ...(draw ? this.#drawn(draw) : cutFrom?.figures),
    }
  }

  #droppedToken(draw: Draw): Token {
    return { ...this.#display(draw.id), origin: "generated", id: draw.id, ...this.#drawn(draw) }
  }

  #display(id: number): Pick<Token, "text" | "bytes" | "control"> {
    const control = this.#tokenizer.controlName(id)
    return control === undefined ? displayBytes(this.#tokenizer.bytes(id)) : { text: control, control: true }
  }

  #drawn({ id, index, held, option, figures }: Draw): Partial<Token> {
    const healed = Math.min(held.length, this.#tokenizer.bytes(id).length)
    return {
      ...figures,
      draw: index,
      ...(option !== undefined && { option }),
      ...(healed > 0 && { healed }),
      ...(healed < held.length && { heldBack: toHex(held) }),
    }
  }

  /** Counts the tokens that overlap a stretch of symbols, and sums their log probabilities. */
  #measurer(): (from: number, to: number) => Pick<Span, "tokenCount" | "logProb"> {
    const { tokens } = this.#buffer
    const tokenAt = tokens.flatMap(({ from, to }, index) => Array.from({ length: to - from }, () => index))
    const sums = [0]
    for (const { draw, cutFrom } of tokens) sums.push(sums[sums.length - 1] + ((draw ?? cutFrom)?.figures.logProb ?? 0))
    return (from, to) => {
      if (from >= to || to > tokenAt.length) return { tokenCount: 0, logProb: 0 }
      const [first, end] = [tokenAt[from], tokenAt[to - 1] + 1]
      return { tokenCount: end - first, logProb: sums[end] - sums[first] }
    }
  }
}

function isWorthKeeping({ rule: { node } }: MatchedSpan): boolean {
  return node.name !== undefined || !["sequence", "rule", "rules", "special"].includes(node.kind)
}
