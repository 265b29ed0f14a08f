// Moving the keyboard's focus along with the selection.
import { flushSync } from "react-dom"
import { indexOfCell, selectCell, useNotebook } from "../../stores/notebook/store.ts"
import type { Caret } from "../editor/field.ts"

let entry: Caret | undefined

/** Makes a change, and then focuses the cell that it leaves selected. A cell being edited focuses its own field. */
export function withFocus(change: () => void): void {
  flushSync(change)
  const { selectedId, editing } = useNotebook.getState()
  if (editing) return
  const element = document.querySelector<HTMLElement>(`[data-cell="${selectedId}"]`)
  element?.focus({ preventScroll: true })
  element?.querySelector(".cell-source")?.scrollIntoView({ block: "nearest" })
}

/** Selects the cell above or below. When `editing`, the caret enters it from the near side. */
export function selectNeighbour(direction: 1 | -1, { editing = false } = {}): void {
  const { notebook, selectedId } = useNotebook.getState()
  const neighbour = notebook.cells[indexOfCell(selectedId) + direction]
  if (!neighbour) return
  const at = direction > 0 ? 0 : neighbour.source.length
  entry = { from: at, to: at }
  withFocus(() => selectCell(neighbour.id, { editing }))
  entry = undefined
}

/** Where the caret goes in a cell that is being entered. Undefined leaves it where it was. */
export function entryCaret(): Caret | undefined {
  return entry
}
