import { useEffect, useId, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from "react"
import { isWrong, type Grid, type GridPlace, type Outcome, type Scale } from "../../../engine/evaluation/index.ts"
import { clip, formatCount } from "../../ui/format.ts"
import type { GridProps } from "./summary.tsx"

/** As in the style sheet. The header is as high as a row. */
const ROW_HEIGHT = 30
const ROWS_IN_VIEW = 11
const ROWS_BEYOND = 12
const SHOWN_FIELDS = 2
const SAMPLED_ROWS = 50
const SHOWN_LENGTH = 200

const MOVES: Record<string, [rows: number, columns: number] | undefined> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-ROWS_IN_VIEW, 0],
  PageDown: [ROWS_IN_VIEW, 0],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
  Enter: [0, 0],
}

interface RowTableProps extends GridProps {
  /** The indexes of those to show. */
  rows: number[]
  selected?: GridPlace
  onSelect: (place: GridPlace | undefined) => void
}

/** Rows against columns. It draws only the rows in view, and the arrow keys move among its answers. */
export function RowTable({ rows, selected, onSelect, ...props }: RowTableProps): ReactNode {
  const { grid } = props
  const box = useRef<HTMLDivElement>(null)
  const id = useId()
  const [topRow, setTopRow] = useState(0)
  const fields = useMemo(() => mainFields(grid.fields, grid.rows), [grid.fields, grid.rows])
  const first = Math.max(0, Math.min(topRow, rows.length - ROWS_IN_VIEW) - ROWS_BEYOND)
  const drawn = rows.slice(first, first + ROWS_IN_VIEW + 2 * ROWS_BEYOND)

  useEffect(() => {
    document.getElementById(id)?.scrollIntoView({ block: "nearest", inline: "nearest" })
  }, [id, selected])

  function onKeyDown(event: KeyboardEvent): void {
    const move = MOVES[event.key]
    if (event.key === "Escape" && selected) onSelect(undefined)
    else if (!move || event.shiftKey || rows.length === 0) return
    else {
      const within = (place: number, count: number): number => Math.max(0, Math.min(place, count - 1))
      const at = within(selected ? rows.indexOf(selected.row) + move[0] : topRow, rows.length)
      if (!drawn.includes(rows[at])) box.current!.scrollTop = at * ROW_HEIGHT
      onSelect({ row: rows[at], column: within((selected?.column ?? 0) + move[1], grid.columns.length) })
    }
    event.preventDefault()
  }

  return (
    <div
      ref={box}
      className="data-table evaluation-rows"
      onScroll={({ currentTarget }) => setTopRow(Math.floor(currentTarget.scrollTop / ROW_HEIGHT))}
    >
      <table
        role="grid"
        tabIndex={0}
        aria-label="Rows"
        aria-rowcount={rows.length + 1}
        aria-activedescendant={selected && drawn.includes(selected.row) ? id : undefined}
        onKeyDown={onKeyDown}
      >
        <Columns {...props} fields={fields} />
        <tbody>
          <Gap rows={first} />
          {drawn.map((row, index) => (
            <tr key={row} aria-rowindex={first + index + 2}>
              <Inputs grid={grid} row={row} fields={fields} />
              {grid.columns.map(({ outcomes }, column) => {
                const isSelected = selected?.row === row && selected.column === column
                return (
                  <td
                    key={column}
                    role="gridcell"
                    id={isSelected ? id : undefined}
                    aria-selected={isSelected}
                    onClick={({ detail }) => detail <= 1 && onSelect(isSelected ? undefined : { row, column })}
                  >
                    <Answer outcome={outcomes[row]} scale={props.scale} length={SHOWN_LENGTH} />
                  </td>
                )
              })}
            </tr>
          ))}
          <Gap rows={rows.length - first - drawn.length} />
        </tbody>
      </table>
      {rows.length === 0 && <p className="output-remark">No row matches.</p>}
    </div>
  )
}

/** Every row and field in full, for a page with no script. */
export function WholeTable(props: GridProps): ReactNode {
  const { grid, scale } = props
  const fields = [...grid.fields.keys()].filter((field) => !isExpected(grid.rows, field))
  return (
    <div className="data-table evaluation-rows" data-whole>
      <table>
        <Columns {...props} fields={fields} />
        <tbody>
          {grid.rows.map((_, row) => (
            <tr key={row}>
              <Inputs grid={grid} row={row} fields={fields} length={Infinity} />
              {grid.columns.map(({ outcomes }, column) => (
                <td key={column}>
                  <Answer outcome={outcomes[row]} scale={scale} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

function Columns({ grid, titles, fields }: GridProps & { fields: number[] }): ReactNode {
  return (
    <thead>
      <tr>
        <th data-number>#</th>
        {fields.map((field) => (
          <th key={field} data-field>
            {grid.fields[field]}
          </th>
        ))}
        {hasExpected(grid) && <th data-expected>Expected</th>}
        {titles.map((title, column) => (
          <th key={column} title={title}>
            {title}
          </th>
        ))}
      </tr>
    </thead>
  )
}

function Inputs({
  grid,
  row,
  fields,
  length = SHOWN_LENGTH,
}: {
  grid: Grid
  row: number
  fields: number[]
  length?: number
}): ReactNode {
  const { values, expected = "" } = grid.rows[row]
  return (
    <>
      <td data-number>{formatCount(row + 1)}</td>
      {fields.map((field) => (
        <td key={field} title={length < Infinity ? values[field] : undefined}>
          {clip(values[field] ?? "", length)}
        </td>
      ))}
      {hasExpected(grid) && <td data-expected>{clip(expected, length)}</td>}
    </>
  )
}

/** An outcome's output or error, marked as right or wrong. */
export function Answer({
  outcome,
  scale,
  length = Infinity,
}: {
  outcome: Outcome | null
  scale: Scale
  length?: number
}): ReactNode {
  if (!outcome) return null
  const { error, output, score } = outcome
  const [mark, word] = error !== undefined ? ["!", "Error"] : isWrong(outcome, scale) ? ["✗", "Wrong"] : ["✓", "Right"]
  return (
    <span className="evaluation-answer" data-verdict={word.toLowerCase()}>
      {scale.isGraded && error === undefined ? (
        <b>{scale.formatScore(score)}</b>
      ) : (
        <b role="img" aria-label={word}>
          {mark}
        </b>
      )}{" "}
      {clip(error ?? output, length)}
    </span>
  )
}

function Gap({ rows }: { rows: number }): ReactNode {
  return rows > 0 && <tr aria-hidden style={{ height: rows * ROW_HEIGHT }} />
}

/** The indexes of the fields with the most text. The rest show when a row is opened. */
function mainFields(fields: string[], rows: Grid["rows"]): number[] {
  const sample = rows.slice(0, SAMPLED_ROWS)
  const lengthOf = (field: number): number => sample.reduce((sum, { values }) => sum + (values[field]?.length ?? 0), 0)
  const longest = [...fields.keys()]
    .filter((field) => !isExpected(sample, field))
    .sort((a, b) => lengthOf(b) - lengthOf(a))
  // An id or a date beside a text would only take its room.
  return longest
    .filter((field, rank) => rank < SHOWN_FIELDS && 4 * lengthOf(field) >= lengthOf(longest[0]))
    .sort((a, b) => a - b)
}

function isExpected(rows: Grid["rows"], field: number): boolean {
  return rows.every(({ values, expected }) => values[field] === expected)
}

function hasExpected({ rows }: Grid): boolean {
  return rows[0].expected !== undefined || rows.at(-1)!.expected !== undefined
}
