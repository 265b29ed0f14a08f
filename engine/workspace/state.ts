// What a workspace holds, and what follows from it.
import type { Attachment } from "../files/attachment.ts"
import { hasCode, type Cell } from "../notebook/notebook.ts"
import type { Token } from "../program/trace.ts"
import type { CellRun, InputValue } from "../run/record.ts"

/** Immutable: a cell or a run that changes is replaced. */
export interface WorkspaceState {
  cells: WorkspaceCell[]
  /** Each cell's place in `cells`, by id. */
  places: ReadonlyMap<string, number>
  /** The notebook's attached files, in order of name. */
  files: Attachment[]
  /** The name of the notebook's model, once that is known. */
  model?: string
  /** Whether anything runs or waits, branches and samples too: there is something to stop. */
  busy: boolean
  /** By name: what the person has put in the fields of `input`. */
  inputs: Record<string, InputValue>
}

/** A cell, with all that has come of running it. */
export interface WorkspaceCell extends Cell {
  /** It is shown, and the cells below see its variables. */
  run?: CellRun
  /** The last run before that one that came to an end, for comparing. */
  previous?: CellRun
  /** The run that the one under way has replaced. */
  replaced?: CellRun
  /** It waits for its turn. */
  isQueued?: boolean
  /** Its output may be out of date: it, a cell above, an input, a file or the model has changed since it ran. */
  isStale?: boolean
  /** They go with the run that they leave. */
  branches?: Branch[]
  /** They stay until the cell is run or sampled again. */
  samples?: Samples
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

export function cellOf({ cells, places }: WorkspaceState, cellId: string): WorkspaceCell | undefined {
  return cells[places.get(cellId) ?? -1]
}

export function cellsAbove({ cells, places }: WorkspaceState, cellId: string): WorkspaceCell[] {
  return cells.slice(0, places.get(cellId) ?? 0).filter(hasCode)
}

/** Its run is a stranger's record of other code than it shows. That code must never run. */
export function hidesCode({ run, source }: WorkspaceCell): boolean {
  return run?.recorded === true && run.source !== source
}

/** The cell's run, if its variables can be had. */
export function replayableRun({ model }: WorkspaceState, cell: WorkspaceCell): CellRun | undefined {
  const { run } = cell
  if (!run?.replayable || hidesCode(cell)) return undefined
  return run.model === undefined || run.model === model ? run : undefined
}

/** The cells above that have to run before their variables can be used, though they may show a recording. */
export function unrunAbove(state: WorkspaceState, cellId: string): WorkspaceCell[] {
  return cellsAbove(state, cellId).filter((cell) => !replayableRun(state, cell))
}
