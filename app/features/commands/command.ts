import type { IconName } from "../../ui/icon.tsx"

export interface Command {
  id: string
  title: string
  group: "Run" | "Cells" | "Navigate" | "Notebook" | "View"
  icon?: IconName
  /** Such as "Mod+Enter", or "d d" for one key after another. Mod is ⌘ on a Mac and Ctrl elsewhere. */
  keys?: string[]
  /** Its keys work while typing too. Otherwise they work when a cell is selected and not being edited. */
  anywhere?: true
  /** Whether it can be run now; always, by default. */
  enabled?: () => boolean
  run: () => unknown
}
