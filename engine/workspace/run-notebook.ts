// A whole notebook, once, in this thread: a workspace with no one at its controls.
import { EspalierError, onAbort, throwIfAborted, untilAborted } from "../errors.ts"
import { toUtf8 } from "../files/decode-text.ts"
import { Kernel, type KernelOptions } from "../notebook/kernel.ts"
import { hasCode, type Cell, type Notebook } from "../notebook/notebook.ts"
import type { Runner } from "../program/runner.ts"
import { outputsOf, type CellRun, type InputValue, type OutputOf } from "../run/record.ts"
import type { WorkspaceHost } from "./host.ts"
import { outputsToSave } from "./saving.ts"
import { cellOf } from "./state.ts"
import { createWorkspace } from "./workspace.ts"

export interface NotebookHost
  extends
    Pick<
      WorkspaceHost,
      "ask" | "evaluations" | "loadIndexer" | "openFile" | "search" | "seed" | "onOutput" | "onProgress"
    >,
    Pick<KernelOptions, "onTrace" | "importModule"> {
  /** The one model that there is, or else a way to load each. */
  runner?: Runner
  loadModel?: WorkspaceHost["loadModel"]
  /** What the records call the model. With `loadModel`, it must be the name that the loaded model has. */
  modelName?: string
  /** By name, in any type: `input` coerces them. */
  inputs?: Record<string, unknown>
  signal?: AbortSignal
  /** Hears of the kernel before its first cell, so as to hand it the errors that nothing catches. */
  onKernel?: (kernel: Kernel) => void
  /** Gets the runs by cell id, however the notebook ends. Without it no trace is kept, and memory stays level. */
  onRuns?: (runs: Record<string, CellRun>) => void
}

/** A cell threw. `cause` is what it threw. */
export class CellError extends Error {
  override readonly name = "CellError"
  readonly cell: Cell
  /** Among all the notebook's cells, from 0. */
  readonly index: number
  readonly output: OutputOf<"error">

  constructor(cell: Cell, index: number, output: OutputOf<"error">, cause: unknown) {
    super(`Cell ${index + 1}${output.line ? `, line ${output.line}` : ""}: ${output.message}`, { cause })
    this.cell = cell
    this.index = index
    this.output = output
  }
}

/**
 * Runs the cells from top to bottom in a fresh scope, and returns the value of the last that has code.
 * There is no sandbox here: the cells can do all that the caller can.
 */
export async function runNotebook({ cells }: Notebook, host: NotebookHost): Promise<unknown> {
  const { runner, modelName = "", inputs = {}, signal, onTrace, importModule, onRuns } = host
  throwIfAborted(signal)
  const kernel = new Kernel({ onTrace, importModule, untraced: !onRuns, unlimited: true })
  const model = runner && { name: modelName, runner: () => runner }
  const workspace = createWorkspace({
    ...host,
    toUtf8,
    openExecutor: () => kernel,
    loadModel:
      host.loadModel ?? ((name) => (model && name === undefined ? Promise.resolve(model) : refuse("loadModel"))),
    ask: host.ask ?? (() => refuse("ask")),
    streamsLogs: !onRuns,
  })
  host.onKernel?.(kernel)
  workspace.setModel(modelName)
  workspace.open(cells, { runs: {}, inputs: inputs as Record<string, InputValue> })

  const withCode = cells.filter(hasCode)
  const stopListening = onAbort(signal, workspace.stop)
  try {
    // A cell may be waiting for something of its own, which no signal reaches.
    await untilAborted(workspace.runCells(withCode.map(({ id }) => id)), signal)
    throwIfAborted(signal)
  } finally {
    stopListening()
    onRuns?.(outputsToSave(workspace.store.getState()).runs)
  }

  let value: unknown
  for (const cell of withCode) {
    const run = cellOf(workspace.store.getState(), cell.id)!.run!
    const [output] = outputsOf(run, "error")
    if (output) throw new CellError(cell, cells.indexOf(cell), output, kernel.resultOf(run.id)?.error)
    value = kernel.resultOf(run.id)?.value
  }
  return value
}

function refuse(name: string): Promise<never> {
  return Promise.reject(new EspalierError("unsupported", `${name} is not available here.`))
}
