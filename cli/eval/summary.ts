// A grid in words, for a terminal.
import {
  changesOf,
  comparisonsOf,
  describeChanges,
  describeReuse,
  isWrong,
  mainComparisons,
} from "../../engine/evaluation/index.ts"
import {
  confusionOf,
  formatDuration,
  scaleOf,
  describeSubject,
  summaryOf,
  titlesOf,
} from "../../engine/evaluation/index.ts"
import type { Column, ColumnSummary, Grid, Scale } from "../../engine/evaluation/index.ts"
import { clip } from "../../engine/text.ts"
import type { Printer } from "../run/printer.ts"
import { tableText } from "../run/table.ts"
import type { Screen } from "../terminal.ts"

const BAR_WIDTH = 20
const LISTED_ROWS = 8
const VALUE_LENGTH = 60

export function printSummary(grid: Grid, printer: Printer, screen: Screen): void {
  const [titles, scale] = [titlesOf(grid), scaleOf(grid)]
  const summaries = grid.columns.map((column) => summaryOf(grid, column))
  const paragraph = (style: "plain" | "bold" | "faint", lines: string[]): void => {
    if (lines.length === 0) return
    printer.breakLines(2)
    printer.line(style, lines.join("\n"))
  }
  const table = (columns: string[], rows: string[][]): string =>
    tableText({ columns, rows, count: rows.length }, screen)

  const names = [...new Set(summaries.flatMap(({ scores = {} }) => Object.keys(scores)))]
  const lines = summaries.map((summary, index) => [
    titles[index],
    scale.formatScore(summary.mean),
    `${barOf(summary, scale)} ${scale.formatInterval(summary)}`,
    ...names.map((name) => (summary.scores?.[name] === undefined ? "" : scale.formatScore(summary.scores[name]))),
    ...[summary.errors, summary.tokens].map(String),
    formatDuration(summary.ms / summary.count),
  ])
  paragraph("bold", [`Evaluation of ${describeSubject(grid)}`])
  paragraph("plain", [table(["", "Score", "95% interval", ...names, "Errors", "Tokens", "Time/row"], lines)])
  paragraph(
    "bold",
    mainComparisons(comparisonsOf(grid), summaries).map(({ verdict }) => verdict),
  )
  paragraph(
    "plain",
    grid.columns.flatMap((column, index) => {
      const { observations } = summaries[index]
      const notes = [
        changesLine(column, scale),
        ...(observations.length > 0 ? observations : [commonestMistake(grid, column)]),
      ]
      return notes.flatMap((note) => (note ? `${titles[index]}: ${note}` : []))
    }),
  )

  const wrong = [...grid.rows.keys()].filter((row) =>
    grid.columns.some(({ outcomes }) => isWrong(outcomes[row], scale)),
  )
  const listed = wrong.slice(0, LISTED_ROWS).map((row) => {
    const { values, expected = "" } = grid.rows[row]
    const answers = grid.columns.map(({ outcomes: { [row]: outcome } }) => {
      return `${isWrong(outcome, scale) ? "✗" : "✓"} ${outcome?.error ?? outcome?.output}`
    })
    return [String(row + 1), values[0] ?? "", expected, ...answers].map(shorten)
  })
  if (wrong.length > 0) paragraph("plain", [table(["Row", grid.fields[0] ?? "", "Expected", ...titles], listed)])
  paragraph("faint", [
    ...(wrong.length > listed.length ? [`These are the first of ${wrong.length} rows with a wrong answer.`] : []),
    ...(grid.reused ? [`${describeReuse(grid)} --fresh asks the model again.`] : []),
  ])
}

function barOf({ mean, low, high }: ColumnSummary, { bottom, top }: Scale): string {
  const placeOf = (score: number): number => Math.round(((score - bottom) / (top - bottom || 1)) * (BAR_WIDTH - 1))
  const marks = Array.from({ length: BAR_WIDTH }, (_, at) =>
    at === placeOf(mean) ? "●" : at >= placeOf(low) && at <= placeOf(high) ? "━" : "·",
  )
  return marks.join("")
}

function changesLine(column: Column, scale: Scale): string | undefined {
  const parts = changesOf(column).map(({ way, rows }) => {
    const numbers = rows.slice(0, LISTED_ROWS).map((row) => row + 1)
    return `${describeChanges(rows.length, way, scale)} (${numbers.join(", ")}${rows.length > LISTED_ROWS ? ", …" : ""})`
  })
  return parts.length > 0 ? `Since the last run, ${parts.join(" and ")}.` : undefined
}

/** The fullest cell of the confusion matrix, off its diagonal. */
function commonestMistake(grid: Grid, column: Column): string | undefined {
  const { labels = [], answers = [], rows = [] } = confusionOf(grid, column) ?? {}
  const [worst] = rows
    .flatMap((cells, at) => cells.map(({ length }, to) => ({ length, label: labels[at], answer: answers[to] })))
    .filter(({ length, label, answer }) => length > 1 && answer !== null && answer !== label)
    .sort((a, b) => b.length - a.length)
  const [label, answer] = [worst?.label, worst?.answer].map((text) => JSON.stringify(shorten(text ?? "")))
  return worst && `The commonest mistake is ${answer} for ${label}, in ${worst.length} rows.`
}

function shorten(text: string): string {
  return text.length > VALUE_LENGTH ? clip(text, VALUE_LENGTH - 1) : text
}
