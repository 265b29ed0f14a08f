import type { BranchPoint, CellRun } from "../../../engine/run/index.ts"
import { cellOf, unrunAbove } from "../../../engine/workspace/index.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { toast } from "../../ui/toast.tsx"
import { otherModel, type Obstacle } from "../transcript/other-model.ts"
import { runAbove } from "./run-above.tsx"

/** Branches at a token of `base`, or says why it cannot. */
export async function startBranch(cellId: string, base: CellRun, point: BranchPoint): Promise<void> {
  const { message, remedy } = changedCode(cellId, base) ?? otherModel(base, "branch") ?? unrunCells(cellId) ?? {}
  if (!message) return workspace.trials.branch(cellId, base, point)
  if (!remedy) return void toast(message, { tone: "warning" })
  const run = async (): Promise<void> => {
    if (await remedy.apply()) await startBranch(cellId, base, point)
  }
  toast(message, { action: { label: remedy.label, run: () => void run() }, sticky: true })
}

function changedCode(cellId: string, { source, only }: CellRun): Obstacle | undefined {
  const isSame = cellOf(workspace.store.getState(), cellId)?.source === source
  return isSame || only ? undefined : { message: "The cell has changed since this run. Run it again, then branch." }
}

function unrunCells(cellId: string): Obstacle | undefined {
  if (!unrunAbove(workspace.store.getState(), cellId).some(({ run }) => run?.status === "done")) return undefined
  return {
    message: "This cell goes on from cells above, which have not run here yet.",
    remedy: { label: "Run them and branch", apply: () => runAbove(cellId) },
  }
}
