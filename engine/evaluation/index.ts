// What an evaluation's grid comes to, for whatever shows one.
export { isComplete, progressOf, type Column, type Grid, type GridPlace, type Outcome } from "../run/grid.ts"
export { comparisonsOf, isWrong, mainComparisons, reaches, scaleOf, summaryOf, titlesOf } from "./report.ts"
export type { ColumnSummary, Scale } from "./report.ts"
export { changesOf, confusionOf, hasLabels, isDisputed } from "./rows.ts"
export { describeChanges, describeProgress, describeReuse, describeSubject, formatDuration } from "./wording.ts"
