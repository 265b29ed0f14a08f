import { bytesOf, textOf, wholeUpTo } from "../decode/letters.ts"
import { Reading, splitOpening } from "../decode/reading.ts"
import { Recorder } from "../decode/recorder.ts"
import { rounded, type Draw } from "../decode/sampler.ts"
import { Tape } from "../decode/tape.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { Parse } from "../matcher/parser/parse.ts"
import { openSpans, type OpenSpan } from "../matcher/parser/threads.ts"
import type { Candidate } from "../program/trace.ts"
import { END_TOKEN, OpenVocabulary } from "./open-vocabulary.ts"
import type { ServerToken } from "./server.ts"

/**
 * The text of one append, as a server's tokens arrive. The local decoder's own reading checks them, so stops, budgets,
 * forced text and captures follow the same rules. Forced text is written at once, and the server then spells it too.
 */
export class Answer {
  readonly #vocabulary = new OpenVocabulary()
  readonly tape = new Tape({ turns: [], ids: [], loose: [] }, this.#vocabulary)
  readonly recorder = new Recorder(this.tape, this.#vocabulary)
  readonly reading: Reading
  /** Where on the tape the reading's letters start. */
  readonly start: number
  /** False once the append is complete. */
  hasChoice = true
  draws = 0
  /** How many of the letters the server has been given or has spelled. */
  #known = 0

  constructor(grammar: GrammarNode) {
    const [opening, rest] = splitOpening(grammar)
    this.reading = new Reading(rest, () => false, this.tape)
    this.tape.writeText(opening, "given")
    this.start = this.tape.letters.length
    this.#advance()
  }

  /** The bytes that are written, but that the server has yet to spell. */
  get held(): number[] {
    return this.tape.letters.slice(this.#known) as number[]
  }

  /** The append's own grammar that is being written. */
  get item(): OpenSpan | undefined {
    return this.reading.parse.threads.map(({ scope }) => [...openSpans(scope)].at(-1)).find(Boolean)
  }

  /** Starts a request, whose prompt has the text up to `length` letters, or up to the token that holds that place. */
  promptUpTo(length: number): string {
    const { letters, pieces } = this.tape
    const fits = ({ to }: { to: number }): boolean => to <= length && wholeUpTo(letters, to) === to
    this.#known = pieces.findLast((piece) => piece.draw ?? fits(piece))?.to ?? 0
    return textOf(letters.slice(0, this.#known))
  }

  /** The start of `text` that the grammar allows next. */
  fitting(text: string): string {
    const bytes = bytesOf(text)
    const { held } = this
    let parse = this.reading.parse
    for (let at = 0; at < bytes.length; at++) {
      const next = at < held.length ? (bytes[at] === held[at] ? parse : null) : parse.read(bytes[at])
      if (next === null) return textOf([...bytes.subarray(0, wholeUpTo(bytes, at))])
      if (!(next instanceof Parse)) break
      parse = next
    }
    return text
  }

  /** Takes a token that fits. */
  take(token: ServerToken): void {
    const draw = this.#draw(token)
    const bytes = this.#vocabulary.bytes(draw.id)
    this.tape.unspell(this.#known)
    this.tape.addDraw(draw)
    this.reading.draw(bytes.subarray(draw.held.length), Math.max(0, draw.held.length - bytes.length))
    this.#known += bytes.length
    this.#advance()
  }

  /** The server has ended, or with `token` has moved on. False if nothing may end here. */
  end(finish: "end" | "length", token?: ServerToken): boolean {
    const { parse } = this.reading
    const isWhole = finish === "end" && parse.accepted() !== undefined
    if (!isWhole && (token || !parse.closable())) return false
    this.#known = this.tape.letters.length
    this.tape.drop(this.#draw(token ?? { text: "" }), token ? "mismatch" : "end")
    if (isWhole) this.hasChoice = false
    else {
      this.reading.closeInnermost(finish)
      this.#advance()
    }
    return true
  }

  #advance(): void {
    this.hasChoice = this.reading.advance()
    this.tape.spell()
  }

  #draw({ text, logProb, best }: ServerToken): Draw {
    const figures = {
      ...(logProb !== undefined && { logProb: rounded(logProb, 6) }),
      ...(best && { candidates: best.map((candidate) => this.#candidate(candidate)) }),
    }
    return { id: this.#vocabulary.idOf(text), index: this.draws++, allowed: true, held: this.held, figures }
  }

  #candidate({ text, logProb }: { text: string; logProb: number }): Candidate {
    const { parse } = this.reading
    const id = this.#vocabulary.idOf(text)
    const figures = { id, logProb: rounded(logProb, 6) }
    if (id !== END_TOKEN) return { text, ...figures, allowed: this.fitting(text) === text }
    const allowed = this.held.length === 0 && (parse.accepted() ?? parse.closable()) !== undefined
    return { text: this.#vocabulary.controlName(id)!, bytes: "", ...figures, allowed }
  }
}
