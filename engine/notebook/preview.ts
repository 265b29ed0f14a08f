// The start of a file, for a person to look at.
import { messageOf } from "../errors.ts"
import { readRows } from "../files/rows.ts"
import type { Table } from "../run/table.ts"
import { FOR_DISPLAY } from "./describe.ts"
import { tableOf } from "./table.ts"

const TEXT_LENGTH = 5000
const ROWS_NAME = /\.(csv|tsv|jsonl|ndjson)$/i

/** Its rows as `rows()` gives them, or else its text, with what `rows()` would say of a file that should have some. */
export type Preview = { table: Table } | { text: string; isCut: boolean; problem?: string }

export function previewOf(name: string, text: string): Preview {
  const asText = { text: text.slice(0, TEXT_LENGTH), isCut: text.length > TEXT_LENGTH }
  if (!ROWS_NAME.test(name) && !/\.json$/i.test(name)) return asText
  try {
    const { columns, rows } = readRows(name, text)
    const table = tableOf(rows, FOR_DISPLAY, columns)
    return table ? { table } : asText
  } catch (error) {
    return ROWS_NAME.test(name) ? { ...asText, problem: messageOf(error) } : asText
  }
}
