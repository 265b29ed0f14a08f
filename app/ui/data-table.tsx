import "./data-table.css"
import type { ReactNode } from "react"
import { numericColumns, type Table } from "../../engine/run/index.ts"
import { formatCount } from "./format.ts"

/** A record from a terminal or a link may have any number. */
const MAX_DRAWN = 200

/** Rows of text under a header that stays in view. A table with other cells gets its look from `data-table`. */
export function DataTable({ table, label }: { table: Table; label: string }): ReactNode {
  const { count } = table
  const columns = table.columns.slice(0, MAX_DRAWN)
  const rows = table.rows.slice(0, MAX_DRAWN).map((row) => columns.map((_, at) => row[at] ?? ""))
  const isNumeric = numericColumns({ columns, rows, count })
  return (
    <div>
      <div className="data-table" tabIndex={0} role="group" aria-label={label}>
        <table>
          <thead>
            <tr>
              {columns.map((column, at) =>
                column ? (
                  <th key={at} data-number={isNumeric[at] || undefined}>
                    {column}
                  </th>
                ) : (
                  <td key={at} />
                ),
              )}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                {row.map((text, at) => (
                  <td key={at} data-number={isNumeric[at] || undefined} data-long={text.length > 30 || undefined}>
                    {text}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="data-table-count">
        {rows.length < count && `The first ${formatCount(rows.length)} of `}
        {formatCount(count, "row")}
      </p>
    </div>
  )
}
