// The open notebook and the edits to it. Storage and running follow it by subscribing.
import { create } from "zustand"
import { createCell, type Cell, type CellKind, type Notebook } from "../../../engine/notebook/index.ts"

export interface NotebookState {
  /** Immutable: an edit replaces it and the cell that changed. It always has a cell. */
  notebook: Notebook
  /** Goes up at each `openNotebook`. A new `notebook` under the same number is an edit. */
  opened: number
  /** Edits are ignored. */
  readOnly: boolean
  selectedId: string
  /** The caret is in the selected cell. */
  editing: boolean
  /** Deleted cells and where they stood, the latest last. */
  deleted: { cell: Cell; index: number }[]
}

export const useNotebook = create<NotebookState>(() => stateFor({ title: "", cells: [] }, 0))

const { getState: get, setState: set } = useNotebook

export function openNotebook(notebook: Notebook): void {
  set(stateFor(notebook, get().opened + 1))
}

/** Shows the text as another tab has saved it. */
export function followNotebook(notebook: Notebook): void {
  const { selectedId } = get()
  const isSelected = notebook.cells.some(({ id }) => id === selectedId)
  set({ notebook, ...(!isSelected && { selectedId: notebook.cells[0].id, editing: false }) })
}

export function setReadOnly(readOnly: boolean): void {
  set({ readOnly })
}

export function setTitle(title: string): void {
  edit({ title })
}

export function setModel(model: string | undefined): void {
  edit({ model })
}

export function selectCell(id: string, { editing = false } = {}): void {
  set({ selectedId: id, editing })
}

export function updateCell(id: string, change: Partial<Omit<Cell, "id">>): void {
  const { cells } = get().notebook
  const index = indexOfCell(id)
  const changes = Object.entries(change).some(([key, value]) => cells[index]?.[key as keyof Cell] !== value)
  if (index >= 0 && changes) edit({ cells: cells.with(index, { ...cells[index], ...change }) })
}

export function setCellKind(id: string, kind: CellKind): void {
  if (get().notebook.cells[indexOfCell(id)].kind === kind) return
  updateCell(id, { kind, name: blankCell(kind).name })
}

export function blankCell(kind: CellKind): Cell {
  return createCell(kind, "", kind === "handlebars" ? unusedName() : undefined)
}

/** Inserts a cell and selects it. */
export function insertCell(index: number, cell = createCell(), { editing = false } = {}): void {
  edit({ cells: get().notebook.cells.toSpliced(index, 0, cell) }, { selectedId: cell.id, editing })
}

export function moveCell(id: string, by: 1 | -1): void {
  const { cells } = get().notebook
  const from = indexOfCell(id)
  if (cells[from + by]) edit({ cells: cells.with(from, cells[from + by]).with(from + by, cells[from]) })
}

export function deleteCell(id: string): void {
  const { notebook, deleted } = get()
  const index = indexOfCell(id)
  const cells = withACell(notebook.cells.toSpliced(index, 1))
  const selectedId = cells[Math.min(index, cells.length - 1)].id
  edit({ cells }, { selectedId, editing: false, deleted: [...deleted, { cell: notebook.cells[index], index }] })
}

/** Puts back the cell that was deleted last. */
export function restoreCell(): void {
  const { notebook, deleted } = get()
  const last = deleted.at(-1)
  if (!last) return
  const cells = notebook.cells.toSpliced(last.index, 0, last.cell)
  edit({ cells }, { selectedId: last.cell.id, editing: false, deleted: deleted.slice(0, -1) })
}

export function selectedCell(): Cell {
  return get().notebook.cells[indexOfCell(get().selectedId)]
}

export function indexOfCell(id: string): number {
  return get().notebook.cells.findIndex((cell) => cell.id === id)
}

/** `lm`, `lm2`, `lm3`: the first that no cell mentions, so that it hides nothing. */
function unusedName(): string {
  const cells = get().notebook.cells.filter(({ kind }) => kind !== "markdown")
  const used = new Set(cells.flatMap(({ name, source }) => [name, ...(source.match(/\blm\d*\b/g) ?? [])]))
  let name = "lm"
  for (let number = 2; used.has(name); number++) name = `lm${number}`
  return name
}

function edit(change: Partial<Notebook>, alongside?: Partial<NotebookState>): void {
  const { notebook, readOnly } = get()
  if (!readOnly) set({ notebook: { ...notebook, ...change }, ...alongside })
}

function stateFor(notebook: Notebook, opened: number): NotebookState {
  const cells = withACell(notebook.cells)
  return {
    notebook: cells === notebook.cells ? notebook : { ...notebook, cells },
    opened,
    readOnly: false,
    selectedId: cells[0].id,
    editing: false,
    deleted: [],
  }
}

function withACell(cells: Cell[]): Cell[] {
  return cells.length > 0 ? cells : [createCell()]
}
