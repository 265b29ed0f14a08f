// All that a cell can ask of the world outside its kernel.
import * as v from "valibot"
import { DOCUMENT_CALLS } from "../documents/cell-index.ts"
import { MAX_PATH_LENGTH } from "../files/file.ts"
import { RUNNER_CALLS, type CallTable } from "../program/runner.ts"
import { grid, gridPlace, outcome } from "../run/grid.ts"
import { count, id, text } from "../schema.ts"
import type { SearchResult } from "../search/index.ts"

export interface EvaluationStart extends v.InferOutput<typeof evaluationStart> {}
const evaluationStart = v.object({ grid, reuse: v.boolean() })

export interface EvaluationPlan extends v.InferOutput<typeof evaluationPlan> {}
const evaluationPlan = v.object({
  /** Its place among the run's evaluations. */
  index: count,
  seed: count,
  /** No row is to run, since the host has them all. */
  recorded: v.optional(grid),
  only: v.optional(gridPlace),
})

export interface RowReport extends v.InferOutput<typeof rowReport> {}
const rowReport = v.object({ evaluation: count, ...gridPlace.entries, outcome })

export const CELL_CALLS = {
  ...RUNNER_CALLS,
  ...DOCUMENT_CALLS,
  loadModel: { request: v.object({ name: text }), result: v.void() },
  beginEvaluation: { request: evaluationStart, result: evaluationPlan },
  finishRow: { request: rowReport, result: v.void() },
  ask: { request: v.object({ label: text }), result: text },
  // The one result that is not JSON. A Blob would save a copy, but in WebKit the sandbox cannot read one.
  file: {
    request: v.object({ name: v.pipe(text, v.maxLength(MAX_PATH_LENGTH)), asUtf8: v.boolean() }),
    result: v.instance(Uint8Array),
  },
  // Search checks its own arguments, and tells the cell what is wrong with them.
  search: {
    request: v.object({ query: v.optional(v.unknown()), options: v.optional(v.unknown()) }),
    result: v.custom<SearchResult[]>(Array.isArray),
  },
} satisfies CallTable

export interface CellCall extends v.InferOutput<typeof cellCall> {}
export const cellCall = v.object({
  method: v.picklist(Object.keys(CELL_CALLS) as (keyof typeof CELL_CALLS)[]),
  request: v.optional(v.unknown()),
  /** The model to ask, where it is not the notebook's own. */
  model: v.optional(text),
  /** The index of the evaluation whose rows are running. */
  evaluation: v.optional(count),
  /** Present if the call belongs in the run's record: the state that it is about, and the node that an append makes. */
  place: v.optional(v.object({ state: v.nullable(id), node: v.optional(id) })),
})
