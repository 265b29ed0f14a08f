// Values as tables of text, for showing. A table is bounded, whatever the value.
import { MAX_COLUMNS } from "../files/problem.ts"
import { isRecord } from "../program/copy-plain.ts"
import type { Table } from "../run/table.ts"
import { describe, FOR_DISPLAY, type Extent } from "./describe.ts"

/** A display's share for one value, so that a long one leaves room for the rows below. */
const CELL_LENGTH = 2000

type Fields = Record<string, unknown>

/** An array of plain objects as a table. Undefined for anything else. */
export function tableOf(value: unknown, extent: Extent, columns?: string[]): Table | undefined {
  try {
    // Unlike `every`, this stops at the first hole of a sparse array.
    if (!Array.isArray(value) || value.findIndex((item) => !isRecord(item)) >= 0) return undefined
    const first = value.slice(0, extent.items) as Fields[]
    return tabulate(first, columns ?? keysOf(first), value.length, extent)
  } catch {
    return undefined
  }
}

/** What `console.table` draws: also arrays of arrays or of single values, and an object's entries beside their keys. */
export function consoleTableOf(value: unknown, extent: Extent, columns?: unknown): Table | undefined {
  const list: unknown = value instanceof Set ? [...value] : value
  const entries = value instanceof Map ? [...value] : isRecord(value) ? Object.entries(value) : undefined
  const chosen = Array.isArray(columns) ? columns.map(String) : undefined
  const fieldsOf = (item: unknown): Fields =>
    isRecord(item)
      ? item
      : Array.isArray(item)
        ? Object.fromEntries(item.slice(0, MAX_COLUMNS + 1).entries())
        : { value: item }

  if (Array.isArray(list)) {
    const first = Array.from(list.slice(0, extent.items), fieldsOf)
    return tabulate(first, chosen ?? keysOf(first), list.length, extent)
  }
  if (!entries) return undefined
  const first = entries.slice(0, extent.items).map(([key, item]): Fields => ({ ...fieldsOf(item), "": key }))
  return tabulate(first, [...new Set(["", ...(chosen ?? keysOf(first))])], entries.length, extent)
}

function tabulate(first: Fields[], keys: string[], count: number, extent: Extent): Table | undefined {
  if (keys.length === 0 || keys.length > Math.min(extent.items, MAX_COLUMNS)) return undefined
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
  return { columns: keys.map((key) => describe([key], cell)), rows, count }
}

function keysOf(rows: object[]): string[] {
  return [...new Set(rows.flatMap(Object.keys))]
}
