// The variables of a notebook's runs. Where the executor lacks them, as after a reload, they come back by replay.
import type { IndexJob } from "../documents/document.ts"
import type { Cell } from "../notebook/notebook.ts"
import { inputsUsedBy, outputsOf, type CellRun } from "../run/record.ts"
import { Replay } from "../run/replay.ts"
import type { Executor, WorkspaceHost } from "./host.ts"
import { runCell, type CellJob, type CellResult } from "./run-cell.ts"
import type { RunStore } from "./run-store.ts"
import { cellsAbove, replayableRun } from "./state.ts"

export { Replay }

export class Session {
  readonly #host: WorkspaceHost
  readonly #executor: Executor
  readonly #runs: RunStore
  /** Each run as the executor knows it: a replay gives its states new ids. */
  readonly #held = new Map<string, CellRun>()
  readonly #indexes = new Map<string, IndexJob>()

  constructor(host: WorkspaceHost, executor: Executor, runs: RunStore) {
    this.#host = host
    this.#executor = executor
    this.#runs = runs
    executor.onLateError = (runId, error) => runs.addError(runId, error)
  }

  /** Runs a cell from the variables of the runs above it. */
  async run(cell: Cell, job: Omit<CellJob, "cell" | "above" | "indexes">): Promise<CellResult> {
    const { files, model: modelName } = this.#runs.state
    const result = await runCell(this.#host, this.#executor, {
      ...job,
      cell,
      files,
      modelName,
      indexes: this.#indexes,
      above: this.#above(cell),
    })
    this.#held.set(job.id, result.run)
    return result
  }

  /** Gives the executor the variables of the runs above a cell, and takes away those of runs that are not shown. */
  async restoreAbove(cell: Cell, signal: AbortSignal): Promise<void> {
    const shown = new Set(Object.values(this.#runs.state.runs).map((run) => run.replayable && run.id))
    for (const id of this.#held.keys()) {
      if (shown.has(id)) continue
      this.#held.delete(id)
      this.#executor.forget(id)
    }
    if (this.#indexes.size > 0) {
      const inUse = new Set([...this.#held.values()].flatMap((run) => outputsOf(run, "index")).map(({ key }) => key))
      for (const key of this.#indexes.keys()) if (!inUse.has(key)) this.#indexes.delete(key)
    }
    // A replay that takes the executor down is not tried again, but those before it have to be.
    while (!signal.aborted) {
      const { state } = this.#runs
      const next = cellsAbove(state, cell.id).find((each) => {
        const run = replayableRun(state, each)
        return run && !this.#executor.holds(run.id)
      })
      if (!next) return
      await this.#restore(next, state.runs[next.id], signal)
    }
  }

  close(): void {
    this.#held.clear()
    this.#indexes.clear()
    this.#executor.close()
  }

  async #restore(cell: Cell, run: CellRun, signal: AbortSignal): Promise<void> {
    const replay = new Replay(run, { answers: true, model: true, loosely: true })
    const job = { id: run.id, seed: run.seed, inputs: inputsUsedBy(run), replay, onlyReplay: true, signal }
    const { run: again } = await this.run({ ...cell, source: run.source }, { ...job, ask: () => Promise.reject() })
    const hasFailed = !again.replayable || (run.status === "done" && again.status !== "done")
    if (hasFailed || signal.aborted) this.#executor.forget(run.id)
    if (signal.aborted) return
    if (hasFailed) this.#runs.amend(run.id, { basis: undefined, replayable: false })
    else if (replay.hasDiverged) this.#runs.amend(run.id, { basis: undefined })
  }

  #above({ id }: Cell): CellJob["above"] {
    const { state } = this.#runs
    return cellsAbove(state, id).map((cell) => {
      const run = replayableRun(state, cell)
      return run && this.#executor.holds(run.id) ? this.#held.get(run.id)! : cell
    })
  }
}
