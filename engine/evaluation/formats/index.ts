// An evaluation's report as a file. These load apart from what only shows a grid.
import type { Grid } from "../../run/grid.ts"
import { reportOf, type EvaluationReport } from "../report.ts"

export { formatCsv } from "./csv.ts"
export { formatJunit } from "./junit.ts"

/** What `evaluate` returned. The results of several evaluations stand in one list, each with its evaluation's index. */
export function formatJson(grids: Grid[]): string {
  const reports = grids.map(reportOf)
  return `${JSON.stringify(reports.length === 1 ? reports[0] : joined(reports), null, 2)}\n`
}

function joined(reports: EvaluationReport[]): EvaluationReport {
  const results = reports.flatMap((report, evaluation) => report.results.map((each) => ({ evaluation, ...each })))
  const comparisons = reports.flatMap((report, evaluation) => {
    const offset = results.findIndex((each) => each.evaluation === evaluation)
    return report.comparisons.map((each) => ({ ...each, first: offset + each.first, second: offset + each.second }))
  })
  return { passed: reports.every(({ passed }) => passed), results, comparisons }
}
