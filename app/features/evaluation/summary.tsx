// What a grid comes to: a score for each column, the verdicts, and what stands out.
import { useMemo, type CSSProperties, type ReactNode } from "react"
import {
  comparisonsOf,
  describeProgress,
  describeSubject,
  formatDuration,
  mainComparisons,
  progressOf,
  reaches,
  summaryOf,
} from "../../../engine/evaluation/index.ts"
import type { ColumnSummary, Grid, Scale } from "../../../engine/evaluation/index.ts"
import { formatCount } from "../../ui/format.ts"

/** A grid with what every part of its view needs. */
export interface GridProps {
  grid: Grid
  titles: string[]
  scale: Scale
}

/** Verdicts wait for the end, since a test that is read while the rows come in finds differences by chance. */
export function Summary({ isRunning, ...props }: GridProps & { isRunning?: boolean }): ReactNode {
  const { grid, titles, scale } = props
  const summaries = useMemo(() => grid.columns.map((column) => summaryOf(grid, column)), [grid])
  const names = [...new Set(summaries.flatMap(({ scores = {} }) => Object.keys(scores)))]
  const { min } = grid

  return (
    <>
      <div className="evaluation-summary" tabIndex={0} role="group" aria-label="Scores">
        <table className="output-table">
          <thead>
            <tr>
              <td />
              <th data-number>Score</th>
              <th colSpan={2}>95% interval{min !== undefined && `, minimum ${scale.formatScore(min)}`}</th>
              {[...names, "Errors", "Tokens", "Time/row"].map((name, index) => (
                <th key={index} data-number>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {summaries.map((summary, index) => {
              const { count, mean, scores, errors, tokens, ms } = summary
              const isShort = count > 0 && !isRunning && !reaches(mean, min)
              return (
                <tr key={index} data-tone={isShort ? "danger" : undefined}>
                  <th scope="row">{titles[index]}</th>
                  <td data-number className="evaluation-score">
                    {count > 0 ? scale.formatScore(mean) : "–"}
                    {isShort && <span role="img" aria-label="below the minimum" />}
                  </td>
                  <td className="evaluation-bar-cell">
                    <IntervalBar summary={summary} scale={scale} min={min} />
                  </td>
                  <td data-number>{count > 0 && scale.formatInterval(summary)}</td>
                  {names.map((name) => (
                    <td key={name} data-number>
                      {typeof scores?.[name] === "number" && scale.formatScore(scores[name])}
                    </td>
                  ))}
                  <td data-number data-failed={errors > 0 || undefined}>
                    {formatCount(errors)}
                  </td>
                  <td data-number>{formatCount(tokens)}</td>
                  <td data-number>{formatDuration(ms / (count || 1))}</td>
                </tr>
              )
            })}
          </tbody>
        </table>
      </div>
      {!isRunning && <Findings {...props} summaries={summaries} />}
    </>
  )
}

/** The figures stand beside it, so it is decoration. */
function IntervalBar({ summary, scale, min }: { summary: ColumnSummary; scale: Scale; min?: number }): ReactNode {
  const at = (score: number): string =>
    `${100 * Math.max(0, Math.min(1, (score - scale.bottom) / (scale.top - scale.bottom)))}%`
  const { count, low, mean, high } = summary
  return (
    <span
      className="evaluation-bar"
      style={{ "--low": at(low), "--mean": at(mean), "--high": at(high) } as CSSProperties}
    >
      {count > 0 && <span data-part="interval" />}
      {min !== undefined && <span data-part="min" style={{ left: at(min) }} />}
      {count > 0 && <span data-part="mean" />}
    </span>
  )
}

function Findings({ grid, titles, summaries }: GridProps & { summaries: ColumnSummary[] }): ReactNode {
  const comparisons = useMemo(() => comparisonsOf(grid).filter(({ count }) => count > 0), [grid])
  const main = mainComparisons(comparisons, summaries)
  const others = comparisons.filter((each) => !main.includes(each))
  const list = (all: typeof comparisons): ReactNode => (
    <ul className="evaluation-verdicts" aria-label="Verdicts">
      {all.map(({ verdict, significant }, index) => (
        <li key={index} data-significant={significant || undefined}>
          {verdict}
        </li>
      ))}
    </ul>
  )
  return (
    <>
      {main.length > 0 && list(main)}
      {others.length > 0 && (
        <details>
          <summary>{formatCount(others.length, "more pair")}</summary>
          {list(others)}
        </details>
      )}
      <Notes
        label="What stands out"
        titles={titles}
        notes={summaries.map(({ observations }) => observations.join(" "))}
      />
    </>
  )
}

/** A note for each column that has one. */
export function Notes({ label, titles, notes }: { label: string; titles: string[]; notes: ReactNode[] }): ReactNode {
  return (
    notes.some(Boolean) && (
      <ul className="evaluation-notes" aria-label={label}>
        {notes.map(
          (note, index) =>
            note && (
              <li key={index}>
                {titles.length > 1 && <code>{titles[index]}</code>} <span>{note}</span>
              </li>
            ),
        )}
      </ul>
    )
  )
}

/** What was evaluated, on one line. `children` follow it. */
export function Heading({ grid, children }: { grid: Grid; children?: ReactNode }): ReactNode {
  const { done, total } = progressOf(grid)
  return (
    <div className="evaluation-heading">
      <span>
        <strong>Evaluation</strong> of {describeSubject(grid)}
      </span>
      {done < total && (
        <label className="evaluation-progress">
          <progress value={done} max={total} /> {describeProgress(grid)}
        </label>
      )}
      {children}
    </div>
  )
}
