import type { Candidate } from "../../../engine/index.ts"
import type { CellRun } from "../../../engine/run/index.ts"
import { unrunAbove } from "../../../engine/workspace/index.ts"
import { suggestedChoice, titleOf } from "../../stores/models/selection.ts"
import { chooseModel, useModels } from "../../stores/models/store.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { toast } from "../../ui/toast.tsx"
import type { Entry } from "../transcript/timeline.ts"
import { sampledAt } from "../transcript/token/odds.ts"
import { runAbove } from "./run-above.tsx"

interface Obstacle {
  message: string
  /** What the page can do about it. `apply` says whether that worked. */
  remedy?: { label: string; apply: () => Promise<boolean> }
}

/** Branches with `candidate` in place of the token of `entry`, which is one of `base`'s, or says why it cannot. */
export async function startBranch(cellId: string, base: CellRun, entry: Entry, candidate: Candidate): Promise<void> {
  const { message, remedy } = changedCode(cellId, base) ?? otherModel(base) ?? unrunCells(cellId) ?? {}
  if (!message) return workspace.trials.branch(cellId, base, { node: entry.node, token: sampledAt(entry), candidate })
  if (!remedy) return void toast(message, { tone: "warning" })
  const run = async (): Promise<void> => {
    if (await remedy.apply()) await startBranch(cellId, base, entry, candidate)
  }
  toast(message, { action: { label: remedy.label, run: () => void run() }, sticky: true })
}

function changedCode(cellId: string, { source }: CellRun): Obstacle | undefined {
  const isSame = workspace.store.getState().cells.some((cell) => cell.id === cellId && cell.source === source)
  return isSame ? undefined : { message: "The cell has changed since this run. Run it again, then branch." }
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

function unrunCells(cellId: string): Obstacle | undefined {
  const state = workspace.store.getState()
  if (!unrunAbove(state, cellId).some((id) => state.runs[id]?.status === "done")) return undefined
  return {
    message: "This cell goes on from cells above, which have not run here yet.",
    remedy: { label: "Run them and branch", apply: () => runAbove(cellId) },
  }
}
