// The events of one pending state, for a caller that iterates over them.
import { idOfLink, type Link, type Listener } from "./link.ts"
import { TextStream, type StreamEvent } from "./text-stream.ts"
import type { TraceNode } from "./trace.ts"

/** `work` starts from `base`. It tells `listener` of what it does from now on; what it did before is caught up with. */
export async function* eventsOf(base: Link, work: (listener: Listener) => Promise<Link>): AsyncGenerator<StreamEvent> {
  const queue: StreamEvent[] = []
  let wake = (): void => {}
  const { hear } = new TextStream((event) => (queue.push(event), wake()), base)
  const heard = new WeakSet<TraceNode>()
  for (let link = base; link.node; link = link.parent!) heard.add(link.node)

  function catchUp(last: Link): void {
    const missed: Link[] = []
    for (let link = last; link.node && !heard.has(link.node); link = link.parent!) missed.push(link)
    for (const link of missed.reverse()) {
      const [node, parent] = [link.node!, link.parent!]
      const { id, segment } = node
      if (segment.kind === "append") {
        hear({ type: "begin", id, parent: idOfLink(parent), role: segment.role }, parent)
        hear({ type: "tokens", id, retract: segment.retract, tokens: segment.tokens }, parent)
      }
      heard.add(node)
      hear({ type: "node", ...node }, link)
    }
  }

  let isOpen = true
  const ending = work((event, link) => {
    if (!isOpen) return
    catchUp(event.type === "node" ? link.parent! : link)
    if (event.type === "node") heard.add(link.node!)
    hear(event, link)
  }).then(catchUp)
  const close = (): void => {
    isOpen = false
    wake()
  }
  ending.then(close, close)

  try {
    while (isOpen || queue.length > 0) {
      if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve))
      yield* queue.splice(0)
    }
    await ending
  } finally {
    close()
  }
}
