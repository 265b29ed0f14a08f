// Which run each cell shows. Every change goes through here, so the stale marks always follow.
import { createStore } from "zustand/vanilla"
import type { Attachment } from "../files/attachment.ts"
import type { Cell } from "../notebook/notebook.ts"
import { outputsOf, type CellRun, type OutputOf, type Outputs } from "../run/record.ts"
import { isSameRecord } from "./saving.ts"
import { basesNow, markStale } from "./stale.ts"
import { cellOf, type WorkspaceCell, type WorkspaceState } from "./state.ts"

export class RunStore {
  readonly store = createStore<WorkspaceState>(() => ({
    cells: [],
    places: new Map(),
    files: [],
    busy: false,
    inputs: {},
  }))
  /** A cell that is put back has its runs again, and its place in the queue if that has not passed. */
  readonly #removed = new Map<string, WorkspaceCell>()

  get state(): WorkspaceState {
    return this.store.getState()
  }

  cell(cellId: string): WorkspaceCell | undefined {
    return cellOf(this.state, cellId) ?? this.#removed.get(cellId)
  }

  /** Nothing has changed in the cells above `from`. */
  update(change: Partial<WorkspaceState>, from = 0): void {
    this.store.setState({ ...change, cells: markStale({ ...this.state, ...change }, from) })
  }

  updateCell(cellId: string, change: Partial<WorkspaceCell>): void {
    const { cells, places } = this.state
    const [place, removed] = [places.get(cellId), this.#removed.get(cellId)]
    if (place !== undefined) this.update({ cells: cells.with(place, { ...cells[place], ...change }) }, place)
    else if (removed) this.#removed.set(cellId, { ...removed, ...change })
  }

  setQueued(isQueued: boolean, where: (cell: WorkspaceCell) => boolean): void {
    this.store.setState({ cells: this.#mapCells((cell) => (where(cell) ? { ...cell, isQueued } : cell)) })
  }

  setCells(edited: Cell[]): void {
    const places = placesOf(edited)
    const cells = edited.map(({ id, kind, source, name }) => {
      const known = this.cell(id)
      this.#removed.delete(id)
      const isSame = known?.kind === kind && known.source === source && known.name === name
      return isSame ? known : { ...known, id, kind, source, name }
    })
    for (const cell of this.state.cells) if (!places.has(cell.id)) this.#removed.set(cell.id, cell)
    this.update({ cells, places })
  }

  /** Makes a run the cell's own. */
  show(cellId: string, run: CellRun, also?: Partial<WorkspaceCell>): void {
    const { run: before, previous, replaced } = this.cell(cellId) ?? {}
    const isNew = before?.id !== run.id
    this.updateCell(cellId, {
      run,
      replaced: run.status !== "running" ? undefined : isNew ? before : replaced,
      ...(isNew && { branches: undefined, previous: before && isWorthComparing(before) ? before : previous, ...also }),
    })
  }

  /** Changes a run, if it is still shown. */
  amend(runId: string, change: Partial<CellRun>): void {
    const cell = this.showing(runId)
    if (cell) this.updateCell(cell.id, { run: { ...cell.run!, ...change } })
  }

  addError(runId: string, error: OutputOf<"error">): void {
    const run = this.showing(runId)?.run
    if (run?.status !== "done") return
    this.amend(runId, { status: "failed", outputs: [...run.outputs, { ...error, after: run.nodes.length }] })
  }

  showing(runId: string): WorkspaceCell | undefined {
    return this.state.cells.find(({ run }) => run?.id === runId)
  }

  /** Shows these runs and no others. */
  load(cells: Cell[], outputs: Outputs, files: Attachment[]): void {
    this.#removed.clear()
    const bare = cells.map(({ id, kind, source, name }) => ({ id, kind, source, name }))
    const inputs = outputs.inputs ?? typedIn(outputs)
    this.update({ cells: withRuns(bare, outputs), places: placesOf(cells), files, inputs })
  }

  /** Shows runs that were saved elsewhere, but for a cell that is running here. A cell with no news is not replaced. */
  follow(outputs: Outputs): void {
    const { cells } = this.state
    const followed = withRuns(cells, outputs).map((cell, at) => {
      const { run } = cells[at]
      const isSame = isSameRecord(run, cell.run) && run?.basis === cell.run?.basis
      return isSame || run?.status === "running" ? cells[at] : cell
    })
    this.update({ cells: followed, inputs: outputs.inputs ?? {} })
  }

  /** Another model has other token ids, so the runs of the old one are stale. Under the same name, they are of no use. */
  setModel(model: string): void {
    const before = this.state.model
    const isOld = (run?: CellRun): boolean =>
      before !== undefined && run?.model !== undefined && (run.model !== model || before === model)
    const aged = (run: CellRun): CellRun =>
      isOld(run) ? { ...run, basis: undefined, replayable: run.replayable && before !== model } : run
    // A branch or a sample may yet be kept. Sampling ends, so that one count is never of two models.
    function outdated(cell: WorkspaceCell): WorkspaceCell {
      const { run, branches, samples } = cell
      return {
        ...cell,
        run: run && aged(run),
        branches: branches?.map((branch) => ({ ...branch, run: branch.run && aged(branch.run) })),
        samples: samples?.runs.some(isOld) ? { runs: samples.runs.map(aged) } : samples,
      }
    }
    this.update({ model, cells: this.#mapCells(outdated) })
  }

  /** Changes the removed cells, and gives the others changed. */
  #mapCells(change: (cell: WorkspaceCell) => WorkspaceCell): WorkspaceCell[] {
    for (const [id, cell] of this.#removed) this.#removed.set(id, change(cell))
    return this.state.cells.map(change)
  }
}

function placesOf(cells: Cell[]): Map<string, number> {
  return new Map(cells.map(({ id }, place) => [id, place]))
}

/** What must have been typed for these runs, where that was not saved with them. */
function typedIn({ runs }: Outputs): WorkspaceState["inputs"] {
  const fields = Object.values(runs).flatMap((run) => outputsOf(run, "input"))
  const typed = fields.filter(({ value, fallback }) => fallback !== undefined && String(value) !== String(fallback))
  return Object.fromEntries(typed.map(({ name, value }) => [name, value!]))
}

/** A stored run is fresh unless it was saved as stale. */
function withRuns(cells: WorkspaceCell[], { runs, stale = {} }: Outputs): WorkspaceCell[] {
  const shown = cells.map((cell): WorkspaceCell => ({ ...cell, run: runs[cell.id] }))
  for (const [place, basis] of basesNow(shown)) {
    const cell = shown[place]
    cell.run &&= { ...cell.run, basis: stale[cell.id] ? undefined : basis }
  }
  return shown
}

/** A run with a typo, or one that was stopped by mistake, must not push the last good one out. A chat ends by Stop. */
function isWorthComparing({ status, outputs }: CellRun): boolean {
  return status === "done" || (status === "stopped" && outputs.some((each) => each.type === "ask" && each.answer))
}
