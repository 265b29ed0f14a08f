// Nothing that the sandbox says reaches the page but through `readMessage`.
import * as v from "valibot"
import { EspalierError } from "../../../engine/errors.ts"
import {
  cellOutput,
  conform,
  count,
  grammar,
  id,
  loose,
  maybe,
  place,
  role,
  segment,
  text,
  token,
  type Shape,
} from "../workspace/shapes.ts"
import { MAX_MESSAGE_LENGTH, type FromSandbox } from "./protocol.ts"

export function readMessage(data: unknown): FromSandbox {
  if (typeof data !== "string") throw new EspalierError("invalid-argument", "a message is not text")
  if (data.length > MAX_MESSAGE_LENGTH) throw new EspalierError("limit", "a message is too long")
  return conform(message, JSON.parse(data))
}

const context = v.object({
  turns: v.array(v.object({ role: v.nullable(role), content: text })),
  ids: v.array(count),
  omitted: maybe(count),
  loose,
})

const call = v.variant("method", [
  // The seed and any replayed tokens are the page's to set.
  v.object({ method: v.literal("append"), request: v.object({ context, role: maybe(role), grammar }) }),
  v.object({ method: v.literal("score"), request: v.object({ context, options: v.array(text), suffix: text }) }),
  v.object({ method: v.literal("contextLength") }),
  v.object({ method: v.literal("ask"), label: text }),
  // Search checks its own arguments, and tells the cell what is wrong with them.
  v.object({ method: v.literal("search"), query: maybe(v.unknown()), options: maybe(v.unknown()) }),
])

const event = v.variant("type", [
  v.object({ type: v.literal("begin"), ...place, role: maybe(role) }),
  v.object({ type: v.literal("tokens"), id, retract: count, tokens: v.array(token) }),
  v.object({ type: v.literal("node"), ...place, segment }),
  v.object({ type: v.literal("inherited"), ...place, segment }),
  v.object({ type: v.literal("output"), output: cellOutput }),
])

const message: Shape<FromSandbox> = v.variant("type", [
  v.object({ type: v.literal("event"), event, streamed: maybe(count) }),
  v.object({ type: v.literal("inherited"), id }),
  v.object({ type: v.literal("call"), callId: count, call }),
  v.object({ type: v.literal("cancel"), callId: count }),
  v.object({ type: v.literal("ended"), failed: v.boolean(), saved: text }),
  v.object({ type: v.literal("broken") }),
])
