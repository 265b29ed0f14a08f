import { messageOf } from "../../../engine/run/index.ts"
import type { IconName } from "../../ui/icon.tsx"
import { toast } from "../../ui/toast.tsx"

export interface Command {
  id: string
  title: string
  group: "Run" | "Cells" | "Navigate" | "Notebook" | "View"
  /** Other words by which the palette finds it. */
  synonyms?: string
  icon?: IconName
  /** Such as "Mod+Enter", or "d d" for one key after another. Mod is ⌘ on a Mac and Ctrl elsewhere. */
  keys?: string[]
  /** Its keys work while typing too. Otherwise they work when a cell is selected and not being edited. */
  anywhere?: true
  /** Whether it can be run now; always, by default. */
  enabled?: () => boolean
  run: () => unknown
}

export function commandIn(commands: Command[], id: string): Command {
  const command = commands.find((candidate) => candidate.id === id)
  if (!command) throw new Error(`There is no command "${id}".`)
  return command
}

export const isEnabled = (command: Command): boolean => command.enabled?.() ?? true

export async function runCommand(command: Command): Promise<void> {
  try {
    if (isEnabled(command)) await command.run()
  } catch (error) {
    toast(`${command.title} failed: ${messageOf(error)}`, { tone: "danger" })
  }
}
