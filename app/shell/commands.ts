// Every command, once. The keys, the palette, the help sheet, the menus and the toolbars all read this table.
import { createElement, lazy } from "react"
import { runCommand, type Command } from "../features/commands/command.ts"
// Not lazy: what is typed while it loaded would reach the cells as commands.
import { Palette } from "../features/commands/palette.tsx"
import { showFiles } from "../features/files/commands.ts"
import * as library from "../features/library/commands.ts"
import { showModelDialog } from "../features/models/model-picker.tsx"
import { CELL_COMMANDS } from "../features/notebook/commands.ts"
import { keep } from "../stores/storage/session.ts"
import { showDialog } from "../ui/dialog-host.tsx"
import { scheme, setTheme } from "../ui/theme.ts"

const HelpSheet = lazy(async () => ({ default: (await import("../features/commands/help-sheet.tsx")).HelpSheet }))
const Gallery = lazy(async () => ({ default: (await import("../features/gallery/gallery.tsx")).Gallery }))
const Settings = lazy(async () => ({ default: (await import("./settings.tsx")).Settings }))

// prettier-ignore
export const COMMANDS: Command[] = [
  ...CELL_COMMANDS,

  { group: "Notebook", id: "new", title: "New notebook", synonyms: "create blank", icon: "plus", run: library.newNotebook },
  { group: "Notebook", id: "notebooks", title: "Notebooks", synonyms: "open list rename remove delete import backup", icon: "file", keys: ["n"], run: library.showLibrary },
  { group: "Notebook", id: "examples", title: "Examples", synonyms: "gallery tour", icon: "book", run: () => showDialog(Gallery) },
  { group: "Notebook", id: "open-file", title: "Open a file", synonyms: "import upload load", icon: "upload", run: library.chooseAndOpen },
  { group: "Notebook", id: "files", title: "Files", synonyms: "attach upload data csv documents", icon: "files", run: showFiles },
  { group: "Notebook", id: "save", title: "Keep in this browser", synonyms: "save", icon: "check", keys: ["Mod+s"], anywhere: true, run: keep },
  { group: "Notebook", id: "share", title: "Share a link", synonyms: "url send", icon: "link", run: library.share },
  { group: "Notebook", id: "embed", title: "Embed in a page", synonyms: "iframe blog post html", icon: "link", run: library.embed },
  { group: "Notebook", id: "module", title: "Use this in your app", synonyms: "export module code node worker vite function", icon: "file", run: library.showModule },
  { group: "Notebook", id: "download", title: "Download as a .ts file", synonyms: "export save", icon: "download", run: library.downloadOpenNotebook },
  { group: "Notebook", id: "export-page", title: "Export as an HTML page", icon: "download", run: async () => (await import("../features/export/downloads.ts")).downloadPage() },

  { group: "View", id: "palette", title: "Command palette", icon: "search", keys: ["Mod+k"], anywhere: true, run: showPalette },
  { group: "View", id: "help", title: "Keyboard shortcuts", synonyms: "help keys", icon: "keyboard", keys: ["?", "h"], run: showHelp },
  { group: "View", id: "theme", title: "Switch between light and dark", synonyms: "theme mode", icon: "theme", run: () => setTheme(scheme() === "dark" ? "light" : "dark") },
  { group: "View", id: "models", title: "Models", synonyms: "server api key gpu context mirror", icon: "chip", run: showModelDialog },
  { group: "View", id: "settings", title: "Settings", synonyms: "preferences options", icon: "settings", run: () => showDialog(Settings) },
]

function showPalette(): void {
  const commands = COMMANDS.filter((command) => command.id !== "palette")
  showDialog(({ onClose }) =>
    createElement(Palette, { commands, onClose, onRun: (command) => void runCommand(command) }),
  )
}

function showHelp(): void {
  showDialog(({ onClose }) => createElement(HelpSheet, { commands: COMMANDS, onClose }))
}
