// Which run each cell shows. Every change goes through here, so the stale marks always follow.
import { createStore } from "zustand/vanilla"
import type { Attachment } from "../files/attachment.ts"
import type { Cell } from "../notebook/notebook.ts"
import { outputsOf, type CellRun, type OutputOf, type Outputs } from "../run/record.ts"
import { basesNow, findStale } from "./stale.ts"
import type { WorkspaceState } from "./state.ts"

const NO_RUNS = { runs: {}, previous: {}, replaced: undefined, branches: {}, samples: {} }

export class RunStore {
  readonly store = createStore<WorkspaceState>(() => ({
    ...NO_RUNS,
    cells: [],
    files: [],
    stale: {},
    queued: [],
    busy: false,
    inputs: {},
  }))

  get state(): WorkspaceState {
    return this.store.getState()
  }

  /** The stale marks keep their identity unless they differ. */
  update(change: Partial<WorkspaceState>): void {
    const stale =
      (change.cells ?? change.runs ?? change.inputs ?? change.files) && findStale({ ...this.state, ...change })
    const isSame = !stale || Object.keys(stale).join() === Object.keys(this.state.stale).join()
    this.store.setState(isSame ? change : { ...change, stale })
  }

  /** Makes a run the cell's own: it is shown, and the cells below see its variables. */
  show(cellId: string, run: CellRun): void {
    const { runs, previous, branches } = this.state
    const before: CellRun | undefined = runs[cellId]
    const change: Partial<WorkspaceState> = { runs: { ...runs, [cellId]: run } }
    if (before?.id !== run.id) {
      if (before && isWorthComparing(before)) change.previous = { ...previous, [cellId]: before }
      if (branches[cellId]) change.branches = { ...branches, [cellId]: undefined }
      if (run.status === "running") change.replaced = before
    } else if (run.status !== "running") change.replaced = undefined
    this.update(change)
  }

  /** Takes back the run of a cell, which shows what it did in the `earlier` state. */
  withdraw(cellId: string, earlier: WorkspaceState): void {
    const restored = (field: "runs" | "previous"): Record<string, CellRun> => {
      const { [cellId]: _, ...others } = this.state[field]
      return earlier[field][cellId] ? { ...others, [cellId]: earlier[field][cellId] } : others
    }
    this.update({ runs: restored("runs"), previous: restored("previous"), replaced: undefined })
  }

  /** Changes a run, if it is still shown. */
  amend(runId: string, change: Partial<CellRun>): void {
    const [cellId, run] = this.#find(runId) ?? []
    if (cellId && run) this.update({ runs: { ...this.state.runs, [cellId]: { ...run, ...change } } })
  }

  addError(runId: string, error: OutputOf<"error">): void {
    const [, run] = this.#find(runId) ?? []
    if (run?.status !== "done") return
    this.amend(runId, { status: "failed", outputs: [...run.outputs, { ...error, after: run.nodes.length }] })
  }

  /** Shows these runs and no others. */
  load(cells: Cell[], outputs: Outputs, files: Attachment[]): void {
    this.update({
      ...NO_RUNS,
      cells,
      files,
      runs: withBases(cells, outputs),
      inputs: outputs.inputs ?? typedIn(outputs),
    })
  }

  /** Shows runs that were saved elsewhere, but for a cell that is running here. */
  follow(outputs: Outputs): void {
    const running = Object.entries(this.state.runs).filter(([, run]) => run.status === "running")
    const runs = { ...withBases(this.state.cells, outputs), ...Object.fromEntries(running) }
    this.update({ runs, inputs: outputs.inputs ?? {} })
  }

  /** Another model has other token ids, so the runs of the old one are stale. Under the same name, they are of no use. */
  setModel(model: string): void {
    const { runs, model: before } = this.state
    const outdated = (run: CellRun): CellRun => {
      if (before === undefined || run.model === undefined || (run.model === model && before !== model)) return run
      return { ...run, basis: undefined, replayable: run.replayable && before !== model }
    }
    this.update({ model, runs: Object.fromEntries(Object.entries(runs).map(([id, run]) => [id, outdated(run)])) })
  }

  #find(runId: string): [cellId: string, run: CellRun] | undefined {
    return Object.entries(this.state.runs).find(([, run]) => run.id === runId)
  }
}

/** What must have been typed for these runs, where that was not saved with them. */
function typedIn({ runs }: Outputs): WorkspaceState["inputs"] {
  const fields = Object.values(runs).flatMap((run) => outputsOf(run, "input"))
  const typed = fields.filter(({ value, fallback }) => fallback !== undefined && String(value) !== String(fallback))
  return Object.fromEntries(typed.map(({ name, value }) => [name, value!]))
}

function withBases(cells: Cell[], { runs, stale = {} }: Outputs): Record<string, CellRun> {
  const based = { ...runs }
  for (const [{ id }, basis] of basesNow({ cells, runs })) {
    if (runs[id]) based[id] = { ...runs[id], basis: stale[id] ? undefined : basis }
  }
  return based
}

/** A run with a typo, or one that was stopped by mistake, must not push the last good one out. A chat ends by Stop. */
function isWorthComparing({ status, outputs }: CellRun): boolean {
  return status === "done" || (status === "stopped" && outputs.some((each) => each.type === "ask" && each.answer))
}
