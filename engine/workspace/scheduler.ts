// Cells run one at a time, in the order in which they were asked for.
import { EspalierError, messageOf } from "../errors.ts"
import { createId, hash } from "../ids.ts"
import { hasCode, isRunnable, type Cell } from "../notebook/notebook.ts"
import { randomSeed } from "../program/seeds.ts"
import { carryKept } from "../run/kept.ts"
import { fieldValue, inputsUsedBy, outputsOf, type CellRun, type InputValue } from "../run/record.ts"
import type { Replay, Reuse } from "../run/replay.ts"
import type { WorkspaceHost } from "./host.ts"
import type { CellJob, CellResult } from "./run-cell.ts"
import type { RunStore } from "./run-store.ts"
import type { Session } from "./session.ts"
import { basisNow } from "./stale.ts"
import { replayableRun, unrunAbove } from "./state.ts"

/** A record to run again, and what is to change. With neither, it is a fresh run of the cell as it is now. */
export interface Rerun extends Partial<
  Pick<CellJob, "inputs" | "seed" | "temperature" | "only" | "signal" | "onUpdate">
> {
  record?: CellRun
  reuse?: Reuse
}

export type RerunResult = CellResult & { replay?: Replay }

export class Scheduler {
  readonly #host: WorkspaceHost
  readonly #runs: RunStore
  #session: Session | undefined
  #lastTurn: Promise<unknown> = Promise.resolve()
  #turns = 0
  /** Stop aborts it, and with it all that was asked for until then. */
  #stopper = new AbortController()
  /** The open questions, oldest first. */
  readonly #questions = new Set<{ runId: string; resolve(answer: string): void }>()

  constructor(host: WorkspaceHost, runs: RunStore) {
    this.#host = host
    this.#runs = runs
  }

  /** Queues the cells that are not queued yet. One that fails or is stopped empties the queue. */
  async runCells(cellIds: string[]): Promise<void> {
    const { cells, queued } = this.#runs.state
    const wanted = new Set(cells.flatMap((cell) => (isRunnable(cell) && !queued.includes(cell.id) ? cell.id : [])))
    const added = cellIds.filter((id) => wanted.delete(id))
    this.#runs.update({ queued: [...queued, ...added] })
    await Promise.all(added.map((id) => this.#inTurn((signal) => this.#runQueued(id, signal))))
  }

  /** Runs from the first cell that is stale, did not finish, or has no variables to give. */
  runStale(): Promise<void> {
    const { state } = this.#runs
    const first = state.cells.findIndex(
      (cell) => hasCode(cell) && (state.stale[cell.id] || replayableRun(state, cell)?.status !== "done"),
    )
    return this.runCells(first < 0 ? [] : state.cells.slice(first).map(({ id }) => id))
  }

  /** Runs a cell without showing the run. Undefined if the cell is gone, or it was stopped before its turn. */
  runAside(cellId: string, rerun: Rerun): Promise<RerunResult | undefined> {
    return this.#inTurn((stopped) =>
      this.#perform(cellId, { ...rerun, signal: AbortSignal.any([stopped, rerun.signal ?? stopped]) }),
    )
  }

  /** Answers the oldest open `ask` of a run, one that was saved while it waited too. */
  async answer(runId: string, answer: string): Promise<void> {
    const question = [...this.#questions].find((each) => each.runId === runId)
    if (question && this.#questions.delete(question)) question.resolve(answer)
    else await this.resume(runId, answer)
  }

  /** Goes on with a run that was saved unfinished: replays it, and then runs on. */
  async resume(runId: string, answer?: string): Promise<void> {
    const { state } = this.#runs
    const cellId = Object.keys(state.runs).find((id) => state.runs[id].id === runId && state.runs[id].unfinished)
    if (cellId === undefined || state.queued.includes(cellId)) return
    const saved = state.runs[cellId]
    const open = saved.outputs.findIndex((output) => output.type === "ask" && output.answer === undefined)
    const record = { ...saved, outputs: saved.outputs.map((each, at) => (at === open ? { ...each, answer } : each)) }
    const above = this.runCells(unrunAbove(state, cellId))
    this.#runs.update({ queued: [...this.#runs.state.queued, cellId] })
    await Promise.all([above, this.#inTurn((signal) => this.#runQueued(cellId, signal, record))])
  }

  stop(): void {
    this.#stopper.abort()
    this.#stopper = new AbortController()
    this.#runs.update({ queued: [] })
  }

  /** Stops, and forgets every variable. */
  restart(): void {
    this.stop()
    this.#session?.close()
  }

  async #runQueued(cellId: string, signal: AbortSignal, unfinished?: CellRun): Promise<void> {
    const runs = this.#runs
    if (signal.aborted || !runs.state.queued.includes(cellId)) return
    const dequeue = (): void => runs.update({ queued: runs.state.queued.filter((id) => id !== cellId) })
    const earlier = runs.state
    const before: CellRun | undefined = earlier.runs[cellId]
    let shown = before?.id

    function show(run: CellRun): void {
      // Once the cell's run has been cleared or replaced, this one is no longer wanted.
      if (runs.state.runs[cellId]?.id !== shown) return
      // A chat that goes on must not be replaced by less of itself.
      if (
        unfinished &&
        run.status !== "done" &&
        answerCount(run) < answerCount(unfinished) &&
        run.nodes.length < unfinished.nodes.length
      )
        return
      if (shown !== run.id) {
        dequeue()
        if (runs.state.samples[cellId]) runs.update({ samples: { ...runs.state.samples, [cellId]: undefined } })
      }
      shown = run.id
      runs.show(cellId, run)
    }

    const rerun: Rerun = unfinished
      ? {
          record: unfinished,
          reuse: { answers: true, model: true },
          inputs: inputsUsedBy(unfinished),
          seed: unfinished.seed,
        }
      : { record: before, reuse: before?.kept && { model: before.kept.nodes } }
    const result = await this.#perform(cellId, { ...rerun, signal, onUpdate: show }, true)
    if (result?.calledOff && shown === result.run.id) runs.withdraw(cellId, earlier)
    else if (result && !result.calledOff) show(result.run)
    if (result?.calledOff) this.#host.onNotice?.(result.calledOff)
    if (result?.run.status === "failed") runs.update({ queued: [] })
    else if (shown === before?.id && !signal.aborted) dequeue()
  }

  async #perform(
    cellId: string,
    rerun: Rerun & { signal: AbortSignal },
    isOwn = false,
  ): Promise<RerunResult | undefined> {
    const [host, runs, { record, reuse, signal }] = [this.#host, this.#runs, rerun]
    const findCell = (): Cell | undefined => runs.state.cells.find((each) => each.id === cellId && isRunnable(each))
    const loaded = await this.#load()
    if (findCell()) await loaded?.session.restoreAbove(findCell()!, signal)
    const cell = findCell()
    if (!loaded || !cell || signal.aborted) return undefined

    const { state } = runs
    const madeBy = reuse?.model === true ? record?.model : record?.kept?.model
    const isReusable = madeBy === undefined || madeBy === state.model
    const replay = record && reuse && new loaded.Replay(record, isReusable ? reuse : { answers: reuse.answers })
    const withKept = (run: CellRun): CellRun => (isOwn && record ? carryKept(record, run, replay?.successors) : run)
    const id = createId()
    const { run, calledOff } = await loaded.session.run(
      { ...cell, source: rerun.only?.source ?? cell.source },
      {
        ...rerun,
        id,
        replay,
        cellKey: isOwn ? host.evaluations?.keyOf(cell) : undefined,
        seed: rerun.seed ?? this.#seedFor(cell),
        inputs: { ...state.inputs, ...rerun.inputs },
        basis: basisNow(state, cell),
        fields: isOwn ? fieldsAfter(state.runs[cellId], state.inputs) : [],
        ask: host.ask ?? ((_, asking) => this.#waitForAnswer(id, asking)),
        onUpdate: rerun.onUpdate && ((update) => rerun.onUpdate!(withKept(update))),
        onOutput: isOwn ? (output) => host.onOutput?.(output, cell) : undefined,
      },
    )
    const isOutdated = run.model !== undefined && run.model !== runs.state.model && state.model !== runs.state.model
    return { run: withKept(isOutdated ? { ...run, basis: undefined } : run), calledOff, replay }
  }

  /** The code that runs cells loads at the first run, so that a page can be read without it. */
  async #load(): Promise<{ session: Session; Replay: typeof Replay } | undefined> {
    try {
      const { Session, Replay } = await import("./session.ts")
      this.#session ??= new Session(this.#host, await this.#host.openExecutor(), this.#runs)
      return { session: this.#session, Replay }
    } catch (error) {
      this.stop()
      this.#host.onNotice?.(`Cells cannot run, since part of the app did not load. ${messageOf(error)}`, "danger")
      return undefined
    }
  }

  /** From the host's seed, each cell gets one of its own, so that two alike do not draw alike. */
  #seedFor(cell: Cell): number {
    const { seed } = this.#host
    if (seed === undefined) return randomSeed()
    const index = this.#runs.state.cells.filter(hasCode).indexOf(cell)
    return index <= 0 ? seed : hash(`${seed} ${index}`) % 1_000_000
  }

  #waitForAnswer(runId: string, signal: AbortSignal): Promise<string> {
    return new Promise((resolve, reject) => {
      const question = { runId, resolve }
      this.#questions.add(question)
      signal.addEventListener("abort", () => {
        this.#questions.delete(question)
        reject(new EspalierError("aborted", "Stopped."))
      })
    })
  }

  #inTurn<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const { signal } = this.#stopper
    if (++this.#turns === 1) this.#runs.update({ busy: true })
    const turn = this.#lastTurn
      .then(() => work(signal))
      .finally(() => --this.#turns === 0 && this.#runs.update({ busy: false }))
    this.#lastTurn = turn.catch(() => undefined)
    return turn
  }
}

/** The fields of a run, with what has been typed in them since. */
function fieldsAfter(run: CellRun | undefined, inputs: Record<string, InputValue>): CellJob["fields"] {
  return outputsOf(run, "input").map((field) => ({ ...field, value: fieldValue(field, inputs) }))
}

function answerCount(run: CellRun): number {
  return outputsOf(run, "ask").filter(({ answer }) => answer !== undefined).length
}
