// The owner of one open notebook's runs. The page and the terminal are both its clients.
import type { StoreApi } from "zustand/vanilla"
import { untilAborted } from "../errors.ts"
import type { Attachment } from "../files/attachment.ts"
import { isRunnable, type Cell } from "../notebook/notebook.ts"
import type { OptionScorer } from "../program/attribution.ts"
import type { CellRun, InputValue, Outputs } from "../run/record.ts"
import type { WorkspaceHost } from "./host.ts"
import { RunStore } from "./run-store.ts"
import { Scheduler } from "./scheduler.ts"
import type { WorkspaceState } from "./state.ts"
import { Trials } from "./trials.ts"

export interface Workspace extends Pick<Scheduler, "runCells" | "runStale" | "answer" | "resume" | "stop"> {
  store: Omit<StoreApi<WorkspaceState>, "setState">
  /** Branches and samples. */
  trials: Trials
  /** Stops, forgets every variable, and shows these cells with their stored or recorded runs and their files. */
  open: (cells: Cell[], outputs?: Outputs, files?: Attachment[]) => void
  /** The cells have been edited. */
  setCells: (cells: Cell[]) => void
  /** A run that is under way goes on with the files that it began with. */
  setFiles: (files: Attachment[]) => void
  /** The notebook's model is known, or has been replaced, perhaps by one of the same name. */
  setModel: (name: string) => void
  /** Without a value, the default in the code holds again. */
  setInput: (name: string, value: InputValue | undefined) => void
  /** Shows what another workspace on the same notebook has saved. What runs here goes on. */
  follow: (outputs: Outputs) => void
  /** Shows a run that has ended in such a workspace, unless the cell has run again since that one began. */
  adopt: (cellId: string, run: CellRun) => void
  /** The next run of the cell makes its own choices again. */
  dropKept: (cellId: string) => void
  /** Asks a model, by default the notebook's own, about a run's text. No run records the questions. */
  scorer: (model: string | undefined, signal: AbortSignal) => Promise<OptionScorer>
  runAll: () => Promise<void>
  clearRuns: () => void
}

export function createWorkspace(host: WorkspaceHost): Workspace {
  const runs = new RunStore()
  const scheduler = new Scheduler(host, runs)

  function open(cells: Cell[], outputs: Outputs = { runs: {} }, files: Attachment[] = []): void {
    scheduler.restart()
    runs.load(cells, outputs, files)
  }

  return {
    store: runs.store,
    trials: new Trials(scheduler, runs),
    open,
    setCells(cells) {
      const running = runs.state.cells.find(({ run }) => run?.status === "running")
      if (running && !cells.some((cell) => cell.id === running.id && isRunnable(cell))) scheduler.stop()
      runs.setCells(cells)
    },
    setFiles: (files) => runs.update({ files }),
    setModel: (name) => runs.setModel(name),
    setInput(name, value) {
      const { [name]: _, ...others } = runs.state.inputs
      runs.update({ inputs: value === undefined ? others : { ...others, [name]: value } })
    },
    follow: (outputs) => runs.follow(outputs),
    adopt(cellId, run) {
      const shown = runs.cell(cellId)?.run
      // Samples are kept in any order.
      const mayBeOlder = run.kept !== undefined && run.status === "done"
      const isOvertaken = shown !== undefined && shown.startedAt > run.startedAt && !mayBeOlder
      if (shown?.status !== "running" && !isOvertaken) runs.show(cellId, run)
    },
    dropKept: (cellId) => runs.amend(runs.cell(cellId)!.run!.id, { kept: undefined, basis: undefined }),
    async scorer(model, signal) {
      const runner = (await host.loadModel(model, signal)).runner()
      return (request) => untilAborted(runner.score(request, { signal }), signal)
    },
    runAll: () => scheduler.runCells(runs.state.cells.map(({ id }) => id)),
    clearRuns: () => open(runs.state.cells, { runs: {}, inputs: runs.state.inputs }, runs.state.files),
    runCells: (cellIds) => scheduler.runCells(cellIds),
    runStale: () => scheduler.runStale(),
    answer: (runId, answer) => scheduler.answer(runId, answer),
    resume: (runId) => scheduler.resume(runId),
    stop: () => scheduler.stop(),
  }
}
