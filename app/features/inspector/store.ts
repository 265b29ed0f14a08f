import { create } from "zustand"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import type { Candidate, Token } from "../../../engine/program/trace.ts"

/** A cell run again, with one token of an earlier run changed. */
export interface Branch {
  id: number
  /** The run that it leaves: the cell's own, or another branch's. */
  base: CellRun
  replaced: Token
  candidate: Candidate
  /** Absent until it has begun. */
  run?: CellRun
  problem?: string
  controller: AbortController
}

/** By the id of the cell's own run. No list is empty. */
export const useBranches = create<Record<string, Branch[] | undefined>>(() => ({}))
