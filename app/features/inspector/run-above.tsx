import type { ReactNode } from "react"
import { cellOf, unrunAbove } from "../../../engine/workspace/index.ts"
import { useWorkspace, workspace } from "../../stores/workspace/workspace.ts"
import { Button } from "../../ui/button.tsx"

/** Runs the cells above whose variables cannot be had, and says whether they all came to an end. */
export async function runAbove(cellId: string): Promise<boolean> {
  const cellIds = unrunAbove(workspace.store.getState(), cellId).map(({ id }) => id)
  await workspace.runCells(cellIds)
  return cellIds.every((id) => cellOf(workspace.store.getState(), id)?.run?.status === "done")
}

interface RunAboveProps {
  cellId: string
  onDone: () => void
  children: ReactNode
}

/** An offer to do so, where there are such cells. In a recording of another model they look as if they had run. */
export function RunAbove({ cellId, onDone, children }: RunAboveProps): ReactNode {
  const canHelp = useWorkspace((state) => unrunAbove(state, cellId).length > 0)
  return (
    canHelp && (
      <Button
        className="output-remedy"
        size="small"
        icon="play"
        onClick={() => void runAbove(cellId).then((isDone) => isDone && onDone())}
      >
        {children}
      </Button>
    )
  )
}
