// What the page and the sandbox say to each other. The sandbox sends JSON text, which reaches the page only as checked.
import * as v from "valibot"
import { EspalierError } from "../errors.ts"
import { CELL_CALLS, cellCall } from "../notebook/calls.ts"
import type { KernelJob } from "../notebook/turn.ts"
import { cellEvent, errorOutput } from "../run/record.ts"
import { count, id, parse } from "../schema.ts"
import { checkCall, type Reply } from "./rpc.ts"

export const MAX_MESSAGE_LENGTH = 64_000_000
/** Calls under way at once. The sandbox holds back any more. */
export const MAX_OPEN_CALLS = 64

export type ToSandbox = Reply | { type: "run"; job: KernelJob } | { type: "abort" } | { type: "forget"; runId: string }

export type FromSandbox = v.InferOutput<typeof fromSandbox>
const fromSandbox = v.variant("type", [
  v.object({ type: v.literal("event"), event: cellEvent }),
  v.object({ type: v.literal("call"), callId: count, call: cellCall }),
  v.object({ type: v.literal("cancel"), callId: count }),
  v.object({ type: v.literal("ended"), ending: v.picklist(["done", "failed"]) }),
  v.object({ type: v.literal("late"), runId: id, error: errorOutput }),
  // The code that runs cells has itself failed, and is of no more use.
  v.object({ type: v.literal("broken") }),
])

export function readMessage(data: unknown): FromSandbox {
  if (typeof data !== "string") throw new EspalierError("invalid-argument", "a message is not text")
  if (data.length > MAX_MESSAGE_LENGTH) throw new EspalierError("limit", "a message is too long")
  const message = parse(fromSandbox, JSON.parse(data))
  return message.type === "call" ? { ...message, call: checkCall(CELL_CALLS, message.call) } : message
}
