// A file's text as rows: objects keyed by column.
import { EspalierError } from "../errors.ts"
import { readCsv } from "./csv.ts"
import { readJsonRows } from "./json.ts"
import { listNames } from "./problem.ts"

export interface Rows {
  columns: string[]
  rows: Record<string, unknown>[]
}

const JSON_NAME = /\.(json|jsonl|ndjson)$/i
const JSON_START = /^\s*(\[\s*[{\]]|\{\s*["}])/
/** What `await` and `JSON.stringify` look for on any object. */
const PROBED = new Set(["then", "toJSON"])

/** From CSV, TSV, JSON Lines or a JSON array. What a file holds counts for more than its name. */
export function readRows(name: string, text: string): Rows {
  if (!/\S/.test(text)) throw new EspalierError("invalid-argument", `${name} is empty.`)
  const read = JSON_NAME.test(name) || JSON_START.test(text) ? readJsonRows : readCsv
  return read(name, text.replace(/\r\n?/g, "\n"))
}

/** Rows that throw when a column is read that none of them has, where a misspelt one would be `undefined`. */
export function strictRows(name: string, { columns, rows }: Rows): Rows["rows"] {
  const known = new Set<string | symbol>(columns)
  const handler: ProxyHandler<Record<string, unknown>> = {
    get(row, key) {
      if (typeof key === "symbol" || key in row || known.has(key) || PROBED.has(key)) return Reflect.get(row, key)
      const problem = `${name} has no column ${listNames([key])}. Its columns are ${listNames(columns)}.`
      throw new EspalierError("unknown-variable", problem)
    },
    set(row, key, value) {
      known.add(key)
      return Reflect.set(row, key, value)
    },
  }
  return rows.map((row) => new Proxy(row, handler))
}
