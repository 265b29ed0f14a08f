import { EspalierError } from "../errors.ts"
import type { GrammarNode, Sampling, SpanOptions } from "../grammar/nodes.ts"
import { SAMPLING_KEYS } from "../grammar/options.ts"
import { listBytes } from "../matcher/byte-set.ts"
import { compile } from "../matcher/parser/compile.ts"
import { nearestEnding } from "../matcher/parser/ending.ts"
import { Parse, type Closing, type Stopped } from "../matcher/parser/parse.ts"
import type { SpanRule } from "../matcher/parser/steps.ts"
import { findStop, suffixLeft } from "../matcher/parser/stops.ts"
import { closedSpans, openSpans, type OpenSpan, type ParserThread } from "../matcher/parser/threads.ts"
import type { Finish, Origin } from "../program/trace.ts"
import { bytesOf, characterBoundary, sharedLength, textOf, type InputSymbol } from "./symbols.ts"

/** The most bytes that grammars may force in one append. The append's own literals do not count. */
const MAX_FORCED_BYTES = 250_000
const MAX_IDLE_STEPS = 500

/** Receives the text that a cursor adds and takes back. */
export interface SymbolSink {
  write(symbol: InputSymbol, origin: Origin): void
  /** Takes back the last symbols, and whatever of the current token has not been written. */
  cut(count: number, why: "stop" | "length"): void
}

/** A span that has closed. Its ends count symbols. */
export interface MatchedSpan extends Ending {
  rule: SpanRule
  from: number
  to: number
}

/** A `select` whose option is yet to be settled. */
export interface OpenSelect {
  span: OpenSpan
  /** The options of fixed text that the span can still become, each with the bytes that it lacks. */
  options: Map<string, Uint8Array>
  /** The grammar could also go on without it, as with a `select` in an `optional`. */
  hasRivals: boolean
}

interface Ending {
  finish: Finish
  stopText: string
  /** Where a suffix starts. */
  to?: number
}

/**
 * An append's position in its grammar. It applies forced text, stops and budgets. It knows symbols but no token ids
 * and no model, so a recorded append can be read again without either.
 */
export class GrammarCursor {
  parse: Parse
  readonly #sink?: SymbolSink
  #symbols: InputSymbol[] = []
  /** The parse where the last whole character ended. */
  #whole: Parse
  /** The parser's clock, which counts the symbols read, at the end of each sampled token. */
  #drawEnds: number[] = []
  #endings = new Map<OpenSpan, Ending>()
  /** The `select` that is committed to an option, and the bytes that it lacks. */
  #committed?: { span: OpenSpan; rest: Uint8Array }
  #exhausted?: SpanRule
  #forcedBytes = 0
  #longest = 0
  #idleSteps = 0

  constructor(grammar: GrammarNode | Parse, isControl: (token: string) => boolean, sink?: SymbolSink) {
    this.parse = this.#whole = grammar instanceof Parse ? grammar : Parse.of(compile(grammar, isControl))
    this.#sink = sink
  }

  /** A cursor that goes on from here by itself. */
  fork(sink: SymbolSink): GrammarCursor {
    const fork = new GrammarCursor(this.parse, () => true, sink)
    fork.#symbols = [...this.#symbols]
    fork.#whole = this.#whole
    fork.#drawEnds = [...this.#drawEnds]
    fork.#endings = new Map(this.#endings)
    fork.#committed = this.#committed
    fork.#forcedBytes = this.#forcedBytes
    fork.#longest = this.#longest
    fork.#idleSteps = this.#idleSteps
    return fork
  }

  /** Goes on to the model's next choice, if one is left: writes forced text and closes spans that are out of tokens. */
  advance(): boolean {
    if (this.#committed) {
      const { span, rest } = this.#committed
      if (rest.length > 0) return true
      this.#committed = undefined
      const closing = this.parse.closable((open) => open === span)
      if (closing) this.#close(closing, { repeats: false })
    }
    for (;;) {
      const symbols = [...listBytes(this.parse.nextBytes()), ...this.parse.nextControls()]
      if (symbols.length === 0) return false
      if (symbols.length === 1 && !this.parse.accepted() && !this.#mayEndWholeSelect()) this.#force(symbols[0])
      else if (!this.#enforceBudgets()) return true
    }
  }

  /** Reads a sampled token's `symbols`, less the held-back bytes. `pending` counts held-back bytes that it left over. */
  consumeToken(symbols: Iterable<InputSymbol>, pending: number): void {
    for (const symbol of symbols) if (this.#read(symbol, "generated") === "stopped") break
    this.#drawEnds.push(this.parse.at.clock - pending)
    this.#checkProgress()
  }

  /** The first `select` that the model is choosing in, of all or of those that are `whole`. */
  openSelect({ whole } = { whole: false }): OpenSelect | undefined {
    const { threads } = this.parse
    for (const { scope } of threads) {
      const span = scope.spans
      if (span?.rule.node.kind !== "select" || (whole && !span.rule.node.whole)) continue
      const written = this.#symbols.slice(span.from.length)
      const options = new Map<string, Uint8Array>()
      for (const option of span.rule.node.options) {
        if (option.kind !== "literal") continue
        const bytes = bytesOf(option.text)
        if (sharedLength(bytes, written) === written.length) options.set(option.text, bytes.subarray(written.length))
      }
      const isRival = (thread: ParserThread): boolean =>
        thread.scope.spans !== span && !closedSpans(thread.scope).some((closed) => closed.span === span)
      return { span, options, hasRivals: threads.some(isRival) }
    }
    return undefined
  }

  /** Settles the open `select`. None of the option is forced from here on, so that each of its tokens gets a score. */
  commit(option: string): OpenSelect {
    const select = [this.openSelect({ whole: true }), this.openSelect()].find((open) => open?.options.has(option))
    if (!select) throw new EspalierError("invalid-argument", "The chosen option does not fit the grammar.")
    this.#committed = { span: select.span, rest: select.options.get(option)! }
    return select
  }

  /** The bytes that the committed option lacks. A token that departs from them ends the commitment. */
  get committed(): Uint8Array | undefined {
    return this.#committed?.rest
  }

  /** Takes an outermost span to have had its `maxTokens`, where a server counted them. */
  exhaust(span: OpenSpan): void {
    this.#exhausted = span.rule
  }

  /** The model gave an end token where the whole append may not end. */
  closeInnermost(finish: Finish = "end"): void {
    this.#committed = undefined
    const closing = this.parse.closable()!
    for (const span of openSpans(closing.thread.scope)) {
      if (span === closing.span || span.rule.node.kind === "repeat") this.#end(span, finish)
    }
    this.#close(closing, { repeats: true })
  }

  /** The options of the spans that the model is writing, where an inner one overrides an outer. */
  sampling(): Sampling {
    const sampling: Record<string, unknown> = {}
    for (const { rule } of this.#openSpans()) {
      for (const key of SAMPLING_KEYS) if (rule.node[key] !== undefined) sampling[key] ??= rule.node[key]
    }
    return sampling
  }

  /** How many symbols come before the innermost open span that sets this option. 0 if none does. */
  startOfSpanWith(option: keyof Sampling): number {
    return this.#openSpans().find(({ rule }) => rule.node[option] !== undefined)?.from.length ?? 0
  }

  textUpTo(length: number): string {
    return textOf(this.#symbols.slice(0, length))
  }

  heals(): boolean {
    const node = this.parse.threads[0].scope.spans?.rule.node
    return node?.kind !== "gen" || node.healing !== false
  }

  isFree(): boolean {
    return this.parse.threads.some(({ scope }) => scope.spans?.rule.free)
  }

  /** The spans of the best parse, in the order in which they closed. After a failure, those closed so far. */
  spans({ failed }: { failed: boolean }): MatchedSpan[] {
    const { threads, at } = this.parse
    const thread = failed ? threads.at(0) : this.parse.accepted()
    const couldGoOn = new Set(threads.flatMap(({ scope }) => [...openSpans(scope)]))
    const spans: MatchedSpan[] = []
    for (const { span, to } of thread ? closedSpans(thread.scope) : []) {
      // A capture around a span ends as that span did.
      const inner = spans.at(-1)
      const wraps = span.rule.node.kind === "sequence" && inner?.to === to && inner.from >= span.from.length
      const { finish, stopText } = wraps
        ? inner
        : plainEnding(to === at.length && couldGoOn.has(span) ? "end" : "complete")
      spans.push({ rule: span.rule, from: span.from.length, to, finish, stopText, ...this.#endings.get(span) })
    }
    return spans
  }

  /** Innermost first. */
  #openSpans(): OpenSpan[] {
    const scope = this.parse.threads.find(({ scope }) => scope.spans ?? scope.entry)?.scope
    return scope ? [...openSpans(scope)] : []
  }

  /** Text that could belong to a longer option, or follow a shorter one, is not forced until the option is chosen. */
  #mayEndWholeSelect(): boolean {
    const select = this.openSelect({ whole: true })
    return select !== undefined && [...select.options.values()].some((rest) => rest.length === 0)
  }

  #force(symbol: InputSymbol): "read" | "stopped" {
    const { step } = this.parse.threads[0]
    const given = "given" in step && step.given
    if (!given && ++this.#forcedBytes > MAX_FORCED_BYTES) {
      throw new EspalierError("limit", `The grammar forces more than ${MAX_FORCED_BYTES.toLocaleString("en")} bytes.`)
    }
    return this.#read(symbol, given ? "given" : "forced")
  }

  #read(symbol: InputSymbol, origin: Origin): "read" | "stopped" {
    if (this.#committed?.rest[0] === symbol) {
      const { span, rest } = this.#committed
      this.parse = this.parse.filter(({ scope }) => scope.spans === span)
      this.#committed = { span, rest: rest.subarray(1) }
    } else this.#committed = undefined
    const next = this.parse.read(symbol)
    if (!next) throw new EspalierError("invalid-argument", "These tokens do not fit the grammar.")
    this.#symbols.push(symbol)
    this.#sink?.write(symbol, origin)
    this.parse = next instanceof Parse ? next : this.#stop(next)
    if (characterBoundary(this.#symbols, this.#symbols.length) === this.#symbols.length) this.#whole = this.parse
    return next instanceof Parse ? "read" : "stopped"
  }

  #stop(event: Stopped): Parse {
    const span = event.stopped.scope.spans!
    const symbols = this.#symbols.slice(span.from.length)
    const { length, keep } =
      typeof symbols.at(-1) === "string"
        ? { length: 1, keep: false }
        : findStop(event.stopped.step.start, symbols as number[])
    this.#endings.set(span, {
      // A suffix that was written to close the span is no sign that the model had finished.
      finish: this.#endings.get(span)?.finish ?? "stop",
      stopText: textOf(symbols.slice(-length)),
      to: this.#symbols.length - length,
    })
    this.#cut(keep ? 0 : length, "stop")
    return this.parse.afterStop(event, keep ? 0 : length)
  }

  /** Takes one step to get the parse out of spans that have had their `maxTokens`. False if it is in none. */
  #enforceBudgets(): boolean {
    const isSpent = ({ rule, from }: OpenSpan): boolean =>
      rule.maxTokens === 0 ||
      rule === this.#exhausted ||
      this.#drawEnds[this.#drawEnds.length - rule.maxTokens] > from.clock
    const spentSpans = ({ scope }: ParserThread): OpenSpan[] => [...openSpans(scope)].filter(isSpent)
    const spent = this.parse.threads.map(spentSpans)
    if (spent.every((spans) => spans.length === 0)) return false

    if (spent[0].length > 0) {
      if (this.#whole.at.length < this.#symbols.length) {
        this.#cut(this.#symbols.length - this.#whole.at.length, "length")
        this.parse = this.#whole = this.#whole.resumed(this.parse.at)
        // At once, or a lead byte that all the options share would be forced and cut for ever.
        this.#enforceBudgets()
        return true
      }
      // If no spent span can end here, ending one inside it may leave only forced text.
      const inside = this.parse.filter((thread) => spentSpans(thread).length > 0)
      const completes = closesAtLimit(this.parse.threads[0], isSpent)
      const closing = completes
        ? inside.filter((thread) => !suffixLeft(thread)).closable(isSpent)
        : (inside.closable(isSpent) ?? inside.closable())
      if (closing) {
        for (const span of [closing.span, ...spentSpans(closing.thread)]) this.#end(span, "length")
        this.#close(closing, { repeats: false })
        return true
      }
      if (completes) {
        this.#headForEnd(inside, isSpent)
        return true
      }
    }
    if (spent.every((spans) => spans.length > 0)) throw outOfTokens(spent[0][0].rule)
    this.parse = this.parse.filter((thread) => spentSpans(thread).length === 0)
    return true
  }

  /** Writes the next part of a shortest completion. The spent spans, and those inside them, end for their length. */
  #headForEnd(inside: Parse, isSpent: (span: OpenSpan) => boolean): void {
    for (const { scope } of inside.threads) {
      const spans = [...openSpans(scope)]
      for (const span of spans.slice(0, spans.findLastIndex(isSpent) + 1)) this.#end(span, "length")
    }
    const { thread, symbols } = nearestEnding(inside.threads)
    this.parse = inside
    if (symbols.length === 0) this.#close(inside.withThreads([thread]).closable()!, { repeats: false })
    for (const symbol of symbols) {
      // Another thread's stop or lazy match may commit the parse to another way.
      if (!this.parse.read(symbol) || this.#force(symbol) === "stopped") break
    }
  }

  #close(closing: Closing, how: { repeats: boolean }): void {
    this.parse = this.#whole = this.parse.close(closing, how)
    this.#checkProgress()
  }

  /** A full context ends every other loop, but not one of stops and endings that leave no text. */
  #checkProgress(): void {
    this.#idleSteps = this.#symbols.length > this.#longest ? 0 : this.#idleSteps + 1
    this.#longest = Math.max(this.#longest, this.#symbols.length)
    if (this.#idleSteps > MAX_IDLE_STEPS) {
      throw new EspalierError("limit", `The grammar went round ${MAX_IDLE_STEPS} times without adding any text.`)
    }
  }

  #cut(count: number, why: "stop" | "length"): void {
    this.#symbols.length -= count
    this.#sink?.cut(count, why)
  }

  #end(span: OpenSpan, finish: Finish): void {
    this.#endings.set(span, plainEnding(finish))
  }
}

const plainEnding = (finish: Finish): Ending => ({ finish, stopText: "" })

/** Whether one of the thread's spent spans has `onLimit: "close"`, of its own or from a span around it. */
function closesAtLimit({ scope }: ParserThread, isSpent: (span: OpenSpan) => boolean): boolean {
  let onLimit: SpanOptions["onLimit"]
  return [...openSpans(scope)].reverse().some((span) => {
    onLimit = span.rule.node.onLimit ?? onLimit
    return onLimit === "close" && isSpent(span)
  })
}

function outOfTokens({ node, maxTokens }: SpanRule): EspalierError {
  const subject = node.name ? `${node.kind} "${node.name}"` : node.kind
  return new EspalierError(
    "max-tokens",
    `The ${subject} was unfinished at its maxTokens of ${maxTokens}. Raise that, or pass onLimit: "close".`,
  )
}

/** An append's opening literal, which needs no parser however long it is, and the grammar after it. */
export function splitOpening(grammar: GrammarNode): [opening: string, rest: GrammarNode] {
  const first = grammar.kind === "sequence" ? grammar.items.at(0) : undefined
  if (grammar.kind !== "sequence" || first?.kind !== "literal") return ["", grammar]
  return [first.text, { ...grammar, items: grammar.items.slice(1) }]
}
