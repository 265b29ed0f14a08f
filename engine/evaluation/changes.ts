// An evaluation against its last run.
import * as v from "valibot"
import type { Column, Grid } from "../run/grid.ts"
import { counts, number, text } from "../schema.ts"

/** All that it takes to compare a later run with this one. */
export interface GridScores extends v.InferOutput<typeof gridScores> {}
export const gridScores = v.object({
  keys: counts,
  columns: v.array(v.object({ model: text, variant: text, scores: v.array(v.nullable(number)) })),
})

export function scoresOf({ rows, columns }: Grid): GridScores {
  return {
    keys: rows.map(({ key }) => key),
    columns: columns.map(({ model, variant, outcomes }) => {
      return { model, variant, scores: outcomes.map((outcome) => outcome?.score ?? null) }
    }),
  }
}

/**
 * The columns with the scores that their rows had `before`. Rows are matched by content. A column is matched by its
 * model and variant, or, where a whole evaluation has moved to another model, by its variant.
 */
export function withScoresBefore({ rows, columns }: Grid, before: GridScores): Column[] {
  const places = new Map(before.keys.map((key, index) => [key, index]))
  const hasOneModel = [columns, before.columns].every((all) => all.every(({ model }) => model === all[0].model))
  return columns.map((column) => {
    const earlier = before.columns.find(
      ({ model, variant }) => variant === column.variant && (hasOneModel || model === column.model),
    )
    const scores = rows.map(({ key }) => earlier?.scores[places.get(key) ?? -1] ?? null)
    return scores.some((score) => score !== null) ? { ...column, before: scores } : column
  })
}
