import { EspalierError, throwIfAborted } from "../errors.ts"
import { toJsonText } from "../program/json-text.ts"
import type { Runner } from "../program/runner.ts"
import type { TraceEvent } from "../program/trace.ts"
import type { Search } from "../search/index.ts"
import type { CellRun, ErrorOutput, OutputBody } from "./cell-run.ts"
import { Kernel } from "./kernel.ts"
import type { Cell, Notebook } from "./notebook.ts"
import { Recorder } from "./recorder.ts"
import type { Definitions } from "./scope.ts"
import { randomSeed, withSeed } from "./seed.ts"

export interface NotebookHost {
  runner: Runner
  /** By name, in any type: `input` coerces them. */
  inputs?: Record<string, unknown>
  ask?: (label: string, signal: AbortSignal) => Promise<string>
  search?: Search
  signal?: AbortSignal
  /** For the spans that name none. Random by default. */
  seed?: number
  onEvent?: (event: TraceEvent) => void
  onOutput?: (output: OutputBody, cell: Cell) => void
  /** Hears of each cell's run as it ends. */
  onRun?: (run: CellRun, cell: Cell) => void
}

/** A cell threw. `cause` is what it threw: an `InputError` where the caller's inputs are at fault. */
export class CellError extends Error {
  override readonly name = "CellError"
  readonly cell: Cell
  /** Among all the notebook's cells, from 0. */
  readonly index: number
  readonly output: ErrorOutput

  constructor(cell: Cell, index: number, output: ErrorOutput, cause: unknown) {
    // A template's errors name their own line.
    const reason = cell.kind === "handlebars" ? output.message.replace(/^Line \d+, column \d+: /, "") : output.message
    super(`Cell ${index + 1}${output.line ? `, line ${output.line}` : ""}: ${reason}`, { cause })
    this.cell = cell
    this.index = index
    this.output = output
  }
}

/**
 * Runs the cells from top to bottom in a fresh scope, and returns the value of the last that is not Markdown.
 * There is no sandbox here: the cells can do all that the caller can.
 */
export async function runNotebook({ cells }: Notebook, host: NotebookHost): Promise<unknown> {
  const { inputs = {}, ask = unavailable("ask"), search = unavailable("search"), seed = randomSeed(), signal } = host
  const runner = withSeed(host.runner, seed)
  const kernel = new Kernel()
  const above: Definitions[] = []
  let value: unknown

  for (const [index, cell] of cells.entries()) {
    if (cell.kind === "markdown" || !cell.source.trim()) continue
    throwIfAborted(signal)
    const recorder = host.onRun && new Recorder(cell.source, seed)
    const running = kernel.run(cell, above, {
      runner,
      inputs,
      ask,
      search,
      signal,
      onEvent(event) {
        recorder?.record(event)
        if (event.type === "output") host.onOutput?.(event.output, cell)
        else if (event.type !== "inherited") host.onEvent?.(event)
      },
    })
    const { failure, definitions, ...result } = await untilAborted(running, signal)
    if (recorder) host.onRun?.(recorder.snapshot(failure ? "failed" : "done"), cell)
    if (failure) throw new CellError(cell, index, failure.output, failure.error)
    above.push(definitions)
    value = result.value
  }
  return value
}

/** A cell's value as JSON holds it. A state is `{ text, variables }`, a Map an object, a Set an array, nothing null. */
export function toJson(value: unknown): unknown {
  return JSON.parse(toJsonText(value) ?? "null")
}

function unavailable(name: string): () => Promise<never> {
  return () => Promise.reject(new EspalierError("unsupported", `${name} is not available here.`))
}

/** A cell may be waiting for something of its own, which no signal reaches. */
function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new EspalierError("aborted", "Stopped."))
    if (signal?.aborted) abort()
    signal?.addEventListener("abort", abort)
    void work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort))
  })
}
