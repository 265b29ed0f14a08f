import type { ReactNode } from "react"
import type { Cell } from "../../../engine/notebook/notebook.ts"
import { CommandButton, menuOf } from "../commands/controls.tsx"
import { runCell, stop } from "../../stores/workspace/queue.ts"
import { IconButton } from "../../ui/button.tsx"
import { Menu } from "../../ui/menu.tsx"
import type { CellStatus } from "./cell-status.ts"
import { useNotebook } from "../../stores/notebook/store.ts"

export function RunButton({ cellId, status }: { cellId: string; status: CellStatus }): ReactNode {
  const busy = status === "running" || status === "queued"
  return (
    <IconButton
      className="cell-run"
      icon={busy ? "stop" : status === "stale" ? "refresh" : "play"}
      label={busy ? `Interrupt (${status})` : "Run cell"}
      onClick={() => (busy ? stop() : void runCell(cellId))}
    />
  )
}

const MORE = [
  ["insert-above", "insert-below"],
  ["run-above", "run-below"],
  ["to-code", "to-markdown", "to-handlebars"],
  ["cut", "copy", "paste"],
]

/** The selected cell's commands. */
export function CellToolbar({ cell, editing }: { cell: Cell; editing: boolean }): ReactNode {
  const readOnly = useNotebook((state) => state.readOnly)
  if (readOnly) return null
  return (
    <div className="cell-toolbar">
      {cell.kind === "markdown" && <CommandButton size="small" id={editing ? "leave" : "edit"} />}
      <CommandButton size="small" id="insert-below" />
      <CommandButton size="small" id="move-up" />
      <CommandButton size="small" id="move-down" />
      <CommandButton size="small" id="delete" />
      <Menu size="small" label="More for this cell" items={() => menuOf(MORE)} />
    </div>
  )
}
