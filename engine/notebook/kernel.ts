// Runs cells, one at a time, wherever JavaScript runs: in the page's sandbox, in a terminal, in a test.
import { cellIndex } from "../documents/cell-index.ts"
import { EspalierError } from "../errors.ts"
import type { WatchedHost } from "../evaluation/evaluate.ts"
import { notebookFile } from "../files/file.ts"
import { fail } from "../grammar/options.ts"
import type { Grammar } from "../grammar/index.ts"
import { emptyState, PendingState, type State } from "../program/index.ts"
import type { Environment } from "../program/link.ts"
import { forwarding, RUNNER_CALLS } from "../program/runner.ts"
import type { TraceNode } from "../program/trace.ts"
import type { OutputOf } from "../run/record.ts"
import { inputsOf, runTemplate } from "../template/index.ts"
import { type HostApi, type Input, LIBRARY } from "./api.ts"
import { CELL_CALLS } from "./calls.ts"
import { REFUSABLE } from "./cell-grammars.ts"
import { CellSyntaxError, compileCell, declaredNames, type Position } from "./compile.ts"
import { describe } from "./describe.ts"
import { evaluateCell, type CellExecution } from "./evaluate.ts"
import { gridWatcher } from "./grid-watcher.ts"
import { asInputError, fieldFor, inputValue, templateFieldFor, templateValue } from "./input.ts"
import { FileModules, type ImportModule } from "./modules.ts"
import type { CellCode } from "./notebook.ts"
import { entriesOf, describeError, type Reporting } from "./reporter.ts"
import { box, type Definitions, definitionsOf, missing, ScopeChain, type Scope } from "./scope.ts"
import { Turn, type KernelHost, type KernelJob, type UnrunCell } from "./turn.ts"

export interface KernelOptions extends Reporting {
  /** Hears of every state and token as it is made. */
  onTrace?: Environment["onEvent"]
  /** Without it, cells can import the notebook's files. */
  importModule?: ImportModule
}

/** What a run left in the kernel. */
export interface HeldRun {
  definitions: Definitions
  /** The last expression, or else what was thrown. */
  value?: unknown
  error?: unknown
  positionOf?: CellExecution["positionOf"]
}

/** States and functions outlive the cell that made them, so all that they reach leads to the cell that runs now. */
export class Kernel {
  /** Hears of an error that nothing caught, from a run that had ended by then. */
  onLateError?: (runId: string, error: OutputOf<"error">) => void
  readonly #options: KernelOptions
  readonly #model: State
  readonly #api: Definitions
  readonly #importModule: ImportModule
  readonly #held = new Map<string, HeldRun>()
  readonly #reportedBy = new WeakMap<TraceNode, string>()
  /** The last run's scope, and the cells that it is made of. */
  #scope: { chain: ScopeChain; above: KernelJob["above"] } | undefined
  #turn: Turn | undefined
  #execution: CellExecution | undefined

  constructor(options: KernelOptions = {}) {
    this.#options = options
    this.#model = this.#emptyState()
    const api = this.#hostApi()
    const files = new FileModules((name) => api.file(name).text(), api.console)
    this.#api = definitionsOf({ ...LIBRARY, ...this.#notingGrammars(), ...api })
    this.#importModule = options.importModule ?? ((specifier) => files.import(specifier))
  }

  /** Never rejects. An abort fails what the cell waits for, but cannot end a cell that goes on regardless. */
  async run(job: KernelJob, host: KernelHost): Promise<"done" | "failed"> {
    const { runId, cell } = job
    const turn = (this.#turn = new Turn(job, host, { ...this.#options, reportedBy: this.#reportedBy }))
    const scope = this.#scopeBelow(job.above)
    let execution: CellExecution | undefined
    let outcome: Pick<HeldRun, "value" | "error">
    try {
      this.#execution = execution =
        cell.kind === "handlebars"
          ? this.#template(cell, scope)
          : evaluateCell(compileCell(cell.source), scope, runId, this.#importModule)
      const value = await settleItems(await execution.value)
      turn.hasReturned = true
      await turn.drain()
      turn.grammars.check()
      turn.reporter.show(value)
      if (turn.uncaught.size > 0) throw turn.uncaught.values().next().value
      outcome = { value }
    } catch (error) {
      turn.end()
      await turn.drain()
      const position = error instanceof CellSyntaxError ? error.position : execution?.positionOf(error)
      turn.reporter.fail(
        error,
        (execution && turn.grammars.markOf(error, cell.source, execution.positionOf)) ?? position,
      )
      outcome = { error }
    }
    turn.end()
    if (this.#turn === turn) this.#turn = this.#execution = undefined
    const definitions = scope.close(execution?.bindings() ?? new Map())
    this.#held.set(runId, { ...outcome, definitions, positionOf: execution?.positionOf })
    return "error" in outcome ? "failed" : "done"
  }

  holds(runId: string): boolean {
    return this.#held.has(runId)
  }

  resultOf(runId: string): HeldRun | undefined {
    return this.#held.get(runId)
  }

  forget(runId: string): void {
    this.#held.delete(runId)
  }

  close(): void {
    this.#held.clear()
    this.#scope = undefined
  }

  /** Whether an error's stack names one of this kernel's cells. */
  threw(error: unknown): boolean {
    return Boolean(this.#execution?.positionOf(error) ?? this.#throwerOf(error))
  }

  /** Takes an error that nothing caught. It fails the run that threw it or, where that is unknown, the latest. */
  reportUncaught(error: unknown, promise: unknown = {}): void {
    if (error instanceof EspalierError && error.code === "aborted") return
    const turn = this.#turn
    const thrower = this.#execution?.positionOf(error) ? undefined : this.#throwerOf(error)
    if (turn && !thrower) {
      turn.uncaught.set(promise, error)
      // The cell may go on for long, and may yet handle it.
      if (!turn.hasReturned) turn.reporter.log({ level: "error" }, ["Uncaught", error])
      return
    }
    const runId = thrower ?? [...this.#held.keys()].at(-1)
    if (runId) this.onLateError?.(runId, describeError(error, this.#held.get(runId)?.positionOf?.(error)))
  }

  /** A rejection that was reported has been handled after all. */
  reportHandled(promise: unknown): void {
    this.#turn?.uncaught.delete(promise)
  }

  #scopeBelow(above: KernelJob["above"]): Scope {
    const last = this.#scope?.above.every((each, at) => each === above[at]) ? this.#scope : undefined
    const chain = last?.chain ?? new ScopeChain(this.#api)
    for (const each of above.slice(last?.above.length)) {
      chain.push(typeof each === "string" ? this.#held.get(each)!.definitions : notRun(each))
    }
    this.#scope = { chain, above }
    return chain.open()
  }

  #throwerOf(error: unknown): string | undefined {
    return [...this.#held].findLast(([, { positionOf }]) => positionOf?.(error))?.[0]
  }

  #currentTurn(): Turn {
    if (!this.#turn) throw new EspalierError("aborted", "The cell has ended. Await what it starts.")
    return this.#turn
  }

  /** Without `model`, that of the notebook's own. */
  #emptyState(model?: string): State {
    const turn = (): Turn => this.#currentTurn()
    const { onTrace } = this.#options
    const host: WatchedHost = {
      model,
      get gridWatcher() {
        return gridWatcher(turn())
      },
      runner: forwarding(RUNNER_CALLS, (call, options) => turn().call({ ...call, model }, options)),
      runnerAt: (from, node) =>
        forwarding(RUNNER_CALLS, (call, options) => turn().call({ ...call, model }, options, { from, node })),
      template: (lm, source, variables) => runTemplate(lm, source, { ask: this.#api.values.get("ask"), ...variables }),
      get signal() {
        return turn().signal
      },
      get seeds() {
        return turn().seeds
      },
      get onProgress(): Environment["onProgress"] {
        const { reporter } = turn()
        return (progress) => reporter.progress(progress)
      },
      get onEvent(): Environment["onEvent"] {
        const { reporter, isQuiet } = turn()
        if (isQuiet) return undefined
        return (event, link) => {
          reporter.trace(event, link)
          onTrace?.(event, link)
        }
      },
    }
    return emptyState(host)
  }

  /** The library's own functions, but the cell that calls one notes where. */
  #notingGrammars(): Record<string, unknown> {
    const noting = (name: (typeof REFUSABLE)[number]): unknown =>
      new Proxy(LIBRARY[name], {
        apply: (make, _, args): Grammar => {
          const grammar = Reflect.apply(make, undefined, args) as Grammar
          this.#turn?.grammars.note(name, grammar)
          return grammar
        },
      })
    return Object.fromEntries(REFUSABLE.map((name) => [name, noting(name)]))
  }

  #hostApi(): HostApi {
    const host = forwarding(CELL_CALLS, (call) => this.#currentTurn().call(call))
    const logger =
      (level: OutputOf<"log">["level"]) =>
      (...values: unknown[]) =>
        this.#turn?.reporter.log({ level }, values)
    const log = logger("log")
    const table = (value?: unknown, columns?: unknown): void => this.#turn?.reporter.logTable(value, columns)
    const logs = { log, info: log, debug: log, dir: log, table, warn: logger("warn"), error: logger("error") }
    const assert = (holds?: unknown, ...values: unknown[]): void => {
      const heading = values.length > 0 ? "Assertion failed:" : "Assertion failed"
      if (!holds) this.#turn?.reporter.log({ level: "error", assertion: true }, [heading, ...values])
    }
    return {
      model: this.#model,
      loadModel: async (name) => {
        if (typeof name !== "string" || !name.trim()) fail('loadModel takes a name, such as "owner/name".')
        await host.loadModel({ name })
        return this.#emptyState(name)
      },
      console: { ...console, ...logs, assert },
      input: ((name: string, fallback?: unknown) => this.#input(name, fallback)) as Input,
      file: (name) => notebookFile(name, host),
      index: (documents, options) => cellIndex(host, documents, options),
      ask: async (label = "") => await host.ask({ label: describe([label]) }),
      search: async (query, options) => await host.search({ query, options }),
    }
  }

  #input(name: string, fallback: unknown): unknown {
    const turn = this.#currentTurn()
    const field = fieldFor(name, fallback, turn.given(name))
    turn.showField(field)
    return inputValue(field, fallback, turn.given(name))
  }

  /** The names above, the inputs, and `search` as a helper; and the inputs that have no value. */
  #templateVariables(source: string, scope: Scope): { variables: Record<string, unknown>; unfilled: string[] } {
    const turn = this.#currentTurn()
    const api = this.#api.values
    const above = new Map([...scope.values()].filter(([name, value]) => api.get(name) !== value))
    const needed = [...inputsOf(source)].filter(([name]) => !above.has(name))
    // All fields show before any value is refused.
    for (const [name, use] of needed) turn.showField(templateFieldFor(name, use, turn.given(name)))

    const given = Object.entries(turn.job.inputs).filter(([, value]) => value != null)
    const values = new Map(given).set("search", api.get("search"))
    for (const [name, use] of needed) {
      if (turn.given(name) != null) values.set(name, templateValue(name, use, turn.given(name)))
    }
    // A name from a cell above that has not run is better mended by running that cell.
    const isFromAbove = (name: string): boolean => name in scope.names && !api.has(name)
    const unfilled = needed.map(([name]) => name).filter((name) => !values.has(name) && !isFromAbove(name))
    return { variables: Object.fromEntries([...values, ...above]), unfilled }
  }

  #template({ source, name }: CellCode, scope: Scope): CellExecution {
    const { variables, unfilled } = this.#templateVariables(source, scope)
    let binding = missing(name ?? "", "did not finish")
    let failure: unknown
    return {
      value: this.#model.template(source, variables).then(
        (state) => {
          binding = box(state)
          return state
        },
        (error: unknown) => {
          throw (failure = asInputError(error, source, unfilled) ?? error)
        },
      ),
      bindings: () => new Map(name ? [[name, binding]] : []),
      positionOf(error) {
        const { line, column = 1 } = Object(error) as Partial<Position>
        return error === failure && line !== undefined ? { line, column } : undefined
      },
    }
  }
}

/** Stands for a cell above that has not run, so that its names give a plain error and not an earlier value. */
function notRun({ why = "has not run", ...cell }: UnrunCell): Definitions {
  const names = declaredNames(cell)
  return { bindings: new Map(names.map((each) => [each, missing(each, why)])), values: new Map() }
}

/** A cell may end in an array or object of pending states: forks, to be seen side by side. */
async function settleItems(value: unknown): Promise<unknown> {
  const entries = entriesOf(value)
  if (!entries.some(([, item]) => item instanceof PendingState)) return value
  const items = await Promise.all(entries.map(([, item]) => item))
  return Array.isArray(value) ? items : Object.fromEntries(entries.map(([key], index) => [key, items[index]]))
}
