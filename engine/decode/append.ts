import { EspalierError, throwIfAborted } from "../errors.ts"
import { childrenOf, type GrammarNode } from "../grammar/nodes.ts"
import { maskAfter } from "../matcher/masks.ts"
import { allowTokens } from "../matcher/matcher.ts"
import { ParseAutomaton } from "../matcher/parser/parse-state.ts"
import type { Backend } from "../models/backend.ts"
import { AppendError, type AppendRequest, type RunOptions } from "../program/runner.ts"
import type { Appended } from "../program/trace.ts"
import { Reading, splitOpening } from "./reading.ts"
import { Recorder } from "./recorder.ts"
import { checkRoom, rounded, Sampler, type Choice, type Draw } from "./sampler.ts"
import { Tape } from "./tape.ts"
import { lettersOf } from "./tokenize.ts"
import { openTurn } from "./turns.ts"

/** No vocabulary has tokens this long, so text beyond it cannot fit and need not be tokenized to find that out. */
const MAX_CHARACTERS_PER_TOKEN = 256

/** The token loop of one append. */
export class Append {
  readonly #backend: Backend
  readonly #request: AppendRequest
  readonly #options: RunOptions
  readonly #started = performance.now()
  readonly #automaton = new ParseAutomaton()
  readonly #grammar: GrammarNode
  readonly #tape: Tape
  readonly #recorder: Recorder
  readonly #sampler: Sampler
  readonly #reading: Reading
  /** Where on the tape the reading's letters start. */
  readonly #start: number
  readonly #mask: Uint32Array

  /** Refuses here, before any generation, what cannot be enforced, spelled or fitted in. */
  constructor(backend: Backend, request: AppendRequest, options: RunOptions) {
    throwIfAborted(options.signal)
    const { tokenizer } = backend
    const { marker, grammar } = openTurn(request.context, request.role, request.grammar, tokenizer)
    const [opening, rest] = splitOpening(grammar)
    this.#backend = backend
    this.#request = request
    this.#options = options
    this.#grammar = grammar
    this.#mask = new Uint32Array((tokenizer.size + 31) >>> 5)
    this.#tape = new Tape(request.context, tokenizer)
    this.#recorder = new Recorder(this.#tape, tokenizer)
    this.#sampler = new Sampler(backend, request.replay ?? [], options.signal)

    const literals = childrenOf(grammar).flatMap((item) => (item.kind === "literal" ? [item.text] : []))
    checkRoom(backend, Math.ceil(literals.join("").length / MAX_CHARACTERS_PER_TOKEN))
    // Encoding throws at a character that cannot be spelled.
    for (const text of literals.slice(opening ? 1 : 0)) tokenizer.encode(text)
    const isControl = (token: string): boolean => tokenizer.controlId(token) !== undefined
    this.#reading = this.#sampler.timed(() => new Reading(rest, isControl, this.#tape))

    this.#tape.writeMarker(marker)
    this.#tape.writeText(opening, "given")
    this.#start = this.#tape.letters.length
  }

  async run(): Promise<Appended> {
    let hasChoice = this.#fastForward()
    try {
      while (hasChoice) {
        this.#send()
        const draw = await this.#sampler.draw(this.#sampler.timed(() => this.#choice()))
        this.#sampler.stats.firstTokenMs ??= this.#elapsed()
        hasChoice = this.#sampler.timed(() => this.#take(draw)) && this.#fastForward()
      }
      return this.#segment({ failed: false })
    } catch (error) {
      this.#tape.cutToWholeCharacter()
      throw new AppendError(
        this.#options.signal?.aborted ? new EspalierError("aborted", "Stopped.") : error,
        this.#segment({ failed: true }),
      )
    }
  }

  /** Puts all forced text into the context. False if the append is then complete. */
  #fastForward(): boolean {
    const hasChoice = this.#sampler.timed(() => this.#reading.advance())
    this.#tape.spell()
    checkRoom(this.#backend, this.#tape.ids.length)
    return hasChoice
  }

  #choice(): Choice {
    const { tokenizer } = this.#backend
    const { parse } = this.#reading
    const state = this.#automaton.stateOf(parse)
    const held = this.#tape.holdBack(state, { healing: this.#reading.heals() })
    const mayEnd = held.length === 0 && parse.accepted() !== undefined
    return {
      context: this.#tape.ids,
      held,
      // Where the append may end, any other token ends it. Free text is the exception: a control token or a stray
      // byte is masked there, so that only an end token cuts it short.
      masked: !mayEnd || this.#reading.isFree(),
      sampling: { ...this.#request.sampling, ...this.#reading.sampling() },
      mask: (): Uint32Array => {
        this.#mask.set(maskAfter(held, state, tokenizer))
        if (held.length > 0) return this.#mask
        const controls = parse.nextControls().map((token) => tokenizer.controlId(token)!)
        return allowTokens(this.#mask, mayEnd || parse.closable() ? [...controls, ...tokenizer.endTokens] : controls)
      },
    }
  }

  /** False if the token ends the append. */
  #take(draw: Draw): boolean {
    const { tokenizer } = this.#backend
    const { parse } = this.#reading
    const letters = lettersOf(draw.id, tokenizer)
    const isEnd = tokenizer.endTokens.includes(draw.id) && !parse.nextControls().includes(letters[0] as string)
    if (isEnd || !draw.allowed) {
      this.#tape.drop(draw, isEnd ? "end" : "mismatch")
      if (parse.accepted()) return false
      this.#reading.closeInnermost()
    } else {
      this.#tape.addDraw(draw)
      this.#reading.draw(letters.slice(draw.held.length), Math.max(0, draw.held.length - letters.length))
    }
    return true
  }

  #send(): void {
    const delta = this.#recorder.delta()
    if (delta) this.#options.onTokens?.(delta)
  }

  #segment(outcome: { failed: boolean }): Appended {
    this.#send()
    const { role } = this.#request
    const { stats } = this.#sampler
    return {
      kind: "append",
      ...(role && { role }),
      grammar: this.#grammar,
      ...this.#recorder.record(this.#reading.spans(outcome), this.#start),
      stats: { ...stats, ms: this.#elapsed(), matcherMs: rounded(stats.matcherMs, 2) },
    }
  }

  #elapsed(): number {
    return rounded(performance.now() - this.#started, 1)
  }
}
