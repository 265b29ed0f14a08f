import { createId } from "../ids.ts"

export type CellKind = "code" | "markdown" | "handlebars"

export interface Cell {
  /** Unique within its notebook. Files and links do not keep it. */
  id: string
  kind: CellKind
  /** With `\n` line ends. */
  source: string
  /** The name to which a Handlebars cell binds its state. */
  name?: string
}

/** As much of a cell as it takes to run it. */
export type CellCode = Pick<Cell, "kind" | "source" | "name">

export interface Notebook {
  /** One line; "" if it has none. */
  title: string
  /** The model that it was written for. Opening a notebook never loads it. */
  model?: string
  cells: Cell[]
}

export function createCell(kind: CellKind = "code", source = "", name?: string): Cell {
  return name === undefined ? { id: createId(), kind, source } : { id: createId(), kind, source, name }
}

export function isRunnable(cell: Cell): boolean {
  return cell.kind !== "markdown"
}

/** An empty cell defines nothing, so the cells below do not depend on it. */
export function hasCode(cell: Cell): boolean {
  return isRunnable(cell) && /\S/.test(cell.source)
}
