// Sentences about a grid that the page and the terminal share.
import { progressOf, type Grid } from "../run/grid.ts"
import { formatCount } from "../text.ts"
import { shortName, type Scale } from "./report.ts"
import type { RowChange } from "./rows.ts"

/** Such as "40 rows on small and big". */
export function describeSubject({ rows, columns }: Grid): string {
  const models = [...new Set(columns.map(({ model }) => model))].map(shortName)
  return `${formatCount(rows.length, "row")} on ${new Intl.ListFormat("en").format(models)}`
}

/** Such as "120 of 400, about 2 min left". */
export function describeProgress(grid: Grid): string {
  const { done, total } = progressOf(grid)
  const left = grid.msLeft === undefined ? "" : `, about ${formatDuration(Math.max(1000, grid.msLeft), 0)} left`
  return `${formatCount(done)} of ${formatCount(total)}${left}`
}

export function describeChanges(count: number, way: RowChange["way"], { isGraded }: Scale): string {
  const words = isGraded ? { better: "rose", worse: "fell" } : { better: "became right", worse: "became wrong" }
  return `${formatCount(count, "row")} ${words[way]}`
}

export function describeReuse({ reused = 0 }: Grid): string {
  return `${formatCount(reused, "answer")} ${reused === 1 ? "was" : "were"} reused.`
}

/** `digits` are those after the point, below ten seconds. */
export function formatDuration(ms: number, digits = 1): string {
  if (ms < 1000) return `${Math.round(ms)} ms`
  const seconds = ms / 1000
  if (seconds < 100) return `${seconds.toFixed(seconds < 10 ? digits : 0)} s`
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`
}
