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

/** Sixteen random hexadecimal digits. `randomUUID` is missing from pages served over plain HTTP. */
export function createId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("")
}
