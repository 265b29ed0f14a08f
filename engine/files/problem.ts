// The limits on files, and the errors that say where in one the trouble is.
import { EspalierError } from "../errors.ts"

export const MAX_FILE_BYTES = 100_000_000
export const MAX_ROWS = 1_000_000
export const MAX_COLUMNS = 5000

export function problemAt(name: string, line: number, problem: string): EspalierError {
  return new EspalierError("invalid-argument", `${name}, line ${line}: ${problem}`)
}

export function checkSize(name: string, bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new EspalierError("limit", `${name} is larger than ${MAX_FILE_BYTES / 1e6} MB.`)
}

export function checkShape(name: string, rows: number, columns: number): void {
  if (rows <= MAX_ROWS && columns <= MAX_COLUMNS) return
  const [limit, what] = rows > MAX_ROWS ? [MAX_ROWS, "rows"] : [MAX_COLUMNS, "columns"]
  throw new EspalierError("limit", `${name} has more than ${limit.toLocaleString("en")} ${what}.`)
}

/** For a message: the first few, each in quotes. */
export function listNames(names: string[], shown = 20): string {
  const listed = names.slice(0, shown).map((name) => JSON.stringify(name.slice(0, 100)))
  return listed.join(", ") + (names.length > shown ? ` and ${names.length - shown} more` : "")
}
