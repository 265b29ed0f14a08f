// Ways to look at a grid's rows: by label, and against an earlier run.
import type { Column, Grid, Outcome } from "../run/grid.ts"
import { areLabels, tally } from "./observations.ts"

/** Answers that are no label, beyond this many, are counted together. */
const MAX_STRAY_ANSWERS = 4

export interface Confusion {
  /** Each expected label, in order of name. */
  labels: string[]
  /** Those labels, then other answers. Null stands for errors and for the rarest answers. */
  answers: (string | null)[]
  /** The indexes of the rows, by label and then by answer. */
  rows: number[][][]
}

/** Undefined unless what is expected are labels. */
export function confusionOf(grid: Grid, { outcomes }: Column): Confusion | undefined {
  const expected = tally(grid.rows.map((row) => row.expected))
  if (!areLabels(expected)) return undefined
  const labels = expected.map(([label]) => label).sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
  const answerOf = (outcome: Outcome | null): string | undefined => (outcome?.error ? undefined : outcome?.output)
  const strays = tally(outcomes.map(answerOf)).flatMap(([answer]) => (labels.includes(answer) ? [] : answer))
  const answers: (string | null)[] = [...labels, ...strays.slice(0, MAX_STRAY_ANSWERS)]
  if (strays.length > MAX_STRAY_ANSWERS || outcomes.some((outcome) => outcome?.error)) answers.push(null)

  const rows = labels.map(() => answers.map((): number[] => []))
  for (const [row, outcome] of outcomes.entries()) {
    const label = grid.rows[row].expected
    if (outcome && label !== undefined) {
      rows[labels.indexOf(label)].at(answers.indexOf(answerOf(outcome) ?? null))!.push(row)
    }
  }
  return { labels, answers, rows }
}

/** The indexes of one column's rows whose score has risen or fallen. */
export interface RowChanges {
  better: number[]
  worse: number[]
}

/** All that it takes to compare a later run with this one. */
export interface GridScores {
  keys: number[]
  columns: { model: string; variant: string; scores: (number | null)[] }[]
}

export function scoresOf({ rows, columns }: Grid): GridScores {
  return {
    keys: rows.map(({ key }) => key),
    columns: columns.map(({ model, variant, outcomes }) => {
      return { model, variant, scores: outcomes.map((outcome) => outcome?.score ?? null) }
    }),
  }
}

/**
 * For each column, what has changed since `before`, or undefined if it is new. Rows are matched by content. A column is
 * matched by its model and variant, or, where a whole evaluation has moved to another model, by its variant.
 */
export function changesOf(grid: Grid, before: GridScores): (RowChanges | undefined)[] {
  const places = new Map(before.keys.map((key, index) => [key, index]))
  const hasMoved = [grid, before].every(({ columns }) => columns.every(({ model }) => model === columns[0].model))
  return grid.columns.map(({ model, variant, outcomes }) => {
    const earlier = before.columns.find((each) => each.variant === variant && (hasMoved || each.model === model))
    if (!earlier) return undefined
    const changes: RowChanges = { better: [], worse: [] }
    for (const [row, outcome] of outcomes.entries()) {
      const score = earlier.scores[places.get(grid.rows[row].key) ?? -1]
      if (outcome && score != null && score !== outcome.score)
        changes[outcome.score > score ? "better" : "worse"].push(row)
    }
    return changes
  })
}

/** Whether the columns that have run this row gave different answers, or got different scores. */
export function isDisputed({ columns }: Grid, row: number): boolean {
  const [first, ...others] = columns.flatMap(({ outcomes }) => outcomes[row] ?? [])
  return others.some(({ output, score }) => output !== first.output || score !== first.score)
}
