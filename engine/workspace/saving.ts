// What of a workspace's state is stored or sent.
import { isRunnable } from "../notebook/notebook.ts"
import { isPartOf, progressOf, type Grid } from "../run/grid.ts"
import { gridsOf, outputsOf, type CellRun, type Outputs } from "../run/record.ts"
import { basisNow } from "./stale.ts"
import type { WorkspaceState } from "./state.ts"

/** A run under way counts once it has something to show, and is not catching up with the one that it replaces. */
export function outputsToSave(state: WorkspaceState): Required<Outputs> {
  const { cells, inputs } = state
  const outputs: Required<Outputs> = { runs: {}, stale: {}, inputs }
  for (const { id, run, replaced, isStale } of cells.filter(isRunnable)) {
    const saved = run?.status === "running" && (isBlank(run) || isCatchingUp(run, replaced)) ? replaced : run
    if (saved) outputs.runs[id] = saved
    // A running cell has no mark, but what is saved of it may come from other runs above.
    const isOutdated = saved && run?.status === "running" && saved.basis !== basisNow(state, id)
    if (isStale || isOutdated) outputs.stale[id] = true
  }
  return outputs
}

/** Whether two snapshots would be saved alike. The tokens of an append under way are not saved. */
export function isSameRecord(a: CellRun | undefined, b: CellRun | undefined): boolean {
  if (!a || !b) return a === b
  const fields = ["id", "status", "outputs", "nodes", "calls", "replayable"] as const
  return fields.every((field) => a[field] === b[field]) && a.kept?.label === b.kept?.label
}

/** Whether an evaluation that runs again has so far only repeated some of the earlier run's rows. */
export function isCatchingUp(run: CellRun, earlier: CellRun | undefined): boolean {
  if (run.status === "done" || run.source !== earlier?.source || run.nodes.length > earlier.nodes.length) return false
  const [grids, before, asked] = [gridsOf(run), gridsOf(earlier), outputsOf(earlier, "ask")]
  const countDone = (all: Grid[]): number => all.reduce((sum, grid) => sum + progressOf(grid).done, 0)
  return (
    countDone(grids) < countDone(before) &&
    grids.every((grid, at) => isPartOf(grid, before[at])) &&
    outputsOf(run, "ask").every(({ answer }, at) => answer === undefined || answer === asked[at]?.answer)
  )
}

function isBlank({ nodes, outputs }: CellRun): boolean {
  return nodes.length === 0 && outputs.every((output) => output.type === "input")
}
