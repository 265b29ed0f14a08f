// What an evaluation's grid comes to, for whatever shows one.
export { isComplete, progressOf, type Column, type Grid, type GridPlace, type Outcome } from "../run/grid.ts"
export { comparisonsOf, reaches, scaleOf, summaryOf, titlesOf, type ColumnSummary, type Scale } from "./report.ts"
export { changesOf, confusionOf, isDisputed, type Confusion, type RowChanges } from "./rows.ts"
