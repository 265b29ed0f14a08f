// The commands that run, edit and select cells.
import type { CellKind } from "../../../engine/notebook/index.ts"
import { selectedCell, useNotebook } from "../../stores/notebook/store.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import type { Command } from "../commands/command.ts"
import * as cells from "./actions.ts"
import { selectNeighbour } from "./focus.ts"

const writable = (): boolean => !useNotebook.getState().readOnly
const canBecome = (kind: CellKind) => (): boolean => writable() && selectedCell().kind !== kind

// prettier-ignore
export const CELL_COMMANDS: Command[] = [
  { group: "Run", id: "run-advance", title: "Run cell and select the next", keys: ["Shift+Enter"], anywhere: true, run: cells.runAndAdvance },
  { group: "Run", id: "run", title: "Run cell", synonyms: "execute", keys: ["Mod+Enter", "Ctrl+Enter"], anywhere: true, run: cells.runSelected },
  { group: "Run", id: "run-insert", title: "Run cell and insert one below", keys: ["Alt+Enter"], anywhere: true, run: cells.runAndInsert },
  { group: "Run", id: "run-all", title: "Run all", synonyms: "execute everything", icon: "play", keys: ["Mod+Shift+Enter"], anywhere: true, run: workspace.runAll },
  { group: "Run", id: "run-stale", title: "Run stale cells", icon: "refresh", keys: ["r r"], run: workspace.runStale },
  { group: "Run", id: "run-above", title: "Run the cells above", run: cells.runAbove },
  { group: "Run", id: "run-below", title: "Run from here down", run: cells.runBelow },
  { group: "Run", id: "stop", title: "Stop", synonyms: "interrupt cancel", icon: "stop", keys: ["i i"], enabled: () => workspace.store.getState().busy, run: workspace.stop },
  { group: "Run", id: "clear", title: "Clear all outputs", synonyms: "restart reset", icon: "close", keys: ["0 0"], run: workspace.clearRuns },

  { group: "Cells", id: "insert-below", title: "Insert a cell below", synonyms: "add new create", icon: "plus", keys: ["b"], enabled: writable, run: () => cells.insert(1) },
  { group: "Cells", id: "insert-above", title: "Insert a cell above", synonyms: "add new create", keys: ["a"], enabled: writable, run: () => cells.insert(0) },
  { group: "Cells", id: "move-up", title: "Move cell up", icon: "up", keys: ["Mod+Shift+ArrowUp"], enabled: writable, run: () => cells.move(-1) },
  { group: "Cells", id: "move-down", title: "Move cell down", icon: "down", keys: ["Mod+Shift+ArrowDown"], enabled: writable, run: () => cells.move(1) },
  { group: "Cells", id: "delete", title: "Delete cell", synonyms: "remove", icon: "trash", keys: ["d d"], enabled: writable, run: cells.remove },
  { group: "Cells", id: "restore", title: "Restore deleted cell", synonyms: "undo", keys: ["z"], enabled: cells.canRestore, run: cells.restore },
  { group: "Cells", id: "cut", title: "Cut cell", keys: ["x"], enabled: writable, run: cells.cut },
  { group: "Cells", id: "copy", title: "Copy cell", synonyms: "duplicate", keys: ["c"], run: cells.copy },
  { group: "Cells", id: "paste", title: "Paste cell below", keys: ["v"], enabled: cells.canPaste, run: cells.paste },
  { group: "Cells", id: "to-code", title: "Change to code", synonyms: "convert typescript", keys: ["y"], enabled: canBecome("code"), run: () => cells.changeKind("code") },
  { group: "Cells", id: "to-markdown", title: "Change to Markdown", synonyms: "convert text prose", keys: ["m"], enabled: canBecome("markdown"), run: () => cells.changeKind("markdown") },
  { group: "Cells", id: "to-handlebars", title: "Change to Handlebars", synonyms: "convert template", keys: ["t"], enabled: canBecome("handlebars"), run: () => cells.changeKind("handlebars") },

  { group: "Navigate", id: "edit", title: "Edit cell", icon: "edit", keys: ["Enter"], run: cells.edit },
  { group: "Navigate", id: "leave", title: "Finish editing", icon: "check", keys: ["Escape"], anywhere: true, enabled: cells.canLeave, run: cells.leave },
  { group: "Navigate", id: "previous", title: "Select the cell above", keys: ["ArrowUp", "k"], run: () => selectNeighbour(-1) },
  { group: "Navigate", id: "next", title: "Select the cell below", keys: ["ArrowDown", "j"], run: () => selectNeighbour(1) },
]
