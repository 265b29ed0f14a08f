import { EspalierError, throwIfAborted } from "../errors.ts"
import { childrenOf, type GrammarNode } from "../grammar/nodes.ts"
import type { Backend } from "../models/backend.ts"
import { AppendError, type AppendRequest, type RunOptions } from "../program/runner.ts"
import { toolUseIn } from "../program/tool-use.ts"
import type { Appended } from "../program/trace.ts"
import { DecodeState } from "./decode-state.ts"
import { splitOpening, type OpenSelect } from "./grammar-cursor.ts"
import { checkRoom } from "./read-logits.ts"
import { TraceRecorder } from "./recorder.ts"
import { rounded, Sampler, type Draw } from "./sampler.ts"
import { TokenBuffer } from "./token-buffer.ts"
import { sharedLength } from "./symbols.ts"
import { hasToolUse, openToolTurn, withCalls, withoutCaptures } from "./tool-turns.ts"
import { openTurn, rewriteAsHistory } from "./turns.ts"

/** No vocabulary has tokens this long, so text beyond it cannot fit and need not be tokenized to find that out. */
const MAX_CHARACTERS_PER_TOKEN = 256

/** The token loop of one append. */
export class LocalAppend {
  readonly #backend: Backend
  readonly #request: AppendRequest
  readonly #options: RunOptions
  readonly #started = performance.now()
  readonly #grammar: GrammarNode
  readonly #buffer: TokenBuffer
  readonly #recorder: TraceRecorder
  readonly #sampler: Sampler
  readonly #state: DecodeState

  /** Refuses here, before any generation, what cannot be enforced, tokenized or fitted in. */
  constructor(backend: Backend, request: AppendRequest, options: RunOptions) {
    throwIfAborted(options.signal)
    const { tokenizer } = backend
    const { marker, grammar } = hasToolUse(request)
      ? openToolTurn(request, tokenizer)
      : openTurn(request.context, request.role, request.grammar, tokenizer)
    const [opening, rest] = splitOpening(grammar)
    this.#backend = backend
    this.#request = request
    this.#options = options
    this.#grammar = grammar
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

    this.#buffer.writeMarker(marker)
    this.#buffer.writeText(opening, "given")
    this.#state = this.#sampler.timed(() => DecodeState.of(rest, this.#buffer, tokenizer))
  }

  async run(): Promise<Appended> {
    let hasChoice = this.#fastForward()
    try {
      while (hasChoice) {
        this.#send()
        const draw = await this.#next()
        this.#sampler.stats.firstTokenMs ??= this.#elapsed()
        hasChoice = this.#sampler.timed(() => this.#state.take(draw)) && this.#fastForward()
      }
      const segment = this.#segment({ failed: false })
      return segment.choice ? withCalls(segment, this.#request.context, this.#backend.tokenizer) : segment
    } catch (error) {
      this.#buffer.cutToWholeCharacter()
      const partial = this.#segment({ failed: true })
      throw new AppendError(
        this.#options.signal?.aborted ? new EspalierError("aborted", "Stopped.") : error,
        partial.choice ? withoutCaptures(partial) : partial,
      )
    }
  }

  /** Puts all forced text into the context. False if the append is then complete. */
  #fastForward(): boolean {
    const hasChoice = this.#sampler.timed(() => this.#state.fastForward())
    checkRoom(this.#backend, (this.#request.context.omitted ?? 0) + this.#buffer.ids.length)
    return hasChoice
  }

  async #next(): Promise<Draw> {
    const { replayed } = this.#sampler
    if (replayed?.option !== undefined) return this.#beginOption(replayed.option)
    const { cursor } = this.#state
    const select = replayed || cursor.committed ? undefined : cursor.openSelect({ whole: true })
    if (!select) return this.#draw()
    if (select.hasRivals) {
      // One token says whether the model wants the `select` at all.
      const draw = await this.#draw()
      if (!this.#enters(select, draw)) return draw
      this.#sampler.takeBack()
      this.#buffer.tokenize()
    }
    const sequences = Array.from(select.options.values(), (rest) => this.#buffer.idsWith(rest))
    const sampling = { ...this.#request.sampling, ...cursor.sampling() }
    const chosen = await this.#sampler.drawOption(sequences, this.#buffer.ids, sampling)
    return this.#beginOption([...select.options.keys()][chosen])
  }

  #draw(): Promise<Draw> {
    const choice = this.#sampler.timed(() => this.#state.choice())
    return this.#sampler.draw({ ...choice, sampling: { ...this.#request.sampling, ...choice.sampling } })
  }

  async #beginOption(option: string): Promise<Draw> {
    this.#state.cursor.commit(option)
    return { ...(await this.#draw()), option }
  }

  #enters({ options }: OpenSelect, { id, allowed, held }: Draw): boolean {
    const bytes = this.#backend.tokenizer.bytes(id).subarray(held.length)
    const fits = (rest: Uint8Array): boolean => sharedLength(rest, bytes) === Math.min(rest.length, bytes.length)
    return allowed && bytes.length > 0 && [...options.values()].some((rest) => rest.length > 0 && fits(rest))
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
      ...toolUseIn(this.#request),
      grammar: this.#grammar,
      ...this.#recorder.record(this.#state.cursor.spans(outcome), this.#state.start),
      stats: { ...stats, ms: this.#elapsed(), matcherMs: rounded(stats.matcherMs, 2) },
    }
  }

  #elapsed(): number {
    return rounded(performance.now() - this.#started, 1)
  }
}
