// An evaluation as data: rows against columns, each column one variant on one model. All else is derived from it.
import * as v from "valibot"
import { count, flag, json, number, text } from "../schema.ts"

export const MAX_COLUMNS = 50
/** Rows times columns. */
export const MAX_OUTCOMES = 400_000

/** What one variant made of one row. */
export interface Outcome extends v.InferOutput<typeof outcome> {}
export const outcome = v.object({
  /** 1 for true, 0 for false or an error. Of several scores, their mean. */
  score: number,
  /** Where there are several: those that `score` named, or one for each variable that is expected. */
  scores: v.optional(v.record(text, number)),
  /** The answer: the variables that are expected, or the only one, or else the last text that the model wrote. */
  output: text,
  variables: v.optional(v.record(text, json)),
  error: v.optional(text),
  /** The `EspalierError`'s, where the error is one. */
  code: v.optional(text),
  /** In the row's last state, prompt included. */
  tokens: count,
  ms: number,
  /** The model's first choice at the first place where the grammar overruled it. */
  wanted: v.optional(text),
  /** A span reached its `maxTokens`. */
  truncated: flag,
})

export interface Column extends v.InferOutput<typeof column> {}
const column = v.object({
  model: text,
  variant: text,
  /** It ran on the notebook's model, and not on one from `loadModel`. */
  ownModel: flag,
  /** One for each row; null until that row has run. */
  outcomes: v.array(v.nullable(outcome)),
  /** The score that each row had in the last run that came to an end. */
  before: v.optional(v.array(v.nullable(number))),
})

const gridRow = v.object({
  /** A hash of the row's content, by which another run finds it wherever it stands. */
  key: count,
  /** One for each of the grid's `fields`, as text. Long ones are cut. */
  values: v.array(text),
  expected: v.optional(text),
})

export interface Grid extends v.InferOutput<typeof gridFields> {}
const gridFields = v.object({
  fields: v.array(text),
  rows: v.pipe(v.array(gridRow), v.minLength(1)),
  columns: v.pipe(v.array(column), v.minLength(1), v.maxLength(MAX_COLUMNS)),
  min: v.optional(number),
  /** With a row's key, it gives the seeds of that row's spans. */
  seed: v.optional(count),
  /** How many of the model's answers were reused. */
  reused: v.optional(count),
  /** An estimate, while it runs. */
  msLeft: v.optional(number),
})
export const grid: v.GenericSchema<unknown, Grid> = v.pipe(gridFields, v.check(isRectangular))

/** One row of one column, by their indexes. */
export interface GridPlace extends v.InferOutput<typeof gridPlace> {}
export const gridPlace = v.object({ column: count, row: count })

/** Has a cell run one row of one of its evaluations, with a trace, and end there. */
export interface OneRow {
  /** The cell's code as it ran, and its grids up to the one that has the row. */
  source: string
  grids: Grid[]
  place: GridPlace
  /** What the row came to this time. */
  outcome?: Outcome
}

function isRectangular({ rows, columns }: Grid): boolean {
  return columns.every(({ outcomes }) => outcomes.length === rows.length)
}

export function progressOf({ rows, columns }: Grid): { done: number; total: number } {
  let done = 0
  for (const { outcomes } of columns) for (const each of outcomes) if (each) done++
  return { done, total: rows.length * columns.length }
}

export function isComplete({ columns }: Grid): boolean {
  return columns.every(({ outcomes }) => !outcomes.includes(null))
}

/** Whether each outcome that a grid has so far is in the other too, for the same row and column. */
export function isPartOf({ rows, columns }: Grid, whole: Grid | undefined): boolean {
  return columns.every(({ model, variant, outcomes }, at) => {
    const other = whole?.columns[at]
    const isSameColumn = other?.model === model && other.variant === variant
    return outcomes.every((each, row) => {
      if (!each) return true
      const twin = isSameColumn && whole!.rows[row]?.key === rows[row].key ? other.outcomes[row] : null
      return twin?.output === each.output && twin.score === each.score && twin.tokens === each.tokens
    })
  })
}
