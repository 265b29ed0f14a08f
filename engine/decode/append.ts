import { EspalierError, throwIfAborted } from "../errors.ts"
import { childrenOf, type GrammarNode } from "../grammar/nodes.ts"
import { maskAfter } from "../matcher/masks.ts"
import { allowTokens } from "../matcher/matcher.ts"
import { ParseAutomaton } from "../matcher/parser/parse-state.ts"
import type { Backend } from "../models/backend.ts"
import { AppendError, type AppendRequest, type RunOptions } from "../program/runner.ts"
import type { Appended } from "../program/trace.ts"
import { GrammarCursor, splitOpening } from "./grammar-cursor.ts"
import { TraceRecorder } from "./recorder.ts"
import { checkRoom, rounded, Sampler, type TokenChoice, type Draw } from "./sampler.ts"
import { TokenBuffer } from "./token-buffer.ts"
import { symbolsOf } from "./symbols.ts"
import { openTurn, rewriteAsHistory } from "./turns.ts"

/** No vocabulary has tokens this long, so text beyond it cannot fit and need not be tokenized to find that out. */
const MAX_CHARACTERS_PER_TOKEN = 256

/** The token loop of one append. */
export class LocalAppend {
  readonly #backend: Backend
  readonly #request: AppendRequest
  readonly #options: RunOptions
  readonly #started = performance.now()
  readonly #automaton = new ParseAutomaton()
  readonly #grammar: GrammarNode
  readonly #buffer: TokenBuffer
  readonly #recorder: TraceRecorder
  readonly #sampler: Sampler
  readonly #cursor: GrammarCursor
  /** Where in the buffer the cursor's symbols start. */
  readonly #start: number
  readonly #mask: Uint32Array

  /** Refuses here, before any generation, what cannot be enforced, tokenized or fitted in. */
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
    const { context } = request
    const rewrite = request.role && rewriteAsHistory(context, tokenizer)
    if (rewrite) {
      const ids = context.ids.slice(0, context.ids.length - rewrite.retract)
      this.#buffer = new TokenBuffer({ ...context, ids, loose: [] }, tokenizer)
      this.#buffer.writeMarker(rewrite.marker)
      this.#buffer.writeText(rewrite.text, "given")
    } else this.#buffer = new TokenBuffer(context, tokenizer)
    this.#recorder = new TraceRecorder(this.#buffer, tokenizer, rewrite?.retract)
    this.#sampler = new Sampler(backend, request.replay ?? [], options.signal)

    const literals = childrenOf(grammar).flatMap((item) => (item.kind === "literal" ? [item.text] : []))
    checkRoom(backend, Math.ceil(literals.join("").length / MAX_CHARACTERS_PER_TOKEN))
    // Encoding throws at a character that has no token.
    for (const text of literals.slice(opening ? 1 : 0)) tokenizer.encode(text)
    const isControl = (token: string): boolean => tokenizer.controlId(token) !== undefined
    this.#cursor = this.#sampler.timed(() => new GrammarCursor(rest, isControl, this.#buffer))

    this.#buffer.writeMarker(marker)
    this.#buffer.writeText(opening, "given")
    this.#start = this.#buffer.symbols.length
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
      this.#buffer.cutToWholeCharacter()
      throw new AppendError(
        this.#options.signal?.aborted ? new EspalierError("aborted", "Stopped.") : error,
        this.#segment({ failed: true }),
      )
    }
  }

  /** Puts all forced text into the context. False if the append is then complete. */
  #fastForward(): boolean {
    const hasChoice = this.#sampler.timed(() => this.#cursor.advance())
    this.#buffer.tokenize()
    checkRoom(this.#backend, (this.#request.context.omitted ?? 0) + this.#buffer.ids.length)
    return hasChoice
  }

  #choice(): TokenChoice {
    const { tokenizer } = this.#backend
    const { parse } = this.#cursor
    const state = this.#automaton.stateOf(parse)
    const held = this.#buffer.holdBack(state, { healing: this.#cursor.heals() })
    const mayEnd = held.length === 0 && parse.accepted() !== undefined
    return {
      context: this.#buffer.ids,
      generated: (penalty): number[] => {
        const from = this.#start + this.#cursor.startOfSpanWith(penalty)
        return this.#buffer.tokens.filter(({ to }) => to > from).map(({ id }) => id)
      },
      held,
      // Where the append may end, any other token ends it. Free text is the exception: a control token or a stray
      // byte is masked there, so that only an end token cuts it short.
      masked: !mayEnd || this.#cursor.isFree(),
      sampling: { ...this.#request.sampling, ...this.#cursor.sampling() },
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
    const { parse } = this.#cursor
    const symbols = symbolsOf(draw.id, tokenizer)
    const isEnd = tokenizer.endTokens.includes(draw.id) && !parse.nextControls().includes(symbols[0] as string)
    if (isEnd || !draw.allowed) {
      this.#buffer.drop(draw, isEnd ? "end" : "mismatch")
      if (parse.accepted()) return false
      this.#cursor.closeInnermost()
    } else {
      this.#buffer.addDraw(draw)
      this.#cursor.consumeToken(symbols.slice(draw.held.length), Math.max(0, draw.held.length - symbols.length))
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
      ...this.#recorder.record(this.#cursor.spans(outcome), this.#start),
      stats: { ...stats, ms: this.#elapsed(), matcherMs: rounded(stats.matcherMs, 2) },
    }
  }

  #elapsed(): number {
    return rounded(performance.now() - this.#started, 1)
  }
}
