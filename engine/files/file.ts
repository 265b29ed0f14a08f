// What `file(name)` gives a cell.
import { EspalierError } from "../errors.ts"
import { readJson } from "./json.ts"
import { readRows, strictRows } from "./rows.ts"

export const MAX_PATH_LENGTH = 4096

export interface NotebookFile {
  readonly name: string
  /**
   * Objects keyed by the header, from CSV, TSV, JSON Lines or a JSON array. A table's values stay strings. Reading a
   * column that the file lacks is an error; `"note" in row` asks without one.
   */
  // oxlint-disable-next-line typescript/no-explicit-any
  rows<Row = Record<string, any>>(): Promise<Row[]>
  /** From UTF-8, UTF-16 or Windows-1252. */
  text(): Promise<string>
  // oxlint-disable-next-line typescript/no-explicit-any
  json<Value = any>(): Promise<Value>
  bytes(): Promise<Uint8Array>
}

/** The host's side, which finds the file and notes that it was read. */
export interface FileReader {
  file(request: { name: string; asUtf8: boolean }): Promise<Uint8Array>
}

const handedOut = new WeakSet<object>()

/** Nothing is read until a method is called, and each call reads the file as it is then. */
export function notebookFile(name: string, host: FileReader): NotebookFile {
  if (typeof name !== "string" || !name || name.length > MAX_PATH_LENGTH) {
    throw new EspalierError("invalid-argument", 'file takes a name, as in file("reviews.csv").')
  }
  // Text comes as bytes, since a long string would hold up the page on its way through.
  const text = async (): Promise<string> => new TextDecoder().decode(await host.file({ name, asUtf8: true }))
  const file: NotebookFile = {
    name,
    rows: async <Row>() => strictRows(name, readRows(name, await text())) as Row[],
    text,
    json: async <Value>() => readJson(name, await text()) as Value,
    bytes: async () => await host.file({ name, asUtf8: false }),
  }
  handedOut.add(file)
  return file
}

export function isNotebookFile(value: object): boolean {
  return handedOut.has(value)
}
