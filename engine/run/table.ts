// A value as rows of text, for the page or the terminal to draw.
import * as v from "valibot"
import { count, text } from "../schema.ts"

export interface Table extends v.InferOutput<typeof table> {}
export const table = v.object({
  columns: v.array(text),
  rows: v.array(v.array(text)),
  /** How many rows the value has. `rows` may be only the first. */
  count,
})

const NUMBER = /^(-?\d+(\.\d+)?(e[+-]?\d+)?)?$/

/** For each column, whether it holds numbers and nothing else. */
export function numericColumns({ columns, rows }: Table): boolean[] {
  return columns.map((_, at) => rows.some((row) => row[at]) && rows.every((row) => NUMBER.test(row[at])))
}
