// What the commands do to the selected cell.
import { createCell, type Cell, type CellKind } from "../../../engine/notebook/index.ts"
import {
  deleteCell,
  indexOfCell,
  insertCell,
  moveCell,
  pasteCell,
  restoreCell,
  selectCell,
  selectedCell,
  setCellKind,
  useNotebook,
} from "../../stores/notebook/store.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { toast } from "../../ui/toast.tsx"
import { selectNeighbour, withFocus } from "./focus.ts"

const { getState } = useNotebook

let copied: Cell | undefined

export const edit = (): void => selectCell(selectedCell().id, { editing: true })

/** From a cell's text, from anything in its output, or from nowhere, as when an answered question has gone. */
export const canLeave = (): boolean => getState().editing || document.activeElement!.matches("body, [data-cell] *")

export const leave = (): void => withFocus(() => selectCell(selectedCell().id))

export const insert = (offset: 0 | 1): void => withFocus(() => insertCell(selectedIndex() + offset))

export const move = (by: 1 | -1): void =>
  withFocus(() => {
    selectCell(selectedCell().id)
    moveCell(selectedCell().id, by)
  })

export const changeKind = (kind: CellKind): void =>
  withFocus(() => {
    selectCell(selectedCell().id)
    setCellKind(selectedCell().id, kind)
  })

export function remove(): void {
  const { id } = selectedCell()
  withFocus(() => deleteCell(id))
  const dismiss = toast("Cell deleted.", { action: { label: "Undo", run: () => withFocus(() => restoreCell(id)) } })
  // The offer goes once the cell is back, or its notebook is closed.
  const unsubscribe = useNotebook.subscribe(({ deleted }) => {
    if (deleted.some(({ cell }) => cell.id === id)) return
    dismiss()
    unsubscribe()
  })
}

export const canRestore = (): boolean => !getState().readOnly && getState().deleted.length > 0

export function restore(): void {
  withFocus(restoreCell)
}

export function copy(): void {
  copied = selectedCell()
}

export function cut(): void {
  copy()
  withFocus(() => deleteCell(selectedCell().id))
}

export const canPaste = (): boolean => !getState().readOnly && copied !== undefined

export function paste(): void {
  withFocus(() => pasteCell(selectedIndex() + 1, copied!))
}

/** To run a Markdown cell is to show it. */
export async function runSelected(): Promise<void> {
  const { id, kind } = selectedCell()
  if (kind === "markdown") leave()
  else await workspace.runCells([id])
}

export function runAndAdvance(): Promise<void> {
  if (selectedIndex() === getState().notebook.cells.length - 1) return runAndInsert()
  const running = runSelected()
  selectNeighbour(1)
  return running
}

export function runAndInsert(): Promise<void> {
  const running = runSelected()
  withFocus(() => insertCell(selectedIndex() + 1, createCell(), { editing: true }))
  return running
}

export const runAbove = (): Promise<void> => runRange(0, selectedIndex())

export const runBelow = (): Promise<void> => runRange(selectedIndex())

function runRange(from: number, to?: number): Promise<void> {
  const cells = getState().notebook.cells.slice(from, to)
  return workspace.runCells(cells.map((cell) => cell.id))
}

function selectedIndex(): number {
  return indexOfCell(getState().selectedId)
}
