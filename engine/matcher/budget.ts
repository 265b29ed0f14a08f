// A bound on the work of one mask or one question about a regex, so that no grammar hangs the worker. It counts work
// and not time, so a grammar is refused on every machine or on none.
import { EspalierError } from "../errors.ts"

/** In units of roughly a tenth of a microsecond. */
const BUDGET = 8_000_000

let left = Infinity

/** Runs `task` on a fresh budget, or on its caller's if that has one. */
export function withinBudget<Result>(task: () => Result): Result {
  if (left !== Infinity) return task()
  left = BUDGET
  try {
    return task()
  } finally {
    left = Infinity
  }
}

export function spend(units: number): void {
  left -= units
  if (left < 0) {
    throw new EspalierError(
      "limit",
      "This grammar takes too much work to match. Make it less ambiguous, or its counts smaller.",
    )
  }
}
