// Runs cells, one at a time, wherever JavaScript runs: in the page's sandbox, in a terminal, in a test.
import { EspalierError, messageOf, throwIfAborted } from "../errors.ts"
import { emptyState, PendingState, type State } from "../program/index.ts"
import { inputsOf, runTemplate } from "../template/index.ts"
import type { Runner } from "../program/runner.ts"
import type { Search } from "../search/index.ts"
import { type HostApi, type Input, LIBRARY } from "./api.ts"
import type { ErrorOutput, InputOutput, LogOutput, RunEvent } from "./cell-run.ts"
import { CellSyntaxError, compileCell, declaredNames, type Declaration, type Position } from "./compile.ts"
import { describe } from "./describe.ts"
import { evaluateCell } from "./evaluate.ts"
import { asInputError, fieldFor, inputValue, templateFieldFor, templateValue } from "./input.ts"
import type { Cell } from "./notebook.ts"
import { entriesOf, NodeIndex, Reporter } from "./reporter.ts"
import { type Binding, box, type Definitions, definitionsOf, missing, openScope, type Scope } from "./scope.ts"

export const MAX_INPUTS = 200

/** The world as one run of a cell sees it. */
export interface CellHost {
  runner: Runner
  /** By name, in any type: `input` coerces them. */
  inputs: Record<string, unknown>
  ask(label: string, signal: AbortSignal): Promise<string>
  search: Search
  signal?: AbortSignal
  onEvent(event: RunEvent): void
}

export interface CellResult {
  /** The last expression. */
  value?: unknown
  failure?: { error: unknown; output: ErrorOutput }
  definitions: Definitions
  declarations: Declaration[]
  /** Still attached to the host, for whatever else has to be said of this run. */
  reporter: Reporter
}

export type Runnable = Pick<Cell, "kind" | "source" | "name">

interface Turn {
  host: CellHost
  reporter: Reporter
  signal: AbortSignal
  /** The appends under way. */
  appends: Set<Promise<unknown>>
  fields: Set<string>
}

/** States and functions outlive the cell that made them, so all that they reach leads to the cell that runs now. */
export class Kernel {
  readonly nodes = new NodeIndex()
  readonly model: State
  readonly #api: Definitions
  #turn: Turn | undefined

  constructor() {
    const turn = (): Turn => this.#currentTurn()
    this.model = emptyState({
      runner: {
        append: (request, options) => track(turn().host.runner.append(request, options), turn().appends),
        score: (request, options) => relay(turn().host.runner.score(request, options)),
        contextLength: () => turn().host.runner.contextLength(),
      },
      template: (lm, source, variables) => runTemplate(lm, source, { ask: this.#api.values.get("ask"), ...variables }),
      get signal() {
        return turn().signal
      },
      get onEvent() {
        const { reporter } = turn()
        return reporter.trace.bind(reporter)
      },
    })
    this.#api = definitionsOf({ ...LIBRARY, ...this.#hostApi() })
  }

  /** Never rejects. An abort fails what the cell waits for, but cannot end a cell that goes on regardless. */
  async run(cell: Runnable, above: Definitions[], host: CellHost): Promise<CellResult> {
    const ended = new AbortController()
    const abort = (): void => ended.abort()
    if (host.signal?.aborted) abort()
    host.signal?.addEventListener("abort", abort)
    const reporter = new Reporter(this.nodes, (event) => host.onEvent(event))
    const turn: Turn = { host, reporter, signal: ended.signal, appends: new Set(), fields: new Set() }
    this.#turn = turn

    const scope = this.scopeOf(above)
    let execution: Execution | undefined
    let outcome: Pick<CellResult, "value" | "failure">
    try {
      execution = cell.kind === "handlebars" ? this.#template(cell, scope) : executeCode(cell.source, scope)
      const value = await settleItems(await execution.value)
      await drain(turn.appends)
      reporter.show(value)
      outcome = { value }
    } catch (error) {
      abort()
      await drain(turn.appends)
      const position = error instanceof CellSyntaxError ? error.position : execution?.positionOf(error)
      outcome = { failure: { error, output: reporter.fail(error, position) } }
    }
    abort()
    host.signal?.removeEventListener("abort", abort)
    if (this.#turn === turn) this.#turn = undefined
    const definitions = scope.close(execution?.bindings() ?? new Map())
    return { ...outcome, definitions, declarations: execution?.declarations ?? [], reporter }
  }

  scopeOf(above: Definitions[]): Scope {
    return openScope([this.#api, ...above])
  }

  /** Logs to the cell that runs, if one does. */
  log(level: LogOutput["level"], values: unknown[]): void {
    this.#turn?.reporter.log(level, values)
  }

  #currentTurn(): Turn {
    if (!this.#turn) throw new EspalierError("aborted", "The cell has ended. Await what it starts.")
    return this.#turn
  }

  #hostApi(): HostApi {
    const logger =
      (level: LogOutput["level"]) =>
      (...values: unknown[]) =>
        this.log(level, values)
    const log = logger("log")
    const logs = { log, info: log, debug: log, dir: log, table: log, warn: logger("warn"), error: logger("error") }
    return {
      model: this.model,
      console: { ...console, ...logs },
      input: ((name: string, fallback?: unknown) => this.#input(name, fallback)) as Input,
      ask: async (label = "") => {
        const { host, signal } = this.#currentTurn()
        throwIfAborted(signal)
        return await relay(host.ask(describe(label), signal))
      },
      search: async (query, options) => {
        const { host, signal } = this.#currentTurn()
        throwIfAborted(signal)
        return await relay(host.search(query, options))
      },
    }
  }

  #input(name: string, fallback: unknown): unknown {
    const given = this.#given(name)
    const field = fieldFor(name, fallback, given)
    this.#showField(field)
    return inputValue(field, fallback, given)
  }

  #given(name: string): unknown {
    const { inputs } = this.#currentTurn().host
    return Object.hasOwn(inputs, name) ? inputs[name] : undefined
  }

  #showField(field: InputOutput): void {
    const { reporter, fields } = this.#currentTurn()
    if (fields.has(field.name)) return
    if (fields.size === MAX_INPUTS) throw new EspalierError("limit", `A cell may have ${MAX_INPUTS} inputs at most.`)
    fields.add(field.name)
    reporter.output(field)
  }

  /** The names above, the inputs, and `search` as a helper; and the inputs that have no value. */
  #templateVariables(source: string, scope: Scope): { variables: Record<string, unknown>; unfilled: string[] } {
    const above = new Map([...scope.values()].filter(([name, value]) => this.#api.values.get(name) !== value))
    const needed = [...inputsOf(source)].filter(([name]) => !above.has(name))
    // All fields show before any value is refused.
    for (const [name, use] of needed) this.#showField(templateFieldFor(name, use, this.#given(name)))

    const given = Object.entries(this.#currentTurn().host.inputs).filter(([, value]) => value != null)
    const values = new Map(given).set("search", this.#api.values.get("search"))
    for (const [name, use] of needed) {
      if (this.#given(name) != null) values.set(name, templateValue(name, use, this.#given(name)))
    }
    // A name from a cell above that has not run is better mended by running that cell.
    const unfilled = needed.map(([name]) => name).filter((name) => !values.has(name) && !(name in scope.names))
    return { variables: Object.fromEntries([...values, ...above]), unfilled }
  }

  #template({ source, name }: Runnable, scope: Scope): Execution {
    const { variables, unfilled } = this.#templateVariables(source, scope)
    let binding = missing(name ?? "", "did not finish")
    return {
      value: this.model.template(source, variables).then(
        (state) => {
          binding = box(state)
          return state
        },
        (error: unknown) => {
          throw asInputError(error, source, unfilled) ?? error
        },
      ),
      declarations: [],
      bindings: () => new Map(name ? [[name, binding]] : []),
      positionOf(error) {
        const { line, column = 1 } = Object(error) as Partial<Position>
        return line === undefined ? undefined : { line, column }
      },
    }
  }
}

/** Stands for a cell above that has not run, so that its names give a plain error and not an earlier value. */
export function notRun(cell: Runnable): Definitions {
  const names = declaredNames(cell)
  return { bindings: new Map(names.map((each) => [each, missing(each, "has not run")])), values: new Map() }
}

interface Execution {
  value: Promise<unknown>
  declarations: Declaration[]
  bindings(): Map<string, Binding>
  positionOf(error: unknown): Position | undefined
}

function executeCode(source: string, scope: Scope): Execution {
  const compiled = compileCell(source)
  return { ...evaluateCell(compiled, scope), declarations: compiled.declarations }
}

/** A cell may end in an array or object of pending states: forks, to be seen side by side. */
async function settleItems(value: unknown): Promise<unknown> {
  const entries = entriesOf(value)
  if (!entries.some(([, item]) => item instanceof PendingState)) return value
  const items = await Promise.all(entries.map(([, item]) => item))
  return Array.isArray(value) ? items : Object.fromEntries(entries.map(([key], index) => [key, items[index]]))
}

function track<Value>(work: Promise<Value>, all: Set<Promise<unknown>>): Promise<Value> {
  const forget = (): boolean => all.delete(work)
  all.add(work)
  work.then(forget, forget)
  return work
}

/** Waits for the appends that a cell did not await, and for those that they lead to. */
async function drain(appends: Set<Promise<unknown>>): Promise<void> {
  do {
    await Promise.allSettled(appends)
    await new Promise((resolve) => setTimeout(resolve))
  } while (appends.size > 0)
}

/** Throws a host's error again from within the cell's `await`, so that its stack names the cell's line. */
async function relay<Value>(work: Promise<Value>): Promise<Value> {
  try {
    return await work
  } catch (cause) {
    throw cause instanceof EspalierError ? new EspalierError(cause.code, messageOf(cause), { cause }) : cause
  }
}
