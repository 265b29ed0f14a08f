// A run is fresh while all that it was made from stands: its source, inputs and files, the model, the runs above.
import { findFile, type FileStamp } from "../files/attachment.ts"
import { hash } from "../ids.ts"
import { hasCode, isRunnable } from "../notebook/notebook.ts"
import { fieldValue, type CellRun } from "../run/record.ts"
import type { WorkspaceCell, WorkspaceState } from "./state.ts"

/**
 * The places of the runnable cells from the last fresh run above `from`, each with the basis that a run of it would have
 * now: a hash of its kind, its name and the runs above. A fresh run has that already, so the work starts there.
 */
export function* basesNow(cells: WorkspaceCell[], from = 0): Generator<[place: number, basis: number]> {
  let start = from - 1
  while (start >= 0 && !isFresh(cells[start])) start--
  let above = start < 0 ? 0 : basisBelow(cells[start].run!.basis!, cells[start])
  for (let place = start + 1; place < cells.length; place++) {
    const cell = cells[place]
    if (!isRunnable(cell)) continue
    const basis = cell.kind === "code" ? above : hash(`${above} ${cell.name ?? ""}`)
    yield [place, basis]
    if (hasCode(cell)) above = basisBelow(basis, cell)
  }
}

export function basisNow({ cells, places }: WorkspaceState, cellId: string): number | undefined {
  const wanted = places.get(cellId)
  for (const [place, basis] of basesNow(cells, wanted)) if (place === wanted) return basis
  return undefined
}

/** The cells with their stale marks up to date. Those above `from` must be so already. */
export function markStale(state: Pick<WorkspaceState, "cells" | "inputs" | "files">, from = 0): WorkspaceCell[] {
  const { cells, inputs, files } = state
  const end = cells.findLastIndex(({ run }) => run) + 1
  let firstStale = end
  for (const [place, basis] of basesNow(cells, from)) {
    if (place >= firstStale) break
    const { run, source } = cells[place]
    if (run && (run.source !== source || run.basis !== basis || hasOldInput(run, inputs) || oldFileOf(run, files))) {
      firstStale = place
    }
  }
  return cells.map((cell, place) => {
    const isStale = place >= firstStale && hasEnded(cell)
    return isStale === Boolean(cell.isStale) ? cell : { ...cell, isStale }
  })
}

function basisBelow(basis: number, { run }: WorkspaceCell): number {
  return hash(`${basis} ${run?.id ?? ""}`)
}

function isFresh(cell: WorkspaceCell): boolean {
  return hasEnded(cell) && !cell.isStale && hasCode(cell)
}

function hasEnded(cell: WorkspaceCell): boolean {
  return cell.run !== undefined && cell.run.status !== "running" && isRunnable(cell)
}

/** One that has changed since the run read it. A recording may come without its files, and is no older for that. */
export function oldFileOf(run: CellRun, files: WorkspaceState["files"]): FileStamp | undefined {
  return run.files?.find(({ name, hash }) => {
    const file = findFile(files, name)
    return file ? file.hash !== hash : hash !== undefined && !run.recorded
  })
}

function hasOldInput({ outputs }: CellRun, inputs: WorkspaceState["inputs"]): boolean {
  return outputs.some(
    (output) => output.type === "input" && String(fieldValue(output, inputs)) !== String(output.value),
  )
}
