import { prettifyError, safeParse, type $ZodType } from "zod/v4/core"
import { EspalierError, throwIfAborted } from "../errors.ts"
import { toSequence, type Part } from "../grammar/index.ts"
import { check, checkSettings, FLAG, TEXT, FUNCTION, type OptionRule } from "../grammar/options.ts"
import { explain, type Effect, type ExplainOptions } from "./attribution.ts"
import { best, type BestOptions } from "./best.ts"
import { copyPlain } from "./copy-plain.ts"
import { messagesOf, textOf, tokenCountOf, tokensOf, turnsOf, variableOf, variablesOf } from "./fold.ts"
import { withoutBigInts } from "./json-text.ts"
import {
  append,
  extend,
  withListeners,
  withProgress,
  type Addition,
  type Environment,
  type Link,
  type Listener,
} from "./link.ts"
import { eventsOf } from "./live-stream.ts"
import { readHistory, type HistoryMessage, type Message } from "./messages.ts"
import { rank, type Ranked, type Scoring } from "./rank.ts"
import type { StreamEvent } from "./text-stream.ts"
import type { Role, SpanInfo, Token } from "./trace.ts"

/** What a family of states runs on. */
export interface Host extends Environment {
  /** Runs Handlebars programs. It is handed in because that dialect is itself written with states. */
  template?: (state: State, source: string, variables: Record<string, unknown>) => State | PromiseLike<State>
}

export interface BlockOptions {
  /** Captures the block's text under this name, and labels the block. */
  name?: string
  /** Labels a block that has no name. */
  label?: string
  /** Folds the block in the display. The model sees it all the same. */
  silent?: boolean
  /** Takes the block's text out of the context once it ends. Its variables stay. */
  hidden?: boolean
}

export interface RankOptions extends Scoring {
  /** Each option's probability is divided by its probability after this state, such as the prompt with an empty input. */
  baseline?: State | PendingState
}

/** One of the likeliest texts of a grammar. */
export interface Completion {
  state: State
  /** Of the whole text, forced tokens included. */
  logProb: number
}

/** The last event of a pending state's stream: the state, as JSON. */
export type ResultEvent = { type: "result" } & ReturnType<State["toJSON"]>

/** A function from state to state, for `pipe` and `block`. */
export type Step<Args extends unknown[] = []> = (lm: State, ...args: Args) => State | PromiseLike<State>

/** Text, numbers and grammars: as arguments, or as a tagged template. */
type Parts = [text: TemplateStringsArray, ...parts: Part[]] | Part[]

const A_STATE: OptionRule = ["a state", (value) => value instanceof Chainable]

/** What can be done to a state whether it is ready or pending. Nothing here changes the state that it is called on. */
abstract class Chainable {
  /**
   * Goes on in the open turn, or as plain completion if there is none.
   * @example lm = await lm.add`The answer is ${gen({ name: "answer", stop: "." })}.`
   */
  add(...parts: Parts): PendingState {
    return this.#append(undefined, parts)
  }

  /** Closes the open turn and opens a system turn with this text. */
  system(...parts: Parts): PendingState {
    return this.#append("system", parts)
  }

  /** Closes the open turn and opens a user turn with this text. */
  user(...parts: Parts): PendingState {
    return this.#append("user", parts)
  }

  /**
   * Closes the open turn and opens an assistant turn, which may be empty.
   * @example lm = await lm.user`Name a fruit.`.assistant(gen({ name: "fruit" }))
   */
  assistant(...parts: Parts): PendingState {
    return this.#append("assistant", parts)
  }

  /**
   * Appends messages as OpenAI's API has them. Tool calls and their results are written in the model's own format.
   * @example lm = await model.history([{ role: "user", content: "Hi" }]).assistant(gen())
   */
  history(messages: readonly HistoryMessage[]): PendingState {
    const given = copyPlain(messages)
    return new PendingState(this, async (state) => {
      for (const message of readHistory(given, state.messages)) {
        const { role, content, tool_calls } = message
        const hasToolUse = role === "tool" || tool_calls
        state = await appendTo(
          state,
          hasToolUse ? { role, grammar: toSequence([]), message } : { role, grammar: toSequence([content]) },
        )
      }
      return state
    })
  }

  /**
   * Chains a function from state to state, with any further arguments.
   * @example const ask = (lm: State, question: string) => lm.user(question).assistant(gen())
   * lm = await model.pipe(ask, "Why?").pipe(ask, "Are you sure?")
   */
  pipe<Args extends unknown[]>(step: Step<Args>, ...args: Args): PendingState {
    checkStep(step, "pipe")
    return new PendingState(this, async (state) => checkResult(await step(state, ...args), "pipe"))
  }

  /**
   * Runs `body` as a labelled, timed span.
   * @example lm = await lm.block({ hidden: true }, (lm) => lm.add`Draft: ${gen({ name: "draft" })}`)
   */
  block(options: BlockOptions, body: Step): PendingState {
    checkSettings("block", options, { name: TEXT, label: TEXT, silent: FLAG, hidden: FLAG })
    checkStep(body, "block")
    const { name, label, silent = false, hidden = false } = options
    return new PendingState(this, async (state) => {
      const startedAt = performance.now()
      const opened = extend(linkOf(state), { kind: "open", name, label, silent, hidden })
      const last = linkOf(checkResult(await body(new State(opened)), "block"))
      if (last.snapshot.blocks !== opened.snapshot.blocks) {
        throw new EspalierError("invalid-argument", "A block must return a state made from the one that it is given.")
      }
      return new State(extend(last, { kind: "close", ms: performance.now() - startedAt }))
    })
  }

  /**
   * Runs a Handlebars program from this state.
   * @example lm = await model.template(`{{city}} is in {{gen "country" stop="."}}`, { city: "Oslo" })
   */
  template(source: string, variables: Record<string, unknown> = {}): PendingState {
    if (typeof source !== "string") throw new EspalierError("invalid-argument", "A template must be a string.")
    return new PendingState(this, (state) => {
      const { template }: Host = linkOf(state).environment
      if (!template) throw new EspalierError("unsupported", "Templates are not available here.")
      return template(state, source, variables)
    })
  }

  /**
   * Scores whole options as the next text, best first, where `select` would go token by token. Nothing is appended.
   * With no `suffix`, an option that starts another is scored net of it.
   * @example const [best] = await lm.rank(["yes", "no", "not sure"], { suffix: "." })
   */
  async rank<Option extends string | number>(
    options: readonly Option[],
    settings: RankOptions = {},
  ): Promise<Ranked<Option>[]> {
    return this.#read(async (link) => {
      checkSettings("rank", settings, { suffix: TEXT, whole: FLAG, baseline: A_STATE })
      return rank(link, options, settings, settings.baseline && linkOf(await settings.baseline))
    })
  }

  /**
   * Searches for the likeliest texts of a grammar, where `add` would take the likeliest token at each step. Best first.
   * @example const [{ state, logProb }] = await lm.best(gen({ name: "city", stop: "." }), { beam: 8, count: 3 })
   */
  async best(grammar: Part, options?: BestOptions): Promise<Completion[]> {
    const found = await this.#read((link) => best(link, toSequence([grammar]), options))
    return found.map(({ link, logProb }) => ({ state: new State(link), logProb }))
  }

  /**
   * Says what in the prompt led to a capture: each part before it is left out in turn, and the capture is scored again.
   * @example const effects = await lm.explain("label", { by: "line" })
   */
  explain(name: string, options?: ExplainOptions): Promise<Effect[]> {
    return this.#read((link, state) => {
      state.info(name)
      return explain(link, name, options)
    })
  }

  /**
   * Runs work whose states are of no interest afterwards, and gives its result. A notebook shows a progress bar in
   * place of their transcripts, and `report` tells it what share is done.
   * @example const scores = await lm.scratch("Trying cues", (lm, report) => tryCues(lm, report))
   */
  async scratch<Result>(
    label: string,
    work: (lm: State, report: (share: number) => void) => Result | PromiseLike<Result>,
  ): Promise<Result> {
    check(label, TEXT, "The label of scratch()")
    check(work, FUNCTION, "The second argument of scratch()")
    const opened = extend(linkOf(await settle(this)), {
      kind: "open",
      label,
      silent: true,
      hidden: false,
      scratch: true,
    })
    return withProgress(opened, label, (report) => work(new State(opened), report))
  }

  async #read<Result>(read: (link: Link, state: State) => Promise<Result>): Promise<Result> {
    const state = await settle(this)
    try {
      return await read(linkOf(state), state)
    } catch (error) {
      throw withPartial(error, state)
    }
  }

  #append(role: Role | undefined, parts: Parts): PendingState {
    return appendTo(this, { ...(role && { role }), grammar: toSequence(parts) })
  }
}

/** This and `linkOf` are for this folder only. */
export function appendTo(parent: Chainable, addition: Addition): PendingState {
  return new PendingState(parent, async (state) => {
    const { link, error } = await append(linkOf(state), addition)
    if (error) throw withPartial(error, new State(link))
    return new State(link)
  })
}

export let linkOf: (state: State) => Link

/** A model's context and the variables captured so far. It never changes, so using it twice makes a fork. */
export class State extends Chainable {
  readonly #link: Link

  static {
    linkOf = (state) => state.#link
  }

  /** @internal */
  constructor(link: Link) {
    super()
    this.#link = link
  }

  /** All the text, without role markers. */
  get text(): string {
    return textOf(this.#link.snapshot)
  }

  /** The turns of the conversation, as `history` takes them. Text from before any role is in none of them. */
  get messages(): Message[] {
    return copyPlain(messagesOf(turnsOf(this.#link.snapshot)))
  }

  /** The trace: each token with its origin, and for a sampled one its probability and the model's best ten. A copy. */
  get tokens(): Token[] {
    return copyPlain(tokensOf(this.#link.snapshot))
  }

  /** How many tokens of the context are used, role markers included. */
  get tokenCount(): number {
    return tokenCountOf(this.#link.snapshot)
  }

  /** Every capture and variable, by name. */
  get variables(): Record<string, unknown> {
    return Object.fromEntries(variablesOf(this.#link.snapshot))
  }

  /**
   * A capture or variable. Captures are strings, but `json` gives the parsed value and `listAppend` a list: give a
   * Zod schema, or name the type, as in `get<string[]>("quotes")`. An unknown name throws unless there is a fallback.
   */
  get(name: string, fallback?: string): string
  /**
   * A capture or variable as a Zod schema parses it, and so with the schema's type.
   * @example const { age } = (await model.add(json(Person, { name: "person" }))).get("person", Person)
   */
  get<Output>(name: string, schema: { _zod: { output: Output } }): Output
  /** A capture or variable of the type that you name, or that its fallback has. */
  get<Value>(name: string, fallback?: Value): Value
  get(name: string, ...fallback: unknown[]): unknown {
    const [given] = fallback
    if (typeof given !== "object" || given === null || !("_zod" in given)) {
      return fallback.length > 0 && !this.has(name) ? given : this.#variable(name).read()
    }
    const { success, data, error } = safeParse(given as $ZodType, this.#variable(name).read())
    if (success) return data
    throw withPartial(
      new EspalierError("invalid-argument", `"${name}" does not fit the schema: ${prettifyError(error)}`),
      this,
    )
  }

  /** Whether there is a capture or variable of this name. */
  has(name: string): boolean {
    return variableOf(this.#link.snapshot, name) !== undefined
  }

  /** How a capture ended, how many tokens it took and how likely the sampled ones were. Of a list, this is about the last item. */
  info(name: string): SpanInfo {
    const { info } = this.#variable(name)
    if (info) return { ...info }
    throw withPartial(new EspalierError("invalid-argument", `"${name}" was set, not captured: it has no info.`), this)
  }

  /** A new state with this variable. The model does not see it. Arrays and plain objects are copied. */
  set(name: string, value: unknown): State {
    return new State(extend(this.#link, { kind: "set", name: checkName(name), value: copyPlain(value) }))
  }

  /** A new state without this variable. The text stays as it is. */
  remove(name: string): State {
    return new State(extend(this.#link, { kind: "remove", name: checkName(name) }))
  }

  /** The same as `text`. */
  override toString(): string {
    return this.text
  }

  toJSON(): { text: string; variables: Record<string, unknown> } {
    return { text: this.text, variables: withoutBigInts(this.variables) }
  }

  #variable(name: string): { read(): unknown; info?: SpanInfo } {
    const variable = variableOf(this.#link.snapshot, name)
    if (variable) return variable
    const names = [...variablesOf(this.#link.snapshot).keys()].map((known) => JSON.stringify(known))
    const known = names.length > 0 ? `This state has ${names.join(", ")}.` : "This state has none."
    throw withPartial(new EspalierError("unknown-variable", `There is no variable "${name}". ${known}`), this)
  }
}

/** A state that is still to be made. Append to it, or await it. It runs when it is first awaited, and only once. */
export class PendingState extends Chainable implements PromiseLike<State> {
  readonly #parent: Chainable
  readonly #step: Step
  #result: Promise<State> | undefined
  /** Of the streams that wait for its step. */
  #listeners: Listener[] = []

  /** @internal */
  constructor(parent: Chainable, step: Step) {
    super()
    this.#parent = parent
    this.#step = step
  }

  /** Goes on with this variable set. The model does not see it. */
  set(name: string, value: unknown): PendingState {
    const copy = copyPlain(value)
    return new PendingState(this, (state) => state.set(name, copy))
  }

  /** Goes on without this variable. */
  remove(name: string): PendingState {
    return new PendingState(this, (state) => state.remove(name))
  }

  /**
   * Runs it, and gives its turns and text as they are written, and last the result. It can be awaited too, and runs once.
   * @example for await (const event of pending.stream()) if (event.type === "text") show(event.text, event.origin)
   */
  async *stream(): AsyncGenerator<StreamEvent | ResultEvent, void> {
    const chain: PendingState[] = [this]
    let base: Chainable = this.#parent
    for (; base instanceof PendingState; base = base.#parent) chain.push(base)
    yield* eventsOf(linkOf(base as State), async (listener) => {
      for (const pending of chain) if (!pending.#result) pending.#listeners.push(listener)
      return linkOf(await this)
    })
    yield { type: "result", ...(await this).toJSON() }
  }

  // oxlint-disable-next-line unicorn/no-thenable -- being awaited is its purpose
  then<Result = State, Fallback = never>(
    onReady?: ((state: State) => Result | PromiseLike<Result>) | null,
    onError?: ((error: unknown) => Fallback | PromiseLike<Fallback>) | null,
  ): Promise<Result | Fallback> {
    this.#result ??= this.#run()
    return this.#result.then(onReady, onError)
  }

  catch<Fallback = never>(onError: (error: unknown) => Fallback | PromiseLike<Fallback>): Promise<State | Fallback> {
    return this.then(undefined, onError)
  }

  finally(onSettled: () => void): Promise<State> {
    return this.then().finally(onSettled)
  }

  // `await` calls a thenable from a fresh stack, so a chain of any length is run without recursion.
  async #run(): Promise<State> {
    let state: State | undefined
    try {
      state = await settle(this.#parent)
      throwIfAborted(linkOf(state).environment.signal)
      if (this.#listeners.length === 0) return await this.#step(state)
      const { listeners } = linkOf(state)
      const heard = withListeners(linkOf(state), [...(listeners ?? []), ...this.#listeners.splice(0)])
      return new State(withListeners(linkOf(await this.#step(new State(heard))), listeners))
    } catch (error) {
      // A notebook keeps its values after Stop, so this one has to work in the next run.
      if (error instanceof EspalierError && error.code === "aborted") {
        this.#result = undefined
        // A cell that catches every error and tries again must not hold the thread.
        await new Promise((resolve) => setTimeout(resolve))
      }
      throw state ? withPartial(error, state) : error
    }
  }
}

// These are left out of the type, so that the editor marks the missing `await` before the program runs.
for (const name of ["get", "has", "info", "text", "messages", "tokens", "tokenCount", "variables"]) {
  Object.defineProperty(PendingState.prototype, name, {
    get() {
      throw new EspalierError("invalid-argument", `This state is pending: await it before you use "${name}".`)
    },
  })
}

function settle(state: Chainable): State | PendingState {
  return state as State | PendingState
}

function withPartial(error: unknown, state: State): unknown {
  if (error instanceof EspalierError) error.partial ??= state
  return error
}

function checkName(name: unknown): string {
  if (typeof name === "string") return name
  throw new EspalierError("invalid-argument", `A name must be a string, but got ${typeof name}.`)
}

function checkStep(step: unknown, method: string): void {
  if (typeof step === "function") return
  throw new EspalierError("invalid-argument", `${method} takes a function from state to state, but got ${typeof step}.`)
}

function checkResult(result: unknown, method: string): State {
  if (result instanceof State) return result
  const got = result === undefined ? "nothing" : `a value of type ${typeof result}`
  throw new EspalierError("invalid-argument", `The function given to ${method} must return a state, not ${got}.`)
}
