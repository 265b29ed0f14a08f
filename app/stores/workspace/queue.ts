// Cells run one at a time, in the order in which they were asked for.
import { EspalierError, messageOf } from "../../../engine/errors.ts"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import type { Cell } from "../../../engine/notebook/notebook.ts"
import { useModels } from "../models/store.ts"
import { useNotebook } from "../notebook/store.ts"
import { toast } from "../../ui/toast.tsx"
import type { Executed, ExecuteOptions } from "./execute.ts"
import {
  basisFor,
  dropValues,
  enter,
  keepRun,
  keptFor,
  replaceRuns,
  scopeAbove,
  update,
  withdrawRun,
  type LoadedRuns,
} from "./ledger.ts"
import { isRunnable } from "./stale.ts"
import { useRuns } from "./store.ts"

const { getState: get, setState: set } = useRuns
const cells = (): Cell[] => useNotebook.getState().notebook.cells

let executor: typeof import("./execute.ts") | undefined
let lastTurn: Promise<unknown> = Promise.resolve()
let turns = 0
/** Stop aborts it, and with it all that was asked for until then. */
let stopper = new AbortController()
/** Goes up when the runs are replaced or the model changes. A run from before then is not entered. */
let era = 0

export function runCell(cellId: string): Promise<void> {
  return runCells([cellId])
}

export function runAll(): Promise<void> {
  return runCells(cells().map(({ id }) => id))
}

/** Runs the cells that are stale, failed, or have not run since the notebook was opened. */
export function runStale(): Promise<void> {
  const { stale, runs } = get()
  const first = cells()
    .filter(isRunnable)
    .findIndex(({ id, source }) => source.trim() && (stale[id] || runs[id]?.status !== "done" || !keptFor(id)))
  return runCells((first < 0 ? [] : cells().filter(isRunnable).slice(first)).map(({ id }) => id))
}

/** Queues the cells that are not queued yet. One that fails or is stopped empties the queue. */
export async function runCells(cellIds: string[]): Promise<void> {
  const added = cellIds.filter((id) => findCell(id) && !get().queued.includes(id))
  set({ queued: [...get().queued, ...added] })
  await Promise.all(added.map((id) => inTurn((signal) => runQueued(id, signal))))
}

/** Runs a cell from the values above it without showing the run. Pass that to `keepRun` or to `discardRun`. */
export function runAside(cellId: string, options: ExecuteOptions = {}): Promise<CellRun> {
  return inTurn(async (stopped) => {
    const cell = findCell(cellId)
    if (!cell) throw new EspalierError("invalid-argument", "The cell is gone.")
    const signal = options.signal ? AbortSignal.any([stopped, options.signal]) : stopped
    return (await perform(cell, signal, options)).run
  })
}

export function stop(): void {
  stopper.abort()
  stopper = new AbortController()
  set({ queued: [] })
}

/** Stops, forgets every value, and shows these runs: a notebook's stored outputs, or a recording. */
export function loadRuns(loaded: LoadedRuns): void {
  restart()
  replaceRuns(loaded)
}

export function clearRuns(): void {
  loadRuns({ runs: {}, inputs: get().inputs })
}

async function runQueued(cellId: string, signal: AbortSignal): Promise<void> {
  if (signal.aborted || !get().queued.includes(cellId)) return
  const { opened } = useNotebook.getState()
  const dequeue = (): void => set({ queued: get().queued.filter((id) => id !== cellId) })
  const cell = findCell(cellId)
  if (!cell) return dequeue()

  const older: CellRun | undefined = get().previous[cellId]
  let shown: string | undefined
  function show(run: CellRun): void {
    if (shown === undefined) dequeue()
    // Once the runs have been cleared, this one is no longer wanted.
    const wanted = shown === undefined ? useNotebook.getState().opened === opened : get().runs[cellId]?.id === shown
    shown = run.id
    if (wanted) keepRun(cellId, run)
  }
  try {
    const { run, calledOff } = await perform(cell, signal, { onUpdate: show })
    if (calledOff && get().runs[cellId]?.id === run.id) {
      withdrawRun(cellId, older)
      toast(calledOff)
    } else show(run)
    if (run.status === "failed") set({ queued: [] })
  } catch (error) {
    set({ queued: [] })
    toast(`Cells cannot run, since part of the app did not load. ${messageOf(error)}`, { tone: "danger" })
  }
}

async function perform(cell: Cell, signal: AbortSignal, options: ExecuteOptions): Promise<Executed> {
  const { execute, sandbox } = (executor ??= await import("./execute.ts"))
  const startedIn = era
  const basis = basisFor(cell.id)
  const onUpdate = (run: CellRun): void => {
    if (era === startedIn) enter(run, { basis })
    options.onUpdate?.(run)
  }
  const surroundings = { above: scopeAbove(cell.id), inputs: get().inputs, signal }
  const executed = await execute(cell, surroundings, { ...options, onUpdate })
  const { run, kept } = executed
  const release = (): void => sandbox.forget(run.id)
  if (era === startedIn) enter(run, { basis, kept, release })
  else release()
  return executed
}

function inTurn<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const { signal } = stopper
  if (++turns === 1) set({ busy: true })
  const turn = lastTurn.then(() => work(signal)).finally(() => --turns === 0 && set({ busy: false }))
  lastTurn = turn.catch(() => undefined)
  return turn
}

function restart(): void {
  era++
  stop()
  executor?.sandbox.close()
}

function findCell(cellId: string): Cell | undefined {
  return cells().find((cell) => cell.id === cellId && isRunnable(cell))
}

useNotebook.subscribe((now, before) => {
  if (now.opened !== before.opened) return loadRuns({ runs: {} })
  if (now.notebook.cells === before.notebook.cells) return
  const running = Object.keys(get().runs).filter((cellId) => get().runs[cellId].status === "running")
  if (running.some((cellId) => !findCell(cellId))) stop()
  update({})
})

useModels.subscribe((now, before) => {
  if (now.epoch === before.epoch) return
  era++
  dropValues()
})
