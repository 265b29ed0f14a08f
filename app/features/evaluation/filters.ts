import { isDisputed, isWrong, type Grid, type Scale } from "../../../engine/evaluation/index.ts"

/** Some of a grid's rows, by their indexes. */
export interface RowChoice {
  name: string
  rows: number[]
}

/** All the rows, and then each kind that is worth a look. */
export function filtersOf(grid: Grid, scale: Scale): RowChoice[] {
  const { columns } = grid
  const all = [...grid.rows.keys()]
  const where = (name: string, holds: (row: number) => boolean): RowChoice => ({ name, rows: all.filter(holds) })
  return [
    { name: "All", rows: all },
    where("Wrong", (row) => columns.some(({ outcomes }) => isWrong(outcomes[row], scale))),
    where("Errors", (row) => columns.some(({ outcomes }) => outcomes[row]?.error !== undefined)),
    ...(columns.length > 1 ? [where("Disagreements", (row) => isDisputed(grid, row))] : []),
  ]
}

/** Those that have the text in a field, an answer or an error, in either case. */
export function searchRows(grid: Grid, rows: number[], query: string): number[] {
  const wanted = query.trim().toLowerCase()
  if (!wanted) return rows
  const has = (text = ""): boolean => text.toLowerCase().includes(wanted)
  return rows.filter(
    (row) =>
      grid.rows[row].values.some(has) ||
      has(grid.rows[row].expected) ||
      grid.columns.some(({ outcomes }) => has(outcomes[row]?.output) || has(outcomes[row]?.error)),
  )
}
