import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { currentModelName } from "../../models/store.ts"
import { useNotebook } from "../../notebook/store.ts"
import { keptFor } from "../../run/ledger.ts"
import { useRuns } from "../../run/store.ts"

/** Why the tokens of a run cannot be replayed now, if they cannot. */
export function whyNotAgain(cellId: string, run: CellRun): string | undefined {
  const cell = useNotebook.getState().notebook.cells.find(({ id }) => id === cellId)
  if (cell?.source !== run.source) return "The cell has changed since this run. Run it again, then branch."
  const model = currentModelName()
  if (run.model === undefined || model === undefined || model === run.model) return undefined
  return `These tokens are those of ${run.model}. To branch, choose that model, or run the cell again with ${model}.`
}

/** The cells above that show a run, from a recording or an earlier visit, whose values are not to be had. */
export function unrunAbove(cellId: string): string[] {
  const ids = useNotebook.getState().notebook.cells.map(({ id }) => id)
  const { runs } = useRuns.getState()
  return ids.slice(0, ids.indexOf(cellId)).filter((id) => runs[id]?.status === "done" && !keptFor(id))
}
