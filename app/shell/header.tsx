import type { ReactNode } from "react"
import { commandIn, type Command } from "../features/commands/command.ts"
import { CommandButton, menuOf } from "../features/commands/controls.tsx"
import { SaveStatus } from "../features/library/save-status.tsx"
import { ModelPicker } from "../features/models/model-picker.tsx"
import { useNotebook } from "../stores/notebook/store.ts"
import { useWorkspace } from "../stores/workspace/workspace.ts"
import { Menu, type MenuItems } from "../ui/menu.tsx"
import { COMMANDS } from "./commands.ts"

const command = (id: string): Command => commandIn(COMMANDS, id)

export function Header(): ReactNode {
  const isOpening = useNotebook((state) => state.opened === 0)
  return (
    <header className="header">
      <div className="header-side">
        <span className="brand">
          <Mark />
          <span>Espalier</span>
        </span>
        <CommandButton command={command("notebooks")} variant="quiet" className="wide-only">
          Notebooks
        </CommandButton>
        <CommandButton command={command("examples")} variant="quiet" className="wide-only">
          Examples
        </CommandButton>
        <SaveStatus />
      </div>
      <div className="header-side">
        <CommandButton command={command("files")} variant="quiet" className="wide-only" disabled={isOpening} />
        <CommandButton command={command("share")} variant="quiet" className="wide-only" disabled={isOpening}>
          Share
        </CommandButton>
        <ModelPicker />
        <RunControls disabled={isOpening} />
        <Menu label="Menu" icon="menu" items={mainMenu} />
      </div>
    </header>
  )
}

function RunControls({ disabled }: { disabled: boolean }): ReactNode {
  const busy = useWorkspace((runs) => runs.busy)
  const anyStale = useWorkspace(({ cells }) => cells.some((cell) => cell.isStale))
  return (
    <>
      {anyStale && !busy && <CommandButton command={command("run-stale")} className="wide-only" />}
      {/* One button in both states, so that it keeps the keyboard's focus. */}
      <CommandButton
        command={command(busy ? "stop" : "run-all")}
        variant={busy ? "danger" : "primary"}
        className="header-run"
        disabled={disabled}
      >
        {busy ? "Stop" : "Run all"}
      </CommandButton>
      <span className="visually-hidden" aria-live="polite">
        {busy ? "Working" : "Idle"}
      </span>
    </>
  )
}

function mainMenu(): MenuItems {
  const group = (name: string): Command[] => COMMANDS.filter((each) => each.group === name)
  return menuOf([group("Notebook"), ["run-stale", "clear"].map(command), group("View")], { icons: true })
}

/** A pear tree trained flat against a wall. */
function Mark(): ReactNode {
  return (
    <svg width="22" height="22" viewBox="4 4 24 24" aria-hidden="true">
      <path d="M16 27V5M16 24c0-2 1.5-3 4-3h7M16 24c0-2-1.5-3-4-3H5M16 18c0-2 1.5-3 4-3h4.5M16 18c0-2-1.5-3-4-3H7.5M16 12c0-2 1.5-3 4-3h2M16 12c0-2-1.5-3-4-3h-2" />
    </svg>
  )
}
