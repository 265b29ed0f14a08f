import type { CellRun } from "../../engine/notebook/cell-run.ts"
import { currentModelName } from "../models/index.ts"
import { useNotebook } from "../notebook/store.ts"

/** Why the tokens of a run cannot be replayed now, if they cannot. */
export function whyNotAgain(cellId: string, run: CellRun): string | undefined {
  const cell = useNotebook.getState().notebook.cells.find(({ id }) => id === cellId)
  if (cell?.source !== run.source) return "The cell has changed since this run. Run it again, then branch."
  const model = currentModelName()
  if (run.model === undefined || model === undefined || model === run.model) return undefined
  return `These tokens are those of ${run.model}. To branch, choose that model, or run the cell again with ${model}.`
}
