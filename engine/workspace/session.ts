// The variables of a notebook's runs. Where the executor lacks them, as after a reload, they come back by replay.
import type { IndexJob } from "../documents/document.ts"
import type { CellCode } from "../notebook/notebook.ts"
import { inputsUsedBy, outputsOf, type CellRun } from "../run/record.ts"
import { Replay } from "../run/replay.ts"
import type { Executor, WorkspaceHost } from "./host.ts"
import { runCell, type CellJob, type CellResult } from "./run-cell.ts"
import type { RunStore } from "./run-store.ts"
import { oldFileOf } from "./stale.ts"
import { cellsAbove, replayableRun, type WorkspaceCell } from "./state.ts"

export { Replay }

export class Session {
  readonly #host: WorkspaceHost
  readonly #executor: Executor
  readonly #runs: RunStore
  /** By cell id, each run as the executor knows it: a replay gives its states new ids. */
  readonly #held = new Map<string, CellRun>()
  /** The executor keeps it only if it has become its cell's own by the next run. */
  #latest: { cellId: string; run: CellRun } | undefined
  readonly #indexes = new Map<string, IndexJob>()

  constructor(host: WorkspaceHost, executor: Executor, runs: RunStore) {
    this.#host = host
    this.#executor = executor
    this.#runs = runs
    executor.onLateError = (runId, error) => runs.addError(runId, error)
  }

  /** Runs a cell from the variables that `restoreAbove` has just made ready. */
  async run(cell: WorkspaceCell, job: Omit<CellJob, "cell" | "indexes">): Promise<CellResult> {
    const { files, model: modelName } = this.#runs.state
    const whole = { ...job, cell: codeOf(cell), files, modelName, indexes: this.#indexes }
    const result = await runCell(this.#host, this.#executor, whole)
    this.#latest = { cellId: cell.id, run: result.run }
    return result
  }

  /** Gives the executor the variables of the runs above a cell, as far as they can be had. */
  async restoreAbove(cellId: string, signal: AbortSignal): Promise<CellJob["above"]> {
    this.#dropUnshown()
    const { state } = this.#runs
    const above: CellJob["above"] = []
    let changedFile: string | undefined
    for (const cell of cellsAbove(state, cellId)) {
      const run = signal.aborted ? undefined : replayableRun(state, cell)
      if (run && !this.#executor.holds(run.id)) {
        await this.#restore(cell, run, above, signal)
        // A replay that takes the executor down is not tried again, but those before it have to be.
        return this.restoreAbove(cellId, signal)
      }
      // A replay lacks a file's old content, and so do the replays below that go on from it.
      if (!run && cell.run) changedFile ??= oldFileOf(cell.run, state.files)?.name
      const why = cell.run && changedFile && `ran before ${changedFile} changed`
      above.push(run ? this.#held.get(cell.id)! : { ...codeOf(cell), why })
    }
    return above
  }

  close(): void {
    this.#held.clear()
    this.#latest = undefined
    this.#indexes.clear()
    this.#executor.close()
  }

  async #restore(cell: WorkspaceCell, run: CellRun, above: CellJob["above"], signal: AbortSignal): Promise<void> {
    const replay = new Replay(run, { answers: true, model: true, loosely: true })
    const job = { id: run.id, seed: run.seed, inputs: inputsUsedBy(run), above, replay, onlyReplay: true, signal }
    const { run: again } = await this.run({ ...cell, source: run.source }, { ...job, ask: () => Promise.reject() })
    const hasFailed = !again.replayable || (run.status === "done" && again.status !== "done")
    if (hasFailed || signal.aborted) this.#executor.forget(run.id)
    if (signal.aborted) return
    if (hasFailed) this.#runs.amend(run.id, { basis: undefined, replayable: false })
    else if (replay.hasDiverged) this.#runs.amend(run.id, { basis: undefined })
  }

  /** Leaves the executor one run for each cell, and the indexes that those use. */
  #dropUnshown(): void {
    if (!this.#latest) return
    const { cellId, run } = this.#latest
    this.#latest = undefined
    const older = this.#held.get(cellId)
    if (this.#runs.cell(cellId)?.run?.id === run.id) this.#held.set(cellId, run)
    for (const { id } of [run, older ?? run]) if (id !== this.#held.get(cellId)?.id) this.#executor.forget(id)
    if (this.#indexes.size === 0) return
    const inUse = new Set([...this.#held.values()].flatMap((each) => outputsOf(each, "index")).map(({ key }) => key))
    for (const key of this.#indexes.keys()) if (!inUse.has(key)) this.#indexes.delete(key)
  }
}

/** It crosses a port, where a cell's runs must not follow. */
function codeOf({ kind, source, name }: CellCode): CellCode {
  return { kind, source, name }
}
