// Cells run one at a time, in the order in which they were asked for. Only an evaluation's row does not wait for them.
import { EspalierError, messageOf } from "../errors.ts"
import { createId, hash } from "../ids.ts"
import { hasCode, isRunnable } from "../notebook/notebook.ts"
import { randomSeed } from "../program/seeds.ts"
import { carryKept } from "../run/kept.ts"
import { fieldValue, inputsUsedBy, outputsOf, type CellRun, type InputValue } from "../run/record.ts"
import type { BranchPoint, Replay, Reuse } from "../run/replay.ts"
import type { WorkspaceHost } from "./host.ts"
import type { CellJob, CellResult } from "./run-cell.ts"
import { RunStore } from "./run-store.ts"
import { isCatchingUp } from "./saving.ts"
import type { Session } from "./session.ts"
import { basisNow } from "./stale.ts"
import { cellOf, cellsAbove, hidesCode, replayableRun, unrunAbove, type WorkspaceCell } from "./state.ts"

/** A record to run again, and what is to change. With neither, it is a fresh run of the cell as it is now. */
export interface Rerun extends Partial<
  Pick<CellJob, "inputs" | "seed" | "temperature" | "only" | "signal" | "ask" | "onUpdate">
> {
  /** By default, the cell's source when its turn comes. */
  source?: string
  record?: CellRun
  reuse?: Reuse
}

export type RerunResult = CellResult & { replay?: Replay }

/** The record just as it was made: with its inputs and seed, and all that it was answered. */
export function again(record: CellRun, branch?: BranchPoint): Rerun {
  const { seed, only } = record
  return { record, reuse: { answers: true, model: true, branch }, inputs: inputsUsedBy(record), seed, only }
}

export class Scheduler {
  readonly #host: WorkspaceHost
  readonly #runs: RunStore
  #session: Session | undefined
  /** Runs rows while a cell runs here, with an executor of its own and a copy of the state. */
  #beside: Scheduler | undefined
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
    const { state } = this.#runs
    const canWait = (cell?: WorkspaceCell): boolean => cell !== undefined && isRunnable(cell) && !cell.isQueued
    const added = new Set(cellIds.filter((id) => canWait(cellOf(state, id))))
    this.#runs.setQueued(true, ({ id }) => added.has(id))
    await Promise.all([...added].map((id) => this.#inTurn((signal) => this.#runQueued(id, signal))))
  }

  /** Runs from the first cell that is stale, did not finish, or has no variables to give. */
  runStale(): Promise<void> {
    const { state } = this.#runs
    const first = state.cells.findIndex(
      (cell) => cell.isStale || (hasCode(cell) && replayableRun(state, cell)?.status !== "done"),
    )
    return this.runCells(first < 0 ? [] : state.cells.slice(first).map(({ id }) => id))
  }

  /** Runs a cell without showing the run. Undefined if the cell is gone, or it was stopped before its turn. */
  async runAside(cellId: string, rerun: Rerun): Promise<RerunResult | undefined> {
    const stopped = this.#stopper.signal
    const signal = AbortSignal.any([stopped, rerun.signal ?? stopped])
    const isOccupied = this.#runs.state.cells.some(({ run, isQueued }) => isQueued || run?.status === "running")
    if (rerun.only && isOccupied) {
      const beside = this.#openBeside()
      const result = await beside.#inTurn(() => beside.#perform(cellId, { ...rerun, signal }))
      // What replay cannot give, such as the variables of the running cell, is worth the wait.
      if (outputsOf(result?.run, "error")[0]?.code !== "unknown-variable") return result
    }
    return this.#inTurn(() => this.#perform(cellId, { ...rerun, signal }))
  }

  /** Answers the oldest open `ask` of a run, one that was saved while it waited too. */
  async answer(runId: string, answer: string): Promise<void> {
    const question = [...this.#questions].find((each) => each.runId === runId)
    if (question && this.#questions.delete(question)) question.resolve(answer)
    else await this.resume(runId, answer)
  }

  /** Goes on with a run that was saved unfinished: replays it, and then runs on with the code that it began with. */
  async resume(runId: string, answer?: string): Promise<void> {
    const cell = this.#runs.showing(runId)
    const saved = cell?.run
    if (!cell || !saved?.unfinished || cell.isQueued) return
    if (hidesCode(cell)) {
      return this.#host.onNotice?.("The cell has changed since this recording, which cannot go on. Run the cell again.")
    }
    const open = saved.outputs.findIndex((output) => output.type === "ask" && output.answer === undefined)
    const record = { ...saved, outputs: saved.outputs.map((each, at) => (at === open ? { ...each, answer } : each)) }
    const above = this.runCells(unrunAbove(this.#runs.state, cell.id).map(({ id }) => id))
    this.#runs.updateCell(cell.id, { isQueued: true })
    await Promise.all([above, this.#inTurn((signal) => this.#runQueued(cell.id, signal, record))])
  }

  stop(): void {
    this.#stopper.abort()
    this.#stopper = new AbortController()
    this.#emptyQueue()
  }

  /** Stops, and forgets every variable. */
  restart(): void {
    this.stop()
    this.#session?.close()
  }

  /** Its variables come by replay. It is closed once the turns that are waiting here, and its own, have ended. */
  #openBeside(): Scheduler {
    const beside = this.#beside ?? new Scheduler(this.#host, new RunStore())
    beside.#runs.store.setState(this.#runs.state, true)
    if (!this.#beside) {
      void this.#lastTurn.then(() => {
        this.#beside = undefined
        return beside.#inTurn(async () => beside.restart())
      })
    }
    return (this.#beside = beside)
  }

  #emptyQueue(): void {
    this.#runs.setQueued(false, ({ isQueued = false }) => isQueued)
  }

  async #runQueued(cellId: string, signal: AbortSignal, unfinished?: CellRun): Promise<void> {
    const runs = this.#runs
    const { run: before, previous, isQueued } = runs.cell(cellId) ?? {}
    if (signal.aborted || !isQueued) return
    let shown = before?.id

    function show(run: CellRun): void {
      // Once the cell's run has been cleared or replaced, this one is no longer wanted.
      if (runs.cell(cellId)?.run?.id !== shown) return
      // A run that goes on must not be replaced by less of itself.
      if (unfinished && (isShortOf(run, unfinished) || isCatchingUp(run, unfinished))) return
      shown = run.id
      runs.show(cellId, run, { isQueued: false, samples: undefined })
    }

    const rerun = unfinished
      ? { ...again(unfinished), source: unfinished.source }
      : { record: before, reuse: before?.kept && { model: before.kept.nodes } }
    const { run, calledOff } = (await this.#perform(cellId, { ...rerun, signal, onUpdate: show }, true)) ?? {}
    const isWithdrawn = calledOff !== undefined || (run?.status === "stopped" && isCatchingUp(run, before))
    if (isWithdrawn) {
      const isShown = runs.cell(cellId)?.run?.id === run?.id
      if (isShown) runs.updateCell(cellId, { run: before, previous, replaced: undefined })
      if (isShown || calledOff) this.#host.onNotice?.(calledOff ?? "Stopped before any new row. The last rows stay.")
    } else if (run) show(run)
    const [unseen] = shown === run?.id || isWithdrawn ? [] : outputsOf(run, "error")
    if (unfinished && unseen) this.#host.onNotice?.(`The run could not go on. ${unseen.message}`, "danger")
    if (run?.status === "failed") this.#emptyQueue()
    else if (shown === before?.id && !signal.aborted) runs.updateCell(cellId, { isQueued: false })
  }

  async #perform(
    cellId: string,
    rerun: Rerun & { signal: AbortSignal },
    isOwn = false,
  ): Promise<RerunResult | undefined> {
    const [host, runs, { record, reuse, signal }] = [this.#host, this.#runs, rerun]
    const loaded = await this.#load()
    const above = await loaded?.session.restoreAbove(cellId, signal)
    const { state } = runs
    const cell = cellOf(state, cellId)
    if (!loaded || !above || !cell || !isRunnable(cell) || signal.aborted) return undefined

    const madeBy = reuse?.model === true ? record?.model : record?.kept?.model
    const isReusable = madeBy === undefined || madeBy === state.model
    const replay = record && reuse && new loaded.Replay(record, isReusable ? reuse : { answers: reuse.answers })
    const withKept = (run: CellRun): CellRun => (isOwn && record ? carryKept(record, run, replay?.successors) : run)
    const id = createId()
    const { run, calledOff } = await loaded.session.run(
      { ...cell, source: rerun.only?.source ?? rerun.source ?? cell.source },
      {
        ...rerun,
        id,
        above,
        replay,
        cellKey: isOwn ? host.evaluations?.keyOf(cell) : undefined,
        seed: rerun.seed ?? this.#seedFor(cellId),
        inputs: { ...state.inputs, ...rerun.inputs },
        basis: basisNow(state, cellId),
        fields: isOwn ? fieldsAfter(cell.run, state.inputs) : [],
        ask: rerun.ask ?? host.ask ?? ((_, asking) => this.#waitForAnswer(id, asking)),
        onUpdate: rerun.onUpdate && ((update) => rerun.onUpdate!(withKept(update))),
        onOutput: isOwn ? host.onOutput : undefined,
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
  #seedFor(cellId: string): number {
    const { seed } = this.#host
    if (seed === undefined) return randomSeed()
    const index = cellsAbove(this.#runs.state, cellId).length
    return index === 0 ? seed : hash(`${seed} ${index}`) % 1_000_000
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
    if (++this.#turns === 1) this.#runs.store.setState({ busy: true })
    const turn = this.#lastTurn
      .then(() => work(signal))
      .finally(() => --this.#turns === 0 && this.#runs.store.setState({ busy: false }))
    this.#lastTurn = turn.catch(() => undefined)
    return turn
  }
}

/** The fields of a run, with what has been typed in them since. */
function fieldsAfter(run: CellRun | undefined, inputs: Record<string, InputValue>): CellJob["fields"] {
  return outputsOf(run, "input").map((field) => ({ ...field, value: fieldValue(field, inputs) }))
}

function isShortOf(run: CellRun, saved: CellRun): boolean {
  const answers = (each: CellRun): number => outputsOf(each, "ask").filter(({ answer }) => answer !== undefined).length
  return run.status !== "done" && answers(run) < answers(saved) && run.nodes.length < saved.nodes.length
}
