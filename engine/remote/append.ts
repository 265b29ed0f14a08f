import { fromHex, textOf } from "../decode/symbols.ts"
import { rounded } from "../decode/sampler.ts"
import { EspalierError, throwIfAborted } from "../errors.ts"
import { checkGrammar } from "../grammar/check.ts"
import type { Sampling } from "../grammar/nodes.ts"
import { ParseAutomaton } from "../matcher/parser/parse-state.ts"
import { AppendError, type AppendRequest, type Context, type RunOptions } from "../program/runner.ts"
import type { Appended, Token } from "../program/trace.ts"
import { Answer } from "./answer.ts"
import type { Budget } from "./budget.ts"
import { toGbnf } from "./gbnf.ts"
import { CUT_SHORT } from "./api-client.ts"
import { checkAbilities } from "./refusals.ts"
import { ABILITIES, type Abilities, type Finished, type Job, type Server, type ServerToken } from "./server.ts"
import { structured, type Structured } from "./structured.ts"

/** The most that one request asks for where its grammar sets no bound. */
const MAX_TOKENS_PER_REQUEST = 4096

/** One append on a server, in as many requests as its grammar takes. */
export class RemoteAppend {
  readonly #server: Server
  readonly #can: Abilities
  readonly #budget: Budget
  readonly #request: AppendRequest
  readonly #options: RunOptions
  readonly #turns: Context["turns"]
  readonly #answer: Answer
  readonly #automaton = new ParseAutomaton()
  readonly #started = performance.now()
  #firstTokenMs?: number
  #tokens = 0

  constructor(server: Server, budget: Budget, request: AppendRequest, options: RunOptions) {
    const { context, role, grammar } = request
    this.#server = server
    this.#can = ABILITIES[server.kind]
    this.#budget = budget
    this.#request = request
    this.#options = options
    this.#turns =
      role || context.turns.length === 0 ? [...context.turns, { role: role ?? null, content: "" }] : context.turns
    checkAbilities(this.#can, this.#turns, checkGrammar(grammar))
    this.#answer = new Answer(grammar)
  }

  async run(): Promise<Appended> {
    const answer = this.#answer
    try {
      for (const token of this.#request.replay ?? []) if (answer.hasChoice) this.#replay(token)
      for (let healing = true; answer.hasChoice;) {
        this.#send()
        const { draws, item } = answer
        const form = this.#can.grammars || !item ? undefined : structured(item.rule.node)
        const strayed = await (form ? this.#requestWhole(form) : this.#requestTokens(healing))
        // A server that takes no grammar may refuse to spell what was held back. It gets one more try without.
        if (answer.draws === draws && !healing) throw leftGrammar(strayed)
        healing = answer.draws > draws
      }
      return this.#segment({ failed: false })
    } catch (error) {
      answer.buffer.cutToWholeCharacter()
      throw new AppendError(error, this.#segment({ failed: true }))
    }
  }

  #replay({ text, raw, control, logProb, candidates, healed = 0, heldBack }: Token): void {
    const answer = this.#answer
    const best = candidates?.map((each) => ({ text: each.bytes === "" ? "" : each.text, logProb: each.logProb }))
    const token = { text: raw ?? text, logProb, best }
    if (control) return void answer.end("end")
    answer.promptUpTo(answer.buffer.symbols.length - (heldBack ? fromHex(heldBack).length : healed))
    if (answer.fitting(token.text) === token.text) answer.take(token)
    else answer.end("end", token)
  }

  /** Takes tokens until the append is complete, or the server's text or settings are no longer the right ones. */
  async #requestTokens(healing: boolean): Promise<string> {
    const answer = this.#answer
    const { cursor, buffer, item } = answer
    const prompt = answer.promptUpTo(buffer.symbols.length - (healing && cursor.heals() ? this.#healedLength() : 0))
    const { held } = answer
    const isFree = cursor.isFree()
    const needsGrammar = this.#can.grammars && !(isFree && held.length === 0)
    const gbnf = needsGrammar ? toGbnf(held, isFree ? "any" : cursor.parse, this.#automaton) : undefined
    const limit = this.#can.grammars ? Infinity : (item?.rule.maxTokens ?? Infinity)
    const [sampling, dropped] = [JSON.stringify(this.#sampling()), buffer.dropped.length]

    for await (const event of this.#generate(prompt, { gbnf }, limit)) {
      if ("finish" in event) {
        const isOwnLimit = event.finish === "length" && !this.#can.grammars
        if (answer.held.length === 0 && (event.finish === "end" || isOwnLimit)) answer.end(event.finish)
        break
      }
      const fitting = answer.fitting(event.text)
      if (fitting !== event.text) {
        if (fitting) answer.take({ ...event, text: fitting })
        if (answer.hasChoice && answer.held.length === 0) answer.end("end", { text: event.text.slice(fitting.length) })
        return event.text
      }
      answer.take(event)
      this.#send()
      const hasMovedOn = JSON.stringify(this.#sampling()) !== sampling || (!this.#can.grammars && answer.item !== item)
      if (!answer.hasChoice || buffer.dropped.length > dropped || hasMovedOn) break
    }
    return ""
  }

  /** Asks for the current item as JSON, and takes its text in one piece. */
  async #requestWhole({ schema, ...form }: Structured): Promise<string> {
    const answer = this.#answer
    const item = answer.item!
    const from = answer.start + item.from.length
    const before = textOf(answer.buffer.symbols.slice(0, from))
    let reply = ""
    for await (const event of this.#generate(before, { schema }, Infinity)) {
      if (!("finish" in event)) reply += event.text
      else if (event.finish === "length")
        throw new EspalierError("max-tokens", "The server's answer was too long to finish.")
    }
    const text = (before + form.textOf(reply)).slice(answer.promptUpTo(from).length)
    if (answer.fitting(text) !== text) throw leftGrammar(reply)
    if (text) answer.take({ text })
    if (answer.hasChoice && answer.item === item && !answer.end("end")) throw leftGrammar(reply)
    return reply
  }

  async *#generate(
    text: string,
    constraint: Pick<Job, "gbnf" | "schema">,
    limit: number,
  ): AsyncGenerator<ServerToken | Finished> {
    // Only a branch comes this far: other half-written turns are refused at the start.
    if (text && !this.#can.continues) {
      throw new EspalierError(
        "unsupported",
        `${this.#can.label} cannot continue a half-written turn, as a branch must.`,
      )
    }
    const open = this.#turns.at(-1)!
    const turns = this.#turns.with(-1, { ...open, content: open.content + text })
    const allowed = this.#budget.spendOnPrompt(turns, this.#server.contextLength)
    const maxTokens = Math.min(limit, allowed, MAX_TOKENS_PER_REQUEST)
    const sampling = this.#sampling()
    // Each request starts the server's generator afresh, so each needs a seed of its own.
    if (sampling.seed !== undefined) sampling.seed = Math.abs(sampling.seed + this.#answer.draws) % 2 ** 31

    for await (const event of this.#server.generate(
      { turns, ...constraint, maxTokens, sampling },
      this.#options.signal,
    )) {
      throwIfAborted(this.#options.signal)
      if ("finish" in event) {
        if (event.finish === "length" && maxTokens === allowed) throw this.#budget.exhausted()
        return yield event
      }
      this.#firstTokenMs ??= this.#elapsed()
      this.#tokens++
      this.#budget.spend(1)
      yield event
    }
    throw new EspalierError("model", CUT_SHORT)
  }

  /** A last space belongs to the next word. Under a grammar the server can also spell marks and forced text again. */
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

  #send(): void {
    const delta = this.#answer.recorder.delta()
    if (delta) this.#options.onTokens?.(delta)
  }

  #segment(outcome: { failed: boolean }): Appended {
    this.#send()
    const { role, grammar } = this.#request
    const { recorder, cursor, start } = this.#answer
    const first = this.#firstTokenMs === undefined ? {} : { firstTokenMs: this.#firstTokenMs }
    return {
      kind: "append",
      ...(role && { role }),
      grammar,
      ...recorder.record(cursor.spans(outcome), start),
      loose: [],
      stats: { forwardPasses: this.#tokens, cachedTokens: 0, ms: this.#elapsed(), matcherMs: 0, ...first },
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
