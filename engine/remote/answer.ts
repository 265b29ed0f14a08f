import { bytesOf, textOf, characterBoundary } from "../decode/symbols.ts"
import { GrammarCursor, splitOpening, type OpenSelect } from "../decode/grammar-cursor.ts"
import { TraceRecorder } from "../decode/recorder.ts"
import { rounded, type Draw } from "../decode/sampler.ts"
import { TokenBuffer } from "../decode/token-buffer.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { Parse } from "../matcher/parser/parse.ts"
import { openSpans, type OpenSpan } from "../matcher/parser/threads.ts"
import type { Candidate } from "../program/trace.ts"
import { END_TOKEN, PlaceholderTokenizer } from "./placeholder-tokenizer.ts"
import type { ServerToken } from "./server.ts"

/**
 * The text of one append, as a server's tokens arrive. The local decoder's cursor checks them, so stops, limits,
 * forced text and captures follow the same rules. Forced text is written at once, and the server then writes it too.
 */
export class StreamedAnswer {
  readonly #tokenizer = new PlaceholderTokenizer()
  readonly buffer = new TokenBuffer({ turns: [], ids: [], loose: [] }, this.#tokenizer)
  readonly recorder = new TraceRecorder(this.buffer, this.#tokenizer)
  readonly cursor: GrammarCursor
  /** Where in the buffer the cursor's symbols start. */
  readonly start: number
  /** False once the append is complete. */
  hasChoice = true
  draws = 0
  /** How many of the symbols the server has been given or has written. */
  #onServer = 0

  constructor(grammar: GrammarNode) {
    const [opening, rest] = splitOpening(grammar)
    this.cursor = new GrammarCursor(rest, () => false, this.buffer)
    this.buffer.writeText(opening, "given")
    this.start = this.buffer.symbols.length
    this.#advance()
  }

  /** The bytes that are written, but that the server has yet to write. */
  get held(): number[] {
    return this.buffer.symbols.slice(this.#onServer) as number[]
  }

  /** The append's own grammar that is being written. */
  get item(): OpenSpan | undefined {
    return this.cursor.parse.threads.map(({ scope }) => [...openSpans(scope)].at(-1)).find(Boolean)
  }

  /** The `select` with `whole` whose option is to be chosen now. The server decides whether one with rivals is entered. */
  get wholeSelect(): OpenSelect | undefined {
    const select = this.cursor.openSelect({ whole: true })
    return select?.hasRivals ? undefined : select
  }

  /** Starts a request, whose prompt has the text up to `length` symbols, or up to the token that holds that place. */
  promptUpTo(length: number): string {
    const { symbols, tokens } = this.buffer
    const fits = ({ to }: { to: number }): boolean => to <= length && characterBoundary(symbols, to) === to
    this.#onServer = tokens.findLast((token) => token.draw ?? fits(token))?.to ?? 0
    return textOf(symbols.slice(0, this.#onServer))
  }

  /** The start of `text` that the grammar allows next. */
  allowedPrefix(text: string): string {
    const bytes = bytesOf(text)
    const { held } = this
    let parse = this.cursor.parse
    for (let at = 0; at < bytes.length; at++) {
      const next = at < held.length ? (bytes[at] === held[at] ? parse : null) : parse.read(bytes[at])
      if (next === null) return textOf([...bytes.subarray(0, characterBoundary(bytes, at))])
      if (!(next instanceof Parse)) break
      parse = next
    }
    return text
  }

  /** Takes a token that fits. */
  take(token: ServerToken, option?: string): void {
    const draw = { ...this.#draw(token), option }
    const bytes = this.#tokenizer.bytes(draw.id)
    this.buffer.untokenize(this.#onServer)
    this.buffer.addDraw(draw)
    this.cursor.consumeToken(bytes.subarray(draw.held.length), Math.max(0, draw.held.length - bytes.length))
    this.#onServer += bytes.length
    this.#advance()
  }

  /** Starts a request about the open `select`. Gives its prompt, and the text that would follow for each option. */
  promptUpToSelect({ span, options }: OpenSelect): { prompt: string; endings: string[] } {
    const prompt = this.promptUpTo(this.start + span.from.length)
    return { prompt, endings: Array.from(options.values(), (rest) => textOf([...this.held, ...rest])) }
  }

  /** Writes an option of the open `select`, as one token. */
  takeOption(option: string, logProb?: number): void {
    const { span } = this.cursor.commit(option)
    this.promptUpTo(this.start + span.from.length)
    const rest = this.cursor.committed!
    if (rest.length > 0) return this.take({ text: textOf([...this.held, ...rest]), logProb }, option)
    this.#onServer = this.buffer.symbols.length
    this.buffer.drop({ ...this.#draw({ text: "" }), option }, "end")
    this.#advance()
  }

  /** Takes what fits of a text that used up the item's `maxTokens`, and closes the item. */
  takeAndClose(text: string): void {
    this.cursor.exhaust(this.item!)
    this.take({ text: this.allowedPrefix(text) })
  }

  /** The server has ended, or with `token` has moved on. False if nothing may end here. */
  end(finish: "end" | "length", token?: ServerToken): boolean {
    const { parse } = this.cursor
    const isWhole = finish === "end" && parse.accepted() !== undefined
    if (!isWhole && (token || !parse.closable())) return false
    this.#onServer = this.buffer.symbols.length
    this.buffer.drop(this.#draw(token ?? { text: "" }), token ? "mismatch" : "end")
    if (isWhole) this.hasChoice = false
    else {
      this.cursor.closeInnermost(finish)
      this.#advance()
    }
    return true
  }

  #advance(): void {
    this.hasChoice = this.cursor.advance()
    this.buffer.tokenize()
  }

  #draw({ text, logProb, best }: ServerToken): Draw {
    const figures = {
      ...(logProb !== undefined && { logProb: rounded(logProb, 6) }),
      ...(best && { candidates: best.map((candidate) => this.#candidate(candidate)) }),
    }
    return { id: this.#tokenizer.idOf(text), index: this.draws++, allowed: true, held: this.held, figures }
  }

  #candidate({ text, logProb }: { text: string; logProb: number }): Candidate {
    const { parse } = this.cursor
    const id = this.#tokenizer.idOf(text)
    const figures = { id, logProb: rounded(logProb, 6) }
    if (id !== END_TOKEN) return { text, ...figures, allowed: this.allowedPrefix(text) === text }
    const allowed = this.held.length === 0 && (parse.accepted() ?? parse.closable()) !== undefined
    return { text: this.#tokenizer.controlName(id)!, bytes: "", ...figures, allowed }
  }
}
