// What the page and the model worker say to each other. Logits and masks never leave the worker.
import * as v from "valibot"
import { RUNNER_CALLS, type Reply } from "../../../../engine/workspace/index.ts"
import type { LoadPlan } from "../selection.ts"

export interface Loaded extends v.InferOutput<typeof loaded> {}
const loaded = v.object({
  contextLength: v.number(),
  /** How it runs, in a sentence. */
  detail: v.string(),
  warning: v.optional(v.string()),
})

/** A runner's calls, and those that only the page makes. */
export const WORKER_CALLS = {
  ...RUNNER_CALLS,
  load: { request: v.custom<LoadPlan>((plan) => typeof plan === "object"), result: loaded },
  testMachine: { request: v.void(), result: v.array(v.tuple([v.string(), v.string()])) },
}

export type FromWorker =
  | Reply
  /** The worker holds a lock of this name for as long as it lives. */
  | { type: "alive"; lock: string }
  | { type: "progress"; progress: LoadingProgress }
  /** The model overflowed in 16 bits, and has a 32-bit build. */
  | { type: "overflow" }
  /** The model can run no more, and the worker should be replaced. */
  | { type: "broken"; message: string }

/** In bytes. `total` is 0 while it is unknown. */
export interface LoadingProgress {
  phase: "download" | "prepare"
  loaded: number
  total: number
}
