// What of a workspace's state is stored or sent.
import { isRunnable } from "../notebook/notebook.ts"
import type { CellRun, Outputs } from "../run/record.ts"
import { basisNow } from "./stale.ts"
import type { WorkspaceState } from "./state.ts"

/** A run under way counts once it has something to show. */
export function outputsToSave(state: WorkspaceState): Required<Outputs> {
  const { cells, inputs } = state
  const outputs: Required<Outputs> = { runs: {}, stale: {}, inputs }
  for (const { id, run, replaced, isStale } of cells.filter(isRunnable)) {
    const saved = run?.status === "running" && isBlank(run) ? replaced : run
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

function isBlank({ nodes, outputs }: CellRun): boolean {
  return nodes.length === 0 && outputs.every((output) => output.type === "input")
}
