import "./commands.css"
import type { ReactNode } from "react"
import { Dialog } from "../../ui/dialog.tsx"
import type { Command } from "./command.ts"
import { display } from "./keys.ts"

export function HelpSheet({ commands, onClose }: { commands: Command[]; onClose: () => void }): ReactNode {
  const bound = commands.filter((command) => command.keys)
  return (
    <Dialog title="Keyboard shortcuts" wide onClose={onClose}>
      <p className="muted" tabIndex={0}>
        As in Jupyter, single keys act on the selected cell. Press <kbd>Esc</kbd> to leave its text, and{" "}
        <kbd>Enter</kbd> to go back in.
      </p>
      <div className="help-groups">
        {[...new Set(bound.map((command) => command.group))].map((group) => (
          <section key={group}>
            <h3>{group}</h3>
            <dl>
              {bound
                .filter((command) => command.group === group)
                .map(({ id, title, keys = [] }) => (
                  <div key={id}>
                    <dt>{title}</dt>
                    <dd>
                      {[...new Set(keys.map((key) => display(key)))].map((key) => (
                        <kbd key={key}>{key}</kbd>
                      ))}
                    </dd>
                  </div>
                ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  )
}
