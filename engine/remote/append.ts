import type { OpenSelect } from "../decode/grammar-cursor.ts"
import { randomAt, rounded } from "../decode/sampler.ts"
import { pickOption } from "../decode/score-sequences.ts"
import { bytesOf, textOf } from "../decode/symbols.ts"
import { EspalierError } from "../errors.ts"
import { checkGrammar } from "../grammar/check.ts"
import type { Sampling } from "../grammar/nodes.ts"
import { ParseAutomaton } from "../matcher/parser/parse-state.ts"
import { AppendError, type AppendRequest, type Context, type RunOptions } from "../program/runner.ts"
import type { Appended, Token } from "../program/trace.ts"
import { fromHex } from "../text.ts"
import { abilitiesOf, checkAbilities, descendants, type ServerAbilities } from "./abilities.ts"
import { StreamedAnswer } from "./answer.ts"
import type { TokenBudget } from "./budget.ts"
import { complete, NoRoomToReason, skipWhitespace } from "./completion.ts"
import { toGbnf } from "./gbnf.ts"
import type { RequestQueue } from "./queue.ts"
import { scoreOnServer, scorerOf } from "./score.ts"
import type { CompletionRequest, Server, ServerFinish, ServerToken } from "./server.ts"
import { structuredOutput, type StructuredOutput } from "./structured-output.ts"

/** The most that one request asks for where its grammar sets no bound. */
export const MAX_TOKENS_PER_REQUEST = 4096
const WHOLE = "select() with whole"

/** One append on a server, in as many requests as its grammar takes. */
export class RemoteAppend {
  readonly #server: Server
  readonly #can: ServerAbilities
  readonly #budget: TokenBudget
  readonly #request: AppendRequest
  readonly #onTokens: RunOptions["onTokens"]
  readonly #turns: Context["turns"]
  readonly #automaton = new ParseAutomaton()
  #answer: StreamedAnswer
  #signal?: AbortSignal
  #started = performance.now()
  #firstTokenMs?: number
  #receivedTokens = 0
  /** How many trace tokens `onTokens` has been given, less those retracted. */
  #shownTokens = 0

  constructor(server: Server, budget: TokenBudget, request: AppendRequest, { onTokens, signal }: RunOptions) {
    const { context, role, grammar, sampling } = request
    this.#server = server
    this.#can = abilitiesOf(server)
    this.#budget = budget
    this.#request = request
    this.#onTokens = onTokens
    this.#signal = signal
    this.#turns =
      role || context.turns.length === 0 ? [...context.turns, { role: role ?? null, content: "" }] : context.turns
    checkAbilities(this.#can, this.#turns, checkGrammar(grammar), sampling)
    if (descendants(grammar).some((node) => node.kind === "select" && node.whole)) scorerOf(server, this.#turns, WHOLE)
    this.#answer = new StreamedAnswer(grammar)
  }

  async run(queue: RequestQueue): Promise<Appended> {
    try {
      for (const token of this.#request.replay ?? []) if (this.#answer.hasChoice) this.#replay(token)
      if (this.#answer.hasChoice) {
        this.#showTokens()
        await queue.run((signal) => this.#requestUntilComplete(queue, signal), this.#signal)
      }
      return this.#segment({ failed: false })
    } catch (error) {
      this.#answer.buffer.cutToWholeCharacter()
      throw new AppendError(error, this.#segment({ failed: true }))
    }
  }

  async #requestUntilComplete(queue: RequestQueue, signal?: AbortSignal): Promise<void> {
    this.#signal = signal
    this.#started = performance.now()
    for (let healing = true; this.#answer.hasChoice;) {
      const { draws, wholeSelect } = this.#answer
      if (wholeSelect) {
        await this.#chooseWhole(wholeSelect, queue)
        continue
      }
      const request = (): Promise<string> => this.#requestNext(healing)
      const rejected = await queue.retry(request, signal, () => this.#prepareRetry())
      // A server that takes no grammar may not write the bytes that were held back. It gets one more try without.
      if (this.#answer.draws === draws && !healing) throw leftGrammar(rejected)
      healing = this.#answer.draws > draws
    }
  }

  async #chooseWhole(select: OpenSelect, queue: RequestQueue): Promise<void> {
    const { prompt, endings } = this.#answer.promptUpToSelect(select)
    const { role, content } = this.#turns.at(-1)!
    const turns = this.#turns.with(-1, { role, content: content + prompt })
    const { contextLength } = this.#server
    const scoring = { scorer: scorerOf(this.#server, turns, WHOLE), contextLength, queue, budget: this.#budget }
    const logProbs = await scoreOnServer(scoring, turns, { options: endings, suffix: "" }, this.#signal)
    const sampling = this.#sampling()
    const random = sampling.seed === undefined ? Math.random() : randomAt(sampling.seed, this.#answer.draws)
    const chosen = pickOption(logProbs, sampling, random)
    this.#answer.takeOption([...select.options.keys()][chosen], logProbs[chosen])
    this.#showTokens()
  }

  /** Makes one request. Gives the text of the server's that did not fit, if there was any. */
  async #requestNext(healing: boolean): Promise<string> {
    this.#showTokens()
    const { item } = this.#answer
    const output = this.#can.grammars || !item ? undefined : structuredOutput(item.rule.node)
    try {
      return await (output ? this.#requestStructured(output) : this.#requestTokens(healing))
    } catch (error) {
      if (!(error instanceof NoRoomToReason)) throw error
      this.#prepareRetry()
      return this.#requestNext(healing)
    }
  }

  /** A server that cannot continue from the text so far has to start the answer again. */
  #prepareRetry(): void {
    if (this.#can.continues || this.#answer.draws === 0) return
    this.#onTokens?.({ retract: this.#shownTokens, tokens: [] })
    this.#shownTokens = 0
    this.#answer = new StreamedAnswer(this.#request.grammar)
  }

  #replay({ text, raw, control, logProb, candidates, healed = 0, heldBack, option }: Token): void {
    const answer = this.#answer
    if (option !== undefined) return answer.takeOption(option, logProb)
    const best = candidates?.map((each) => ({ text: each.bytes === "" ? "" : each.text, logProb: each.logProb }))
    const token = { text: raw ?? text, logProb, best }
    if (control) return void answer.end("end")
    answer.promptUpTo(answer.buffer.symbols.length - (heldBack ? fromHex(heldBack).length : healed))
    if (answer.allowedPrefix(token.text) === token.text) answer.take(token)
    else answer.end("end", token)
  }

  /** Takes tokens until the append is complete, or the server's text or settings are no longer the right ones. */
  async #requestTokens(healing: boolean): Promise<string> {
    const answer = this.#answer
    const { cursor, buffer, item } = answer
    const prompt = answer.promptUpTo(buffer.symbols.length - (healing && cursor.heals() ? this.#healedLength() : 0))
    const { held } = answer
    const whitespace = healing || this.#can.grammars ? this.#whitespaceAtRisk(prompt) : ""
    const opening = [...bytesOf(whitespace), ...held]
    const isFree = cursor.isFree()
    const needsGrammar = this.#can.grammars && !(isFree && opening.length === 0)
    const gbnf = needsGrammar ? toGbnf(opening, isFree ? "any" : cursor.parse, this.#automaton) : undefined
    const limit = this.#can.grammars ? Infinity : (item?.rule.maxTokens ?? Infinity) + whitespace.length
    const [sampling, dropped] = [JSON.stringify(this.#sampling()), buffer.dropped.length]

    for await (const event of this.#generate(prompt, { gbnf }, limit, whitespace)) {
      if ("finish" in event) {
        const isOwnLimit = event.finish === "length" && !this.#can.grammars
        if (answer.held.length === 0 && (event.finish === "end" || isOwnLimit)) answer.end(event.finish)
        break
      }
      const allowed = answer.allowedPrefix(event.text)
      if (allowed !== event.text) {
        if (allowed) answer.take({ ...event, text: allowed })
        if (answer.hasChoice && answer.held.length === 0) answer.end("end", { text: event.text.slice(allowed.length) })
        return event.text
      }
      answer.take(event)
      this.#showTokens()
      const hasMovedOn = JSON.stringify(this.#sampling()) !== sampling || (!this.#can.grammars && answer.item !== item)
      if (!answer.hasChoice || buffer.dropped.length > dropped || hasMovedOn || answer.wholeSelect) break
    }
    return ""
  }

  /** Asks for the current item as JSON, and takes its text in one piece. */
  async #requestStructured(output: StructuredOutput): Promise<string> {
    const answer = this.#answer
    const item = answer.item!
    const from = answer.start + item.from.length
    const before = textOf(answer.buffer.symbols.slice(0, from))
    const closes = item.rule.node.onLimit === "close" && output.startOf !== undefined
    const limit = closes ? item.rule.maxTokens : Infinity
    let reply = ""
    for await (const event of this.#generate(before, { schema: output.schema }, limit)) {
      if (!("finish" in event)) reply += event.text
      else if (event.finish === "length") {
        if (!closes) throw new EspalierError("max-tokens", "The server's answer was too long to finish.")
        answer.takeAndClose((before + output.startOf!(reply)).slice(answer.promptUpTo(from).length))
        return reply
      }
    }
    const text = (before + output.textOf(reply)).slice(answer.promptUpTo(from).length)
    if (answer.allowedPrefix(text) !== text) throw leftGrammar(reply)
    if (text) answer.take({ text })
    if (answer.hasChoice && answer.item === item && !answer.end("end")) throw leftGrammar(reply)
    return reply
  }

  /** Continues the open turn after `text`. The prompt leaves off its last `whitespace`, for the server to write. */
  async *#generate(
    text: string,
    constraint: Pick<CompletionRequest, "gbnf" | "schema">,
    limit = Infinity,
    whitespace = "",
  ): AsyncGenerator<ServerToken | ServerFinish> {
    // Only a branch comes this far: other half-written turns are refused at the start.
    if (text && !this.#can.continues) {
      throw new EspalierError(
        "unsupported",
        `${this.#can.label} cannot continue a half-written turn, as a branch must.`,
      )
    }
    const { role, content } = this.#turns.at(-1)!
    const written = content + text
    const turns = this.#turns.with(-1, { role, content: written.slice(0, written.length - whitespace.length) })
    const maxTokens = limit === Infinity ? MAX_TOKENS_PER_REQUEST : limit
    const sampling = this.#sampling()
    // Each request starts the server's generator afresh, so each needs a seed of its own.
    if (sampling.seed !== undefined) sampling.seed = Math.abs(sampling.seed + this.#answer.draws) % 2 ** 31

    const events = complete(this.#server, this.#budget, { turns, ...constraint, maxTokens, sampling }, this.#signal)
    for await (const event of skipWhitespace(whitespace, events)) {
      if ("text" in event) {
        this.#firstTokenMs ??= this.#elapsed()
        this.#receivedTokens++
      }
      yield event
    }
  }

  /** The whitespace at the end of the open turn, if the server's chat template may trim it. */
  #whitespaceAtRisk(text: string): string {
    const { role, content } = this.#turns.at(-1)!
    const written = content + text
    return this.#can.trims && role !== null ? written.slice(written.trimEnd().length) : ""
  }

  /** Token healing: how many bytes to hold back. A last space always; under a grammar, also marks and forced text. */
  #healedLength(): number {
    const { symbols, origins, tokens } = this.#answer.buffer
    const last = tokens.at(-1)
    if (!last || last.draw || origins.at(-1) === "generated") return 0
    const text = textOf(symbols.slice(last.from))
    const isOpenEnded = this.#can.grammars && (origins.at(-1) === "forced" || /^ ?["'([{]$/.test(text))
    return text === " " || isOpenEnded ? symbols.length - last.from : 0
  }

  #sampling(): Sampling {
    return { ...this.#request.sampling, ...this.#answer.cursor.sampling() }
  }

  #showTokens(): void {
    const delta = this.#answer.recorder.delta()
    if (!delta) return
    this.#shownTokens += delta.tokens.length - delta.retract
    this.#onTokens?.(delta)
  }

  #segment(outcome: { failed: boolean }): Appended {
    this.#showTokens()
    const { role, grammar } = this.#request
    const { recorder, cursor, start } = this.#answer
    const first = this.#firstTokenMs === undefined ? {} : { firstTokenMs: this.#firstTokenMs }
    return {
      kind: "append",
      ...(role && { role }),
      grammar,
      ...recorder.record(cursor.spans(outcome), start),
      loose: [],
      stats: { forwardPasses: this.#receivedTokens, cachedTokens: 0, ms: this.#elapsed(), matcherMs: 0, ...first },
    }
  }

  #elapsed(): number {
    return rounded(performance.now() - this.#started, 1)
  }
}

function leftGrammar(text: string): EspalierError {
  const where = text ? `at ${JSON.stringify(text.slice(0, 200))}` : "by ending too early"
  return new EspalierError("model", `The server's answer left the grammar ${where}.`)
}
