import type { ReactNode } from "react"
import type { Cell } from "../../../engine/notebook/index.ts"
import { useNotebook } from "../../stores/notebook/store.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { IconButton } from "../../ui/button.tsx"
import { Menu } from "../../ui/menu.tsx"
import { commandIn, type Command } from "../commands/command.ts"
import { CommandButton, menuOf } from "../commands/controls.tsx"
import type { CellStatus } from "./cell-status.ts"
import { CELL_COMMANDS } from "./commands.ts"

export function RunButton({ cellId, status }: { cellId: string; status: CellStatus }): ReactNode {
  const busy = status === "running" || status === "queued"
  return (
    <IconButton
      className="cell-run"
      icon={busy ? "stop" : status === "stale" ? "refresh" : "play"}
      label={busy ? `Interrupt (${status})` : "Run cell"}
      onClick={() => (busy ? workspace.stop() : void workspace.runCells([cellId]))}
    />
  )
}

const command = (id: string): Command => commandIn(CELL_COMMANDS, id)

const MORE = [
  ["insert-above", "insert-below"],
  ["run-above", "run-below"],
  ["to-code", "to-markdown", "to-handlebars"],
  ["cut", "copy", "paste"],
].map((group) => group.map(command))

/** The selected cell's commands. */
export function CellToolbar({ cell, editing }: { cell: Cell; editing: boolean }): ReactNode {
  const readOnly = useNotebook((state) => state.readOnly)
  if (readOnly) return null
  return (
    <div className="cell-toolbar">
      {cell.kind === "markdown" && <CommandButton size="small" command={command(editing ? "leave" : "edit")} />}
      <CommandButton size="small" command={command("insert-below")} />
      <CommandButton size="small" command={command("move-up")} />
      <CommandButton size="small" command={command("move-down")} />
      <CommandButton size="small" command={command("delete")} />
      <Menu size="small" label="More for this cell" items={() => menuOf(MORE)} />
    </div>
  )
}
