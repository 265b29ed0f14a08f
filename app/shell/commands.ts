// Every command, once. The keys, the palette, the help sheet, the menus and the toolbars all read this table.
import { createElement, lazy } from "react"
import { messageOf } from "../../engine/errors.ts"
import type { CellKind } from "../../engine/notebook/notebook.ts"
import * as library from "../features/library/commands.ts"
import { showModelDialog } from "../features/models/model-picker.tsx"
import * as cells from "../features/notebook/actions.ts"
import { selectNeighbour } from "../features/notebook/focus.ts"
import { selectedCell, useNotebook } from "../stores/notebook/store.ts"
import { clearRuns, runAll, runStale, stop } from "../stores/workspace/queue.ts"
import { useRuns } from "../stores/workspace/store.ts"
import { keep } from "../stores/storage/session.ts"
import { showDialog } from "../ui/dialog-host.tsx"
import { scheme, setTheme } from "../ui/theme.ts"
import { toast } from "../ui/toast.tsx"
import type { Command } from "../features/commands/command.ts"
// Not lazy: what is typed while it loaded would reach the cells as commands.
import { Palette } from "../features/commands/palette.tsx"

const HelpSheet = lazy(async () => ({ default: (await import("../features/commands/help-sheet.tsx")).HelpSheet }))
const Gallery = lazy(async () => ({ default: (await import("../features/gallery/gallery.tsx")).Gallery }))
const Settings = lazy(async () => ({ default: (await import("./settings.tsx")).Settings }))

const writable = (): boolean => !useNotebook.getState().readOnly
const canBecome = (kind: CellKind) => (): boolean => writable() && selectedCell().kind !== kind

// prettier-ignore
export const COMMANDS: Command[] = [
  { group: "Run", id: "run-advance", title: "Run cell and select the next", keys: ["Shift+Enter"], anywhere: true, run: cells.runAndAdvance },
  { group: "Run", id: "run", title: "Run cell", keys: ["Mod+Enter", "Ctrl+Enter"], anywhere: true, run: cells.runSelected },
  { group: "Run", id: "run-insert", title: "Run cell and insert one below", keys: ["Alt+Enter"], anywhere: true, run: cells.runAndInsert },
  { group: "Run", id: "run-all", title: "Run all", icon: "play", keys: ["Mod+Shift+Enter"], anywhere: true, run: runAll },
  { group: "Run", id: "run-stale", title: "Run stale cells", icon: "refresh", keys: ["r r"], run: runStale },
  { group: "Run", id: "run-above", title: "Run the cells above", run: cells.runAbove },
  { group: "Run", id: "run-below", title: "Run from here down", run: cells.runBelow },
  { group: "Run", id: "stop", title: "Stop", icon: "stop", keys: ["i i"], enabled: () => useRuns.getState().busy, run: stop },
  { group: "Run", id: "clear", title: "Clear all outputs", icon: "close", keys: ["0 0"], run: clearRuns },

  { group: "Cells", id: "insert-above", title: "Insert a cell above", keys: ["a"], enabled: writable, run: () => cells.insert(0) },
  { group: "Cells", id: "insert-below", title: "Insert a cell below", icon: "plus", keys: ["b"], enabled: writable, run: () => cells.insert(1) },
  { group: "Cells", id: "move-up", title: "Move cell up", icon: "up", keys: ["Mod+Shift+ArrowUp"], enabled: writable, run: () => cells.move(-1) },
  { group: "Cells", id: "move-down", title: "Move cell down", icon: "down", keys: ["Mod+Shift+ArrowDown"], enabled: writable, run: () => cells.move(1) },
  { group: "Cells", id: "delete", title: "Delete cell", icon: "trash", keys: ["d d"], enabled: writable, run: cells.remove },
  { group: "Cells", id: "restore", title: "Restore deleted cell", keys: ["z"], enabled: cells.canRestore, run: cells.restore },
  { group: "Cells", id: "cut", title: "Cut cell", keys: ["x"], enabled: writable, run: cells.cut },
  { group: "Cells", id: "copy", title: "Copy cell", keys: ["c"], run: cells.copy },
  { group: "Cells", id: "paste", title: "Paste cell below", keys: ["v"], enabled: cells.canPaste, run: cells.paste },
  { group: "Cells", id: "to-code", title: "Change to code", keys: ["y"], enabled: canBecome("code"), run: () => cells.changeKind("code") },
  { group: "Cells", id: "to-markdown", title: "Change to Markdown", keys: ["m"], enabled: canBecome("markdown"), run: () => cells.changeKind("markdown") },
  { group: "Cells", id: "to-handlebars", title: "Change to Handlebars", keys: ["t"], enabled: canBecome("handlebars"), run: () => cells.changeKind("handlebars") },

  { group: "Navigate", id: "edit", title: "Edit cell", icon: "edit", keys: ["Enter"], run: cells.edit },
  { group: "Navigate", id: "leave", title: "Finish editing", icon: "check", keys: ["Escape"], anywhere: true, enabled: cells.canLeave, run: cells.leave },
  { group: "Navigate", id: "previous", title: "Select the cell above", keys: ["ArrowUp", "k"], run: () => selectNeighbour(-1) },
  { group: "Navigate", id: "next", title: "Select the cell below", keys: ["ArrowDown", "j"], run: () => selectNeighbour(1) },

  { group: "Notebook", id: "new", title: "New notebook", icon: "plus", run: library.newNotebook },
  { group: "Notebook", id: "notebooks", title: "Notebooks", icon: "file", keys: ["n"], run: library.showLibrary },
  { group: "Notebook", id: "examples", title: "Examples", icon: "book", run: () => showDialog(Gallery) },
  { group: "Notebook", id: "open-file", title: "Open a file", icon: "upload", run: library.chooseAndOpen },
  { group: "Notebook", id: "save", title: "Keep in this browser", icon: "check", keys: ["Mod+s"], anywhere: true, run: keep },
  { group: "Notebook", id: "share", title: "Share a link", icon: "link", run: library.share },
  { group: "Notebook", id: "download", title: "Download as a .ts file", icon: "download", run: library.downloadOpenNotebook },
  { group: "Notebook", id: "export-page", title: "Export as an HTML page", icon: "download", run: async () => (await import("../features/export/downloads.ts")).downloadPage() },

  { group: "View", id: "palette", title: "Command palette", icon: "search", keys: ["Mod+k"], anywhere: true, run: showPalette },
  { group: "View", id: "help", title: "Keyboard shortcuts", icon: "keyboard", keys: ["?", "h"], run: showHelp },
  { group: "View", id: "theme", title: "Switch between light and dark", icon: "theme", run: () => setTheme(scheme() === "dark" ? "light" : "dark") },
  { group: "View", id: "models", title: "Models", icon: "chip", run: showModelDialog },
  { group: "View", id: "settings", title: "Settings", icon: "settings", run: () => showDialog(Settings) },
]

export function commandOf(id: string): Command {
  const command = COMMANDS.find((candidate) => candidate.id === id)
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

function showPalette(): void {
  const commands = COMMANDS.filter((command) => command.id !== "palette" && isEnabled(command))
  showDialog(({ onClose }) =>
    createElement(Palette, { commands, onClose, onRun: (command) => void runCommand(command) }),
  )
}

function showHelp(): void {
  showDialog(({ onClose }) => createElement(HelpSheet, { commands: COMMANDS, onClose }))
}
