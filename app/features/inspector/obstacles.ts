import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { suggestedChoice, titleOf } from "../../stores/models/selection.ts"
import { chooseModel, useModels } from "../../stores/models/store.ts"
import { useNotebook } from "../../stores/notebook/store.ts"
import { unrunAbove } from "../../stores/workspace/ledger.ts"
import { runCells } from "../../stores/workspace/queue.ts"
import { useRuns } from "../../stores/workspace/store.ts"

export interface Obstacle {
  message: string
  /** What the page can do about it. `apply` says whether that worked. */
  remedy?: { label: string; apply: () => Promise<boolean> }
}

/** Why the tokens of a run cannot be replayed now, if they cannot. */
export function obstacleTo(cellId: string, run: CellRun): Obstacle | undefined {
  const cell = useNotebook.getState().notebook.cells.find(({ id }) => id === cellId)
  if (cell?.source !== run.source) return { message: "The cell has changed since this run. Run it again, then branch." }
  return otherModel(run) ?? (run.inherited.length > 0 ? lostValues(cellId) : undefined)
}

function otherModel({ model }: CellRun): Obstacle | undefined {
  const { selection, gpu } = useModels.getState()
  if (model === undefined || !selection || model === selection.name) return undefined
  // A recording may be a stranger's, so it can name only what a notebook can.
  const choice = suggestedChoice(model, gpu!)
  return {
    message: `These tokens are those of ${titleOf(model)}. To branch, use that model, or run the cell again first.`,
    remedy: choice && {
      label: "Use it and branch",
      async apply() {
        chooseModel(choice)
        return true
      },
    },
  }
}

function lostValues(cellId: string): Obstacle | undefined {
  const lost = (): string[] => unrunAbove(cellId).filter((id) => useRuns.getState().runs[id]?.status === "done")
  if (lost().length === 0) return undefined
  return {
    message: "This cell goes on from cells above, which have not run here yet.",
    remedy: {
      label: "Run them and branch",
      async apply() {
        const cellIds = lost()
        await runCells(cellIds)
        return lost().length === 0 && cellIds.every((id) => useRuns.getState().runs[id]?.status === "done")
      },
    },
  }
}
