// Which run belongs to which cell, what it was made from, and whether its values can still be had.
import type { CellRun, InputValue } from "../../../engine/notebook/cell-run.ts"
import type { Cell } from "../../../engine/notebook/notebook.ts"
import { indexOfCell, useNotebook } from "../notebook/store.ts"
import type { Job, Kept } from "../sandbox/sandbox.ts"
import { basesNow, findStale, isRunnable, NO_BASIS, type Basis } from "./stale.ts"
import { useRuns, type Runs } from "./store.ts"

export interface Entry {
  basis: Basis
  /** Absent from a run that was loaded, or that took its sandbox with it. */
  kept?: Kept
  release?(): void
}

export type LoadedRuns = Pick<Runs, "runs"> & Partial<Pick<Runs, "stale" | "inputs">>

/** By run id. */
const entries = new Map<string, Entry>()

const { getState: get, setState: set } = useRuns
const cells = (): Cell[] => useNotebook.getState().notebook.cells

export function enter(run: CellRun, entry: Entry): void {
  entries.set(run.id, entry)
}

/** Makes a run the cell's own: it is shown, and the cells below see its values. */
export function keepRun(cellId: string, run: CellRun): void {
  const { runs, previous } = get()
  const replaced: CellRun | undefined = runs[cellId]
  if (replaced && replaced.id !== run.id) set({ previous: { ...previous, [cellId]: replaced } })
  update({ runs: { ...runs, [cellId]: run } })
  // A run that is under way may yet be withdrawn.
  const before: CellRun | undefined = get().previous[cellId]
  if (before && run.status !== "running") discardRun(before)
}

/** Takes back a cell's run that is under way. The one before it returns, with `older` before that. */
export function withdrawRun(cellId: string, older: CellRun | undefined): void {
  const { [cellId]: withdrawn, ...runs } = get().runs
  const { [cellId]: before, ...previous } = get().previous
  release(withdrawn.id)
  update({
    runs: before ? { ...runs, [cellId]: before } : runs,
    previous: older ? { ...previous, [cellId]: older } : previous,
  })
}

/** Frees the values of a run on the side that was not kept. */
export function discardRun(run: CellRun): void {
  if (!Object.values(get().runs).some(({ id }) => id === run.id)) release(run.id)
}

export function setInput(name: string, value: InputValue): void {
  update({ inputs: { ...get().inputs, [name]: value } })
}

export function basisFor(cellId: string): Basis {
  return basesNow(cells(), get().runs).get(cellId) ?? NO_BASIS
}

/** Where the names of a cell come from. */
export function scopeAbove(cellId: string): Job["above"] {
  return runnableAbove(cellId).map((cell) => keptFor(cell.id) ?? { notRun: cell })
}

/** The cells above that have no values here, though they may show a run from a recording or an earlier visit. */
export function unrunAbove(cellId: string): string[] {
  return runnableAbove(cellId).flatMap(({ id, source }) => (source.trim() && !keptFor(id) ? [id] : []))
}

export function keptFor(cellId: string): Kept | undefined {
  return entries.get(get().runs[cellId]?.id)?.kept
}

/** Shows these runs and no others. They have no values: the cells have to run again for that. */
export function replaceRuns({ runs, stale = {}, inputs = {} }: LoadedRuns): void {
  entries.clear()
  const bases = basesNow(cells(), runs)
  for (const [cellId, run] of Object.entries(runs)) {
    enter(run, { basis: (stale[cellId] ? undefined : bases.get(cellId)) ?? NO_BASIS })
  }
  update({ runs, inputs, previous: {} })
}

/** Another model has other token ids, so no state is of any use. */
export function dropValues(): void {
  const unaffected = Object.values(get().runs)
    .filter(({ model, nodes, inherited }) => model === undefined && nodes.length + inherited.length === 0)
    .map(({ id }) => id)
  for (const id of entries.keys()) if (!unaffected.includes(id)) release(id)
  update({})
}

/** Changes the store, and with it the stale marks. They keep their identity unless they differ. */
export function update(change: Partial<Runs>): void {
  const { runs, inputs, stale } = { ...get(), ...change }
  const found = findStale(cells(), runs, inputs, (run) => entries.get(run.id)?.basis)
  if (Object.keys(found).join() !== Object.keys(stale).join()) set({ ...change, stale: found })
  else if (Object.keys(change).length > 0) set(change)
}

function runnableAbove(cellId: string): Cell[] {
  return cells().slice(0, indexOfCell(cellId)).filter(isRunnable)
}

function release(runId: string): void {
  entries.get(runId)?.release?.()
  entries.delete(runId)
}
