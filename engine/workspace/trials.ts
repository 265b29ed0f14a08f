// Runs of a cell beside its own: branches, samples and an evaluation's rows. Each is its record run again, with changes.
import { EspalierError } from "../errors.ts"
import { createId } from "../ids.ts"
import { randomSeed } from "../program/seeds.ts"
import type { GridPlace } from "../run/grid.ts"
import { withKept } from "../run/kept.ts"
import { gridsOf, outputsOf, type CellRun } from "../run/record.ts"
import type { BranchPoint } from "../run/replay.ts"
import type { RunStore } from "./run-store.ts"
import { again, type Rerun, type Scheduler } from "./scheduler.ts"
import { cellOf, hidesCode, type Branch, type Samples } from "./state.ts"

export interface SampleOptions {
  count: number
  /** For the spans that name none. */
  temperature: number
}

export class Trials {
  readonly #scheduler: Scheduler
  readonly #runs: RunStore

  constructor(scheduler: Scheduler, runs: RunStore) {
    this.#scheduler = scheduler
    this.#runs = runs
  }

  /** Runs the cell again with one token of `base` changed, and all else as it was. */
  async branch(cellId: string, base: CellRun, point: BranchPoint): Promise<void> {
    const { token: replaced, candidate } = point
    const change =
      "option" in candidate
        ? { from: candidate.insteadOf, to: candidate.option }
        : { from: replaced.raw ?? replaced.text, to: candidate.text, logProb: candidate.logProb }
    const id = createId()
    const update = (fields: Partial<Branch>): void =>
      this.#editBranches(cellId, (all) => all.map((each) => (each.id === id ? { ...each, ...fields } : each)))
    this.#editBranches(cellId, (all) => [...all, { id, base, replaced, change }])

    const rerun = { ...again(base, point), source: this.#runs.cell(cellId)?.source }
    const result = await this.#whileWanted(
      cellId,
      () => this.#runs.cell(cellId)?.branches?.some((each) => each.id === id),
      (signal) => this.#scheduler.runAside(cellId, { ...rerun, signal, onUpdate: (run) => update({ run }) }),
    )
    if (!result) return this.discardBranch(cellId, id)
    const { run, replay } = result
    const made = run.nodes.find((node) => node.id === replay?.successors.get(point.node))
    const isWhole = made?.segment.kind === "append" && !made.segment.failure && run.status !== "failed"
    const label = [base.kept?.label, `${change.from.trim() || change.from} → ${change.to.trim() || change.to}`]
    if (isWhole) update({ run: withKept(run, label.filter(Boolean).join(", "), made.id), ending: "reached" })
    else update({ run, ending: !made && run.status === "done" ? "missed" : "unfinished" })
  }

  discardBranch(cellId: string, branchId: string): void {
    this.#editBranches(cellId, (all) => all.filter(({ id }) => id !== branchId))
  }

  /** Makes a branch the cell's own run, if it came to its token. The other branches go with the run that it replaces. */
  keepBranch(cellId: string, branchId: string): void {
    const branch = this.#runs.cell(cellId)?.branches?.find(({ id }) => id === branchId)
    if (branch?.ending === "reached" && !branch.base.only) this.#runs.show(cellId, branch.run!)
  }

  /**
   * Runs one row of the cell's `evaluation`th grid again, this time with a trace. Undefined if it was stopped before its
   * turn, or the record is a stranger's and its code is not what the cell shows.
   */
  async traceRow(
    cellId: string,
    evaluation: number,
    place: GridPlace,
    signal?: AbortSignal,
  ): Promise<CellRun | undefined> {
    const cell = this.#runs.cell(cellId)
    if (!cell?.run || hidesCode(cell)) return undefined
    const record = cell.run
    const only = { source: record.source, grids: gridsOf(record).slice(0, evaluation + 1), place }
    return (await this.#scheduler.runAside(cellId, { ...again(record), only, signal }))?.run
  }

  /** Runs the cell as it is now, many times. Only the answers and searches of its own run are reused. */
  async sample(cellId: string, { count, temperature }: SampleOptions): Promise<void> {
    const { run: record, source } = this.#runs.cell(cellId) ?? {}
    const { inputs } = this.#runs.state
    const firstSeed = randomSeed()
    const reruns = Array.from({ length: count }, (_, index): Rerun => {
      return { record, source, reuse: { answers: true }, inputs, seed: firstSeed + index, temperature }
    })
    let samples: Samples = { runs: [], wanted: count }
    const isCurrent = (): boolean => this.#runs.cell(cellId)?.samples === samples
    const update = (next: Samples): void => this.#runs.updateCell(cellId, { samples: (samples = next) })
    update(samples)
    await this.#whileWanted(cellId, isCurrent, (signal) =>
      this.#runMany(cellId, reruns, signal, (run) => update({ ...samples, runs: [...samples.runs, run] })),
    )
    if (isCurrent()) update({ runs: samples.runs })
  }

  stopSampling(cellId: string): void {
    this.#runs.updateCell(cellId, { samples: { runs: this.#runs.cell(cellId)?.samples?.runs ?? [] } })
  }

  keepSample(cellId: string, run: CellRun): void {
    const isFree = this.#runs.cell(cellId)?.run?.status !== "running"
    if (run.status === "done" && isFree) this.#runs.show(cellId, withKept(run, `the sample with seed ${run.seed}`))
  }

  /**
   * Each takes a turn of its own, so other cells can run in between. It ends early where every further run would fail,
   * or would start from other runs above.
   */
  async #runMany(cellId: string, reruns: Rerun[], signal: AbortSignal, onRun: (run: CellRun) => void): Promise<void> {
    let first: CellRun | undefined
    for (const rerun of reruns) {
      const run = await this.#runUnattended(cellId, rerun, signal)
      first ??= run
      if (!run || run.basis !== first?.basis || signal.aborted) return
      onRun(run)
      const [error] = outputsOf(run, "error")
      if (error && (error.code === "model" || run.nodes.length === 0)) return
    }
  }

  /** Nobody sees its questions, so it ends at the one that its record left open. Undefined if the person stopped it. */
  async #runUnattended(cellId: string, rerun: Rerun, stopped: AbortSignal): Promise<CellRun | undefined> {
    const end = new AbortController()
    async function ask(label: string): Promise<never> {
      if (outputsOf(rerun.record, "ask").some((each) => each.label === label && each.answer === undefined)) end.abort()
      const message = `A sample reuses the answers of the cell's last run, which has none left for ${JSON.stringify(label)}.`
      throw new EspalierError("unsupported", `${message} Run the cell and answer it first.`)
    }
    const signal = AbortSignal.any([stopped, end.signal])
    const { run } = (await this.#scheduler.runAside(cellId, { ...rerun, ask, signal })) ?? {}
    return run?.status === "stopped" && !end.signal.aborted ? undefined : run
  }

  /** Work that is stopped as soon as the state has no place for it, or its cell is deleted or changes kind. */
  async #whileWanted<Result>(
    cellId: string,
    isWanted: () => unknown,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const controller = new AbortController()
    const kind = this.#runs.cell(cellId)?.kind
    const unsubscribe = this.#runs.store.subscribe((state) => {
      if (cellOf(state, cellId)?.kind !== kind || !isWanted()) controller.abort()
    })
    try {
      return await work(controller.signal)
    } finally {
      unsubscribe()
    }
  }

  #editBranches(cellId: string, edit: (all: Branch[]) => Branch[]): void {
    this.#runs.updateCell(cellId, { branches: edit(this.#runs.cell(cellId)?.branches ?? []) })
  }
}
