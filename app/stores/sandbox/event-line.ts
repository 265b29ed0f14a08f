// A run's events cross the port without what the page has already: streamed tokens, and the nodes of the runs above.
import { EspalierError } from "../../../engine/errors.ts"
import type { RunEvent } from "../../../engine/notebook/cell-run.ts"
import { StreamedTokens } from "../../../engine/notebook/streamed-tokens.ts"
import type { TraceNode } from "../../../engine/program/trace.ts"
import type { FromSandbox } from "./protocol.ts"

export type EventMessage = FromSandbox & { type: "event" | "inherited" }

/** The sandbox's end. */
export function eventWriter(pageHas: (id: string) => boolean): (event: RunEvent) => EventMessage {
  const follow = streamFollower()
  return (event) => {
    if (event.type === "inherited" && pageHas(event.id)) return { type: "inherited", id: event.id }
    const stream = follow(event)
    if (!stream || event.type !== "node" || event.segment.kind !== "append") return { type: "event", event }
    const { segment, streamed } = stream.abridge(event.segment)
    return { type: "event", event: { ...event, segment }, streamed }
  }
}

/** The page's end. */
export function eventReader(above: TraceNode[]): (message: EventMessage) => RunEvent {
  const follow = streamFollower()
  const nodes = new Map(above.map((node) => [node.id, node]))
  return (message) => {
    if (message.type === "inherited") {
      const node = nodes.get(message.id)
      if (!node) throw new EspalierError("invalid-argument", "a state is missing")
      return { type: "inherited", ...node }
    }
    const { event, streamed = 0 } = message
    const stream = follow(event)
    if (!stream || event.type !== "node" || event.segment.kind !== "append") return event
    return { ...event, segment: stream.complete({ segment: event.segment, streamed }) }
  }
}

/** Given each event in turn, it returns what an append had streamed when its node comes. */
function streamFollower(): (event: RunEvent) => StreamedTokens | undefined {
  const streams = new Map<string, StreamedTokens>()
  return (event) => {
    if (event.type === "begin") streams.set(event.id, new StreamedTokens())
    if (event.type === "tokens") streams.get(event.id)?.apply(event)
    if (event.type !== "node") return undefined
    const stream = streams.get(event.id)
    streams.delete(event.id)
    return stream
  }
}
