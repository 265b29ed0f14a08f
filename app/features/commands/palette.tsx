import "./commands.css"
import { useId, useState, type KeyboardEvent, type ReactNode } from "react"
import { flushSync } from "react-dom"
import { Dialog } from "../../ui/dialog.tsx"
import { isEnabled, type Command } from "./command.ts"
import { findCommands } from "./find.ts"
import { display } from "./keys.ts"

interface PaletteProps {
  commands: Command[]
  onRun: (command: Command) => void
  onClose: () => void
}

export function Palette({ commands, onRun, onClose }: PaletteProps): ReactNode {
  const [query, setQuery] = useState("")
  const [active, setActive] = useState(0)
  const listId = useId()
  const matches = findCommands(commands, query)
  const found = matches.filter(isEnabled)

  function choose(command: Command): void {
    // The focus goes back first, since the command may move it.
    flushSync(onClose)
    onRun(command)
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if (found.length === 0 || (!step && event.key !== "Enter")) return
    event.preventDefault()
    if (!step) return choose(found[active])
    const next = (active + step + found.length) % found.length
    setActive(next)
    document.getElementById(listId + next)?.scrollIntoView({ block: "nearest" })
  }

  return (
    <Dialog title="Commands" onClose={onClose}>
      <input
        className="input palette-query"
        data-autofocus
        role="combobox"
        aria-label="Find a command"
        aria-expanded="true"
        aria-controls={listId}
        aria-activedescendant={found.length > 0 ? listId + active : undefined}
        placeholder="Find a command"
        value={query}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setQuery(event.target.value)
          setActive(0)
        }}
      />
      <div id={listId} className="palette-list" role="listbox" aria-label="Commands">
        {found.map((command, index) => (
          <div
            key={command.id}
            id={listId + index}
            className="menu-item"
            role="option"
            aria-selected={index === active}
            onClick={() => choose(command)}
            onPointerMove={() => setActive(index)}
          >
            {command.title}
            {command.keys && <span className="menu-hint">{display(command.keys[0])}</span>}
          </div>
        ))}
      </div>
      {found.length === 0 && (
        <p className="muted">{matches[0] ? `“${matches[0].title}” cannot be used just now.` : "No command matches."}</p>
      )}
    </Dialog>
  )
}
