// What a workspace holds, and what follows from it.
import type { Attachment } from "../files/attachment.ts"
import { hasCode, isRunnable, type Cell } from "../notebook/notebook.ts"
import type { Token } from "../program/trace.ts"
import type { CellRun, InputValue, Outputs } from "../run/record.ts"

/** Immutable. The records are by cell id, and a run that changes is replaced. */
export interface WorkspaceState {
  cells: Cell[]
  /** The notebook's attached files, in order of name. */
  files: Attachment[]
  /** The name of the notebook's model, once that is known. */
  model?: string
  runs: Record<string, CellRun>
  /** The last run before each that came to an end, for comparing. */
  previous: Record<string, CellRun>
  /** The run that the one under way has replaced. */
  replaced?: CellRun
  /** Cells whose output may be out of date: they, a cell above, an input, a file or the model changed since they ran. */
  stale: Record<string, true>
  /** The cells that wait for their turn, in order. */
  queued: string[]
  /** Whether anything runs or waits, branches and samples too: there is something to stop. */
  busy: boolean
  /** By name: what the person has put in the fields of `input`. */
  inputs: Record<string, InputValue>
  /** No list is empty. They go with the run that they leave. */
  branches: Record<string, Branch[] | undefined>
  /** They stay until the cell is run or sampled again. */
  samples: Record<string, Samples | undefined>
}

/** A cell run again, with one token of an earlier run changed. */
export interface Branch {
  id: string
  /** The run that it leaves: the cell's own, or another branch's. */
  base: CellRun
  replaced: Token
  /** The token or option that it replaces, and what with. Only a token has a `logProb`. */
  change: { from: string; to: string; logProb?: number }
  /** Absent until it has begun. */
  run?: CellRun
  /** Once it has ended: it can be kept, or its program went another way, or it failed or was stopped too early. */
  ending?: "reached" | "missed" | "unfinished"
}

/** A cell run many times, each with a seed of its own. */
export interface Samples {
  runs: CellRun[]
  /** How many there are to be, while they are being made. */
  wanted?: number
}

export function cellsAbove({ cells }: WorkspaceState, cellId: string): Cell[] {
  return cells
    .slice(
      0,
      cells.findIndex(({ id }) => id === cellId),
    )
    .filter(hasCode)
}

/** The cell's run, if its variables can be had. A stranger's record is replayed only as the code that the cell shows. */
export function replayableRun({ runs, model }: WorkspaceState, cell: Cell): CellRun | undefined {
  const run: CellRun | undefined = runs[cell.id]
  if (!run?.replayable || (run.recorded && run.source !== cell.source)) return undefined
  return run.model === undefined || run.model === model ? run : undefined
}

/** The cells above that have to run before their variables can be used, though they may show a recording. */
export function unrunAbove(state: WorkspaceState, cellId: string): string[] {
  return cellsAbove(state, cellId).flatMap((cell) => (replayableRun(state, cell) ? [] : cell.id))
}

/** What is to be saved or shared. A run under way counts once it has something to show. */
export function outputsToSave({ cells, runs, replaced, stale, inputs }: WorkspaceState): Required<Outputs> {
  const saved: Record<string, CellRun> = {}
  for (const { id } of cells.filter(isRunnable)) {
    const run = runs[id]?.status === "running" && isBlank(runs[id]) ? replaced : runs[id]
    if (run) saved[id] = run
  }
  return { runs: saved, stale, inputs }
}

/** Whether two snapshots would be saved alike. The tokens of an append under way are not saved. */
export function isSameRecord(a: CellRun | undefined, b: CellRun | undefined): boolean {
  if (!a || !b) return a === b
  const fields = ["id", "status", "outputs", "nodes", "calls", "replayable"] as const
  return fields.every((field) => a[field] === b[field]) && a.kept?.label === b.kept?.label
}

function isBlank({ nodes, outputs }: CellRun): boolean {
  return nodes.length === 0 && outputs.every((output) => output.type === "input")
}
