import "../../ui/data-table.css"
import "./evaluation.css"
import { useDeferredValue, useMemo, useState, type ReactNode } from "react"
import {
  changesOf,
  describeChanges,
  describeReuse,
  formatDuration,
  hasLabels,
  scaleOf,
  titlesOf,
} from "../../../engine/evaluation/index.ts"
import type { Grid, GridPlace } from "../../../engine/evaluation/index.ts"
import { Button, IconButton } from "../../ui/button.tsx"
import { formatCount } from "../../ui/format.ts"
import { ConfusionMatrix } from "./confusion.tsx"
import { filtersOf, searchRows, type RowChoice } from "./filters.ts"
import { Answer, RowTable } from "./row-table.tsx"
import { Heading, Notes, Summary, type GridProps } from "./summary.tsx"

interface ReportProps {
  grid: Grid
  isRunning: boolean
  /** Stand at the end of the heading. */
  actions: ReactNode
  /** Draws the tokens of a row that is opened. */
  renderTrace: (place: GridPlace) => ReactNode
}

/** An evaluation: what it comes to, and then its rows, to filter and to open. */
export function Report({ grid, isRunning, actions, renderTrace }: ReportProps): ReactNode {
  const props = useMemo(() => ({ grid, titles: titlesOf(grid), scale: scaleOf(grid) }), [grid])
  const filters = useMemo(() => filtersOf(grid, props.scale), [grid, props])
  const [choice, setChoice] = useState<RowChoice>()
  const [query, setQuery] = useState("")
  const [selected, setSelected] = useState<GridPlace>()
  // The usual filters follow the grid as it fills.
  const filter = choice ? (filters.find(({ name }) => name === choice.name) ?? choice) : filters[0]
  const sought = useDeferredValue(query)
  const rows = useMemo(() => searchRows(grid, filter.rows, sought), [grid, filter, sought])
  const choosing = {
    chosen: filter.name,
    onChoose: (next: RowChoice) => setChoice(next.name === filter.name ? undefined : next),
  }

  return (
    <div className="evaluation" role="group" aria-label="Evaluation">
      <Heading grid={grid}>{actions}</Heading>
      <Summary {...props} isRunning={isRunning} />
      {!isRunning && <Changes {...props} {...choosing} />}
      <div className="evaluation-filters">
        {(filters.includes(filter) ? filters : [...filters, filter]).map((each) => (
          <Button
            key={each.name}
            variant="quiet"
            size="small"
            icon={filters.includes(each) ? undefined : "close"}
            aria-pressed={each === filter}
            disabled={each.rows.length === 0 && each !== filter}
            onClick={() => choosing.onChoose(each)}
          >
            {each.name} <span className="evaluation-count">{formatCount(each.rows.length)}</span>
          </Button>
        ))}
        <input
          className="input"
          type="search"
          aria-label="Search the rows"
          placeholder="Search"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
      </div>
      <RowTable key={`${filter.name} ${sought}`} {...props} rows={rows} selected={selected} onSelect={setSelected} />
      {selected && (
        <RowDetails {...props} place={selected} onClose={() => setSelected(undefined)}>
          {renderTrace(selected)}
        </RowDetails>
      )}
      <Matrices {...props} {...choosing} />
      {!isRunning && Boolean(grid.reused) && (
        <p className="output-time">
          {describeReuse(grid)} <code>reuse: false</code> asks the model again.
        </p>
      )}
    </div>
  )
}

interface ChoosingProps extends GridProps {
  chosen: string
  onChoose: (choice: RowChoice) => void
}

function Changes({ grid, titles, scale, chosen, onChoose }: ChoosingProps): ReactNode {
  const changes = useMemo(() => grid.columns.map(changesOf), [grid])
  const notes = changes.map(
    (ways, column) =>
      ways.length > 0 && (
        <>
          Since the last run{" "}
          {ways.map(({ way, rows }) => {
            const name = `${titles[column]}: ${way}`
            return (
              <button
                key={way}
                type="button"
                className="badge"
                data-tone={way === "better" ? "success" : "danger"}
                aria-pressed={chosen === name}
                onClick={() => onChoose({ name, rows })}
              >
                {describeChanges(rows.length, way, scale)}
              </button>
            )
          })}
        </>
      ),
  )
  if (notes.some(Boolean)) return <Notes label="Since the last run" titles={titles} notes={notes} />
  return grid.columns.some(({ before }) => before) && <p className="muted">No score has changed since the last run.</p>
}

/** More columns than this would bury what follows, so their matrices start folded. */
const MATRICES_AT_ONCE = 4

function Matrices({ grid, titles, chosen, onChoose }: ChoosingProps): ReactNode {
  const [isOpen, setOpen] = useState(titles.length <= MATRICES_AT_ONCE)
  const { rows } = grid
  if (!useMemo(() => hasLabels({ rows }), [rows])) return null
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Confusion {titles.length > 1 ? "matrices" : "matrix"}</summary>
      {isOpen && (
        <div className="evaluation-matrices">
          {grid.columns.map((column, index) => (
            <ConfusionMatrix key={index} {...{ grid, column, chosen, onChoose }} title={titles[index]} />
          ))}
        </div>
      )}
    </details>
  )
}

interface DetailsProps extends GridProps {
  place: GridPlace
  onClose: () => void
  children: ReactNode
}

function RowDetails({ grid, titles, scale, place: { row, column }, onClose, children }: DetailsProps): ReactNode {
  const { values, expected } = grid.rows[row]
  const outcome = grid.columns[column].outcomes[row]
  const facts: [name: string, value: ReactNode][] = [
    ...grid.fields.flatMap((field, at): [string, string][] => (values[at] === expected ? [] : [[field, values[at]]])),
    ["Expected", expected],
    ["Answer", outcome ? <Answer key="answer" outcome={outcome} scale={scale} /> : "It has not run."],
    [
      "Scores",
      Object.entries(outcome?.scores ?? {})
        .map(([name, score]) => `${name} ${scale.formatScore(score)}`)
        .join(", "),
    ],
  ]
  return (
    <div className="evaluation-row" role="group" aria-label={`Row ${row + 1}`}>
      <div className="evaluation-heading">
        <span>
          <strong>Row {formatCount(row + 1)}</strong> of <code>{titles[column]}</code>
          {outcome && ` · ${formatCount(outcome.tokens, "token")} · ${formatDuration(outcome.ms)}`}
        </span>
        <IconButton size="small" icon="close" label="Close this row" onClick={onClose} />
      </div>
      <dl>
        {facts.map(
          ([name, value], index) =>
            value && (
              <div key={index}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {outcome && children}
    </div>
  )
}
