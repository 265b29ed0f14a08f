import type { ReactNode } from "react"
import { CommandButton, menuOf } from "../commands/controls.tsx"
import { COMMANDS } from "../commands/table.ts"
import { ModelPicker } from "../models/index.ts"
import { useRuns } from "../run/index.ts"
import { Menu, type MenuItems } from "../ui/menu.tsx"

export function Header(): ReactNode {
  return (
    <header className="header">
      <div className="header-side">
        <span className="brand">
          <Mark />
          <span>Espalier</span>
        </span>
        <CommandButton id="examples" variant="quiet" className="wide-only">
          Examples
        </CommandButton>
      </div>
      <div className="header-side">
        <ModelPicker />
        <RunControls />
        <Menu label="Menu" icon="menu" items={mainMenu} />
      </div>
    </header>
  )
}

function RunControls(): ReactNode {
  const busy = useRuns((runs) => runs.busy)
  const anyStale = useRuns((runs) => Object.keys(runs.stale).length > 0)
  return (
    <>
      {anyStale && !busy && <CommandButton id="run-stale" className="wide-only" />}
      {/* One button in both states, so that it keeps the keyboard's focus. */}
      <CommandButton id={busy ? "stop" : "run-all"} variant={busy ? "danger" : "primary"} className="header-run">
        {busy ? "Stop" : "Run all"}
      </CommandButton>
    </>
  )
}

function mainMenu(): MenuItems {
  const idsOf = (group: string): string[] => COMMANDS.filter((command) => command.group === group).map(({ id }) => id)
  return menuOf([idsOf("Notebook"), ["run-stale", "clear"], idsOf("View")], { icons: true })
}

/** A pear tree trained flat against a wall. */
function Mark(): ReactNode {
  return (
    <svg width="22" height="22" viewBox="4 4 24 24" aria-hidden="true">
      <path d="M16 27V5M6 12v4a5 5 0 0 0 5 5h10a5 5 0 0 0 5-5v-4M11 8.5V13a3 3 0 0 0 3 3h4a3 3 0 0 0 3-3V8.5" />
    </svg>
  )
}
