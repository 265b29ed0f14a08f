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

const FILE_CALL = /(?<![\w$.])file\(\s*(?:"([^"\\\n]+)"|'([^'\\\n]+)'|`([^`$\\\n]+)`)\s*\)/g
const OTHER_USE = /(?<![\w$.])file\(\s*[\w$]|\.map\(file\)/
const FILE_NAME = /["'`]([^"'`$\\\n:]{1,255}\.(?:csv|tsv|jsonl?|ndjson|txt|md|html|pdf|docx))["'`]/gi
/** A `.js` name may stand for a `.ts` file, and so says nothing for certain. */
const FILE_IMPORT = /\b(?:from|import)\s*\(?["']\.\/([^"'\\\n]{1,255}\.(?:m?ts|json))["']/g
const COMMENT = /^[ \t]*(\/\/|\/?\*).*/gm
const OWN_FILE = /^(const|let|var|(async )?function) file\b/m

/**
 * The names that the code spells out in imports and in calls of `file`, by its look alone. Where it passes one in a
 * variable, every string that looks like a file's name counts. A `file` of its own does not count.
 */
export function filesNamedIn(cells: Cell[]): string[] {
  const code = cells.map(({ kind, source }) => (kind === "code" ? source.replace(COMMENT, "") : "")).join("\n")
  const calls = OWN_FILE.test(code) ? [] : OTHER_USE.test(code) ? [FILE_CALL, FILE_NAME] : [FILE_CALL]
  const found = [...calls, FILE_IMPORT].flatMap((pattern) => [...code.matchAll(pattern)])
  return [...new Set(found.map((match) => match.slice(1).join("")))]
}
