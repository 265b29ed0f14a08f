// The open notebook and the edits to it. Storage and running follow it by subscribing.
import { create } from "zustand"
import { shallow } from "zustand/shallow"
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
  /** By id, the name that a cell had when it was last a template. */
  formerNames: Record<string, string | undefined>
}

export const useNotebook = create<NotebookState>(() => stateFor({ title: "", cells: [] }, 0))

const { getState: get, setState: set } = useNotebook

export function openNotebook(notebook: Notebook): void {
  set(stateFor(notebook, get().opened + 1))
}

/** Shows the text as another tab has saved it. A cell that has not changed is not replaced. */
export function followNotebook(saved: Notebook): void {
  const { notebook, selectedId } = get()
  const cells = saved.cells.map((cell, at) => (shallow(cell, notebook.cells[at]) ? notebook.cells[at] : cell))
  const isSelected = cells.some(({ id }) => id === selectedId)
  set({ notebook: { ...saved, cells }, ...(!isSelected && { selectedId: cells[0].id, editing: false }) })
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
  const { notebook, formerNames } = get()
  const cell = notebook.cells[indexOfCell(id)]
  if (cell.kind === kind) return
  if (cell.kind === "handlebars") set({ formerNames: { ...formerNames, [id]: cell.name } })
  updateCell(id, { kind, name: kind === "handlebars" ? (formerNames[id] ?? unusedName()) : undefined })
}

/** A cell that was cut comes back as itself, and so with its runs. Any other is copied. */
export function pasteCell(index: number, cell: Cell): void {
  if (get().deleted.some((each) => each.cell === cell)) restoreCell(cell.id, index)
  else insertCell(index, copyOf(cell))
}

/** Another cell like this one. Where a cell here has its name, it gets a new one. */
export function copyOf({ kind, source, name }: Cell): Cell {
  const isTaken = name !== undefined && get().notebook.cells.some((cell) => cell.name === name)
  return createCell(kind, source, isTaken ? unusedName(name.replace(/\d+$/, "")) : name)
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

/** Puts back a deleted cell: by default the last, and where it stood. */
export function restoreCell(id = get().deleted.at(-1)?.cell.id, index?: number): void {
  const { notebook, deleted } = get()
  const found = deleted.find(({ cell }) => cell.id === id)
  if (!found) return
  const cells = notebook.cells.toSpliced(index ?? found.index, 0, found.cell)
  edit({ cells }, { selectedId: id, editing: false, deleted: deleted.filter((each) => each !== found) })
}

export function selectedCell(): Cell {
  return get().notebook.cells[indexOfCell(get().selectedId)]
}

export function indexOfCell(id: string): number {
  return get().notebook.cells.findIndex((cell) => cell.id === id)
}

/** `lm`, `lm2`, `lm3`: the first that no cell mentions, so that it hides nothing. */
function unusedName(stem = "lm"): string {
  const cells = get().notebook.cells.filter(({ kind }) => kind !== "markdown")
  const used = new Set(cells.flatMap(({ name, source }) => [name, ...source.split(/[^\p{ID_Continue}$]+/u)]))
  let name = stem
  for (let number = 2; used.has(name); number++) name = `${stem}${number}`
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
    // There is nothing to do in an empty notebook but to type.
    editing: notebook.cells.length === 0 && opened > 0,
    deleted: [],
    formerNames: {},
  }
}

function withACell(cells: Cell[]): Cell[] {
  return cells.length > 0 ? cells : [createCell()]
}
