import { isEnabled, runCommand } from "../features/commands/command.ts"
import { keyName } from "../features/commands/keys.ts"
import { COMMANDS } from "./commands.ts"

/** The longest pause between the keys of a pair such as "d d". */
const PAIR_MS = 1000

let previous = { key: "", at: 0 }

export function bindKeys(): void {
  // Chords are taken on the way down, before Monaco sees them. Plain keys are taken on the way up, if nothing
  // else has used them: so Escape closes a list of suggestions first.
  addEventListener("keydown", (event) => isChord(event) && dispatch(event), true)
  addEventListener("keydown", (event) => !isChord(event) && dispatch(event))
}

function isChord(event: KeyboardEvent): boolean {
  // Autofill sends `keydown` events that have no key.
  return event.key !== undefined && keyName(event).includes("+")
}

function dispatch(event: KeyboardEvent): void {
  const { target } = event
  if (!event.key || event.defaultPrevented || event.isComposing) return
  if (!(target instanceof Element) || target.closest("dialog, [role=menu]")) return
  // A dialog keeps the keys even when it has lost the focus, as to a button that was disabled.
  if (document.querySelector("dialog[open]")) return

  const key = keyName(event)
  // A field may claim chords for itself.
  if (target.closest<HTMLElement>("[data-own-keys]")?.dataset.ownKeys!.split(" ").includes(key)) return
  const pair = !event.repeat && Date.now() - previous.at < PAIR_MS ? `${previous.key} ${key}` : key
  // With nothing focused the arrows scroll the page, and stray typing must not edit it.
  const onCell = target.matches("[data-cell]") || (target === document.body && key === "?")
  const command = COMMANDS.find(
    ({ keys = [], anywhere }) => (onCell || anywhere) && (keys.includes(key) || keys.includes(pair)),
  )
  previous = { key: command || !onCell ? "" : key, at: Date.now() }
  if (!command || !isEnabled(command)) return

  event.preventDefault()
  event.stopPropagation()
  void runCommand(command)
}
