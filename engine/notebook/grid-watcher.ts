// A cell's evaluations: the host shows and records each grid, and the rows leave no trace.
import { EspalierError } from "../errors.ts"
import type { GridWatcher } from "../evaluation/evaluate.ts"
import { reportOf } from "../evaluation/report.ts"
import { forwarding } from "../program/runner.ts"
import { CELL_CALLS } from "./calls.ts"
import type { Turn } from "./turn.ts"

export function gridWatcher(turn: Turn): GridWatcher {
  const host = forwarding(CELL_CALLS, (call) => turn.call(call))
  return {
    ownModel: turn.job.modelName,
    async watch(grid, reuse, fill) {
      const { index, seed, recorded, only } = await host.beginEvaluation({ grid, reuse })
      if (!recorded) {
        await turn.evaluating({ index, seed, isTraced: only !== undefined }, () =>
          fill({
            only,
            onState: only && ((state) => turn.reporter.show(state)),
            onOutcome: (place, outcome) => host.finishRow({ evaluation: index, ...place, outcome }),
          }),
        )
      }
      if (only) throw new EspalierError("aborted", "Only one row was to run.")
      const report = reportOf(recorded ?? grid)
      turn.reporter.markShown(report)
      return report
    },
  }
}
