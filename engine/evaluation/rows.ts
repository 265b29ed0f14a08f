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

export function hasLabels({ rows }: Pick<Grid, "rows">): boolean {
  return areLabels(tally(rows.map((row) => row.expected)))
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

/** The indexes of one column's rows whose score has risen, or fallen. */
export interface RowChange {
  way: "better" | "worse"
  rows: number[]
}

/** Since its last run. No change is without rows. */
export function changesOf({ outcomes, before = [] }: Column): RowChange[] {
  const signOf = (row: number): number => Math.sign((outcomes[row]?.score ?? NaN) - (before[row] ?? NaN))
  const changes: RowChange[] = [
    { way: "better", rows: [...before.keys()].filter((row) => signOf(row) === 1) },
    { way: "worse", rows: [...before.keys()].filter((row) => signOf(row) === -1) },
  ]
  return changes.filter(({ rows }) => rows.length > 0)
}

/** Whether the columns that have run this row gave different answers, or got different scores. */
export function isDisputed({ columns }: Grid, row: number): boolean {
  const [first, ...others] = columns.flatMap(({ outcomes }) => outcomes[row] ?? [])
  return others.some(({ output, score }) => output !== first.output || score !== first.score)
}
