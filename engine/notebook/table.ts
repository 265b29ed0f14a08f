// Values as tables of text, for showing. A table is bounded, whatever the value.
import { isRecord } from "../program/copy-plain.ts"
import type { Table } from "../run/table.ts"
import { describe, FOR_DISPLAY, type Extent } from "./describe.ts"

/** A display's share for one value, so that a long one leaves room for the rows below. */
const CELL_LENGTH = 2000

/** An array of plain objects as a table. Undefined for anything else. */
export function tableOf(value: unknown, extent: Extent, columns?: string[]): Table | undefined {
  try {
    return Array.isArray(value) && Array.from(value).every(isRecord) ? tabulate(value, extent, columns) : undefined
  } catch {
    return undefined
  }
}

/** What `console.table` draws: also arrays of arrays or of single values, and an object's entries beside their keys. */
export function consoleTableOf(value: unknown, extent: Extent, columns?: unknown): Table | undefined {
  const isList = Array.isArray(value) || value instanceof Set
  if (!isList && !(value instanceof Map) && !isRecord(value)) return undefined
  const fieldsOf = (item: unknown): object => (isRecord(item) || Array.isArray(item) ? item : { value: item })
  const rows = isList
    ? Array.from(value as Iterable<unknown>, (item) => ({ ...fieldsOf(item) }))
    : Array.from(value instanceof Map ? value : Object.entries(value), ([key, item]) => ({
        "": key,
        ...fieldsOf(item),
      }))
  const chosen = Array.isArray(columns) ? columns.map(String) : keysOf(rows).filter((key) => isList || key !== "")
  return tableOf(rows, extent, isList ? chosen : ["", ...chosen])
}

function tabulate(items: Record<string, unknown>[], extent: Extent, chosen?: string[]): Table | undefined {
  const first = items.slice(0, extent.items)
  const keys = chosen ?? keysOf(first)
  if (keys.length === 0 || keys.length > extent.items) return undefined
  const cell = extent === FOR_DISPLAY ? { ...extent, length: CELL_LENGTH } : extent
  const rows: string[][] = []
  let left = extent.length
  for (const item of first) {
    const row = keys.map((key) =>
      Object.hasOwn(item, key) && item[key] !== undefined ? describe([item[key]], cell) : "",
    )
    rows.push(row)
    if ((left -= row.join(" ").length) < 0) break
  }
  return { columns: keys.map((key) => describe([key], cell)), rows, count: items.length }
}

function keysOf(rows: object[]): string[] {
  return [...new Set(rows.flatMap(Object.keys))]
}
