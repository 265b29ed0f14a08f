// All that a cell can ask of the world outside its kernel.
import * as v from "valibot"
import { MAX_PATH_LENGTH } from "../files/file.ts"
import { RUNNER_CALLS, type CallTable } from "../program/runner.ts"
import { id, text } from "../schema.ts"
import type { SearchResult } from "../search/index.ts"

const fileRequest = v.object({ name: v.pipe(text, v.maxLength(MAX_PATH_LENGTH)) })

export const CELL_CALLS = {
  ...RUNNER_CALLS,
  ask: { request: v.object({ label: text }), result: text },
  fileText: { request: fileRequest, result: text },
  // The one result that is not JSON. A port carries it as it is.
  fileBytes: { request: fileRequest, result: v.instance(Uint8Array) },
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
  /** Present if the call belongs in the run's record: the state that it is about, and the node that an append makes. */
  place: v.optional(v.object({ state: v.nullable(id), node: v.optional(id) })),
})
