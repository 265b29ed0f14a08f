import { create } from "zustand"
import type { CellRun, InputValue } from "../../../engine/notebook/cell-run.ts"

/** The runs of the open notebook. The records are by cell id, and a run that changes is replaced. */
export interface Runs {
  runs: Record<string, CellRun>
  /** The finished run before each, for comparing. */
  previous: Record<string, CellRun>
  /** Cells whose output may be out of date: they, a cell above, an input or the model changed since they ran. */
  stale: Record<string, true>
  /** The cells that wait for their turn, in order. */
  queued: string[]
  /** Whether anything runs or waits, on the side too: there is something to stop. */
  busy: boolean
  /** What the person has put in the fields of `input`, by name. */
  inputs: Record<string, InputValue>
}

export const useRuns = create<Runs>(() => ({ runs: {}, previous: {}, stale: {}, queued: [], busy: false, inputs: {} }))
