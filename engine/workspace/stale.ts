// A run is fresh while all that it was made from stands: its source, inputs and files, the model, the runs above.
import { findFile } from "../files/attachment.ts"
import { hash } from "../ids.ts"
import { hasCode, isRunnable, type Cell } from "../notebook/notebook.ts"
import { fieldValue, type CellRun } from "../run/record.ts"
import type { WorkspaceState } from "./state.ts"

type CellsAndRuns = Pick<WorkspaceState, "cells" | "runs">

/** Each runnable cell with the basis that a run of it would have now: a hash of its kind, its name and the runs above. */
export function* basesNow({ cells, runs }: CellsAndRuns): Generator<[cell: Cell, basis: number]> {
  let above = 0
  for (const cell of cells) {
    if (!isRunnable(cell)) continue
    yield [cell, cell.kind === "code" ? above : hash(`${above} ${cell.name ?? ""}`)]
    if (hasCode(cell)) above = (Math.imul(above, 0x9e3779b1) + hashOf(runs[cell.id])) % 2 ** 32
  }
}

export function basisNow(state: CellsAndRuns, cell: Cell): number | undefined {
  for (const [each, basis] of basesNow(state)) if (each === cell) return basis
  return undefined
}

const HASHES = new WeakMap<CellRun, number>()

/** Each change asks for that of every run, and most runs are the ones that it had before. */
function hashOf(run: CellRun | undefined): number {
  if (!run) return 1
  return HASHES.get(run) ?? HASHES.set(run, hash(run.id)).get(run)!
}

export function findStale(state: CellsAndRuns & Pick<WorkspaceState, "inputs" | "files">): Record<string, true> {
  const stale: Record<string, true> = {}
  let isBelowStale = false
  for (const [cell, basis] of basesNow(state)) {
    const run: CellRun | undefined = state.runs[cell.id]
    if (!run) continue
    isBelowStale ||= run.source !== cell.source || run.basis !== basis
    isBelowStale ||= hasOldInput(run, state.inputs) || hasOldFile(run, state.files)
    if (isBelowStale && run.status !== "running") stale[cell.id] = true
  }
  return stale
}

/** A recording may come without its files, and is no older for that. */
function hasOldFile(run: CellRun, files: WorkspaceState["files"]): boolean {
  return (run.files ?? []).some(({ name, hash }) => {
    const file = findFile(files, name)
    return file ? file.hash !== hash : hash !== undefined && !run.recorded
  })
}

function hasOldInput({ outputs }: CellRun, inputs: WorkspaceState["inputs"]): boolean {
  return outputs.some(
    (output) => output.type === "input" && String(fieldValue(output, inputs)) !== String(output.value),
  )
}
