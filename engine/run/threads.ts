// The states of a run form a tree. This cuts it into threads, so that each node is shown in one transcript.
import { emptyAppend, type TraceNode } from "../program/trace.ts"
import type { Appending, CellRun, OutputOf } from "./record.ts"

export interface Thread {
  /** Stays the same while the thread grows. */
  key: string
  /** Its last node. Absent for the empty state. */
  tip?: TraceNode
  /** The first node that no earlier cell or thread shows. Absent where the whole state is to be shown again. */
  fresh?: string
  /** Where it stood in an array or object. */
  label?: string
  /** The cell logged it or gave it as its value. */
  named: boolean
  /** Tokens are still arriving. */
  live: boolean
  /** How many of the run's nodes were made before it began. */
  after: number
  /** The searches that were made as it grew, by the node that they followed. */
  searches?: ReadonlyMap<string, OutputOf<"search" | "retrieval">[]>
}

/** The states that the cell named come first, and take the nodes that they share with others. */
export function threadsOf(run: CellRun): Thread[] {
  const nodes = nodesOf(run)
  const own = [...run.nodes, ...run.appending.map(({ id }) => nodes.get(id)!)]
  const scratch = scratchOf(run)
  const unshown = new Map(own.flatMap(({ id }, index) => (scratch.has(id) ? [] : [[id, index] as const])))
  const threads: Thread[] = []

  for (const output of run.outputs) {
    if (output.type !== "state") continue
    const tip = nodes.get(output.node ?? "")
    const thread: Thread = {
      key: `output ${threads.length}`,
      tip,
      label: output.label,
      named: true,
      live: false,
      after: output.after,
    }
    let hasContent = false
    for (let node = tip; node && unshown.has(node.id); node = nodes.get(node.parent ?? "")) {
      hasContent ||= showsContent(node)
      if (hasContent) Object.assign(thread, { key: node.id, fresh: node.id, after: unshown.get(node.id) })
      unshown.delete(node.id)
    }
    thread.after = Math.max(thread.after, threads.at(-1)?.after ?? 0)
    threads.push(thread)
  }

  const byTip = new Map<string | null, Thread>()
  const withContent = new Set<Thread>()
  for (const after of unshown.values()) {
    const node = own[after]
    const thread = byTip.get(node.parent) ?? { key: node.id, fresh: node.id, named: false, live: false, after }
    byTip.delete(node.parent)
    byTip.set(node.id, Object.assign(thread, { tip: node, live: after >= run.nodes.length }))
    if (showsContent(node) && (thread.live || !isBlank(node))) withContent.add(thread)
  }
  return withSearches(run, [...threads, ...withContent])
}

/** A search within a silent block is left out, since there it would be folded away. */
function withSearches(run: CellRun, threads: Thread[]): Thread[] {
  const byNode = new Map<string | undefined, OutputOf<"search" | "retrieval">[]>()
  for (const output of run.outputs) {
    const id = run.nodes[output.after - 1]?.id
    if (output.type === "search" || output.type === "retrieval") byNode.set(id, [...(byNode.get(id) ?? []), output])
  }
  if (byNode.size === 0) return threads

  return threads.map((thread) => {
    const searches = new Map<string, OutputOf<"search" | "retrieval">[]>()
    const silent: boolean[] = []
    let isOwn = false
    for (const { id, segment } of chainOf(run, thread.tip)) {
      isOwn ||= id === thread.fresh
      if (segment.kind === "open") silent.push(segment.silent)
      if (segment.kind === "close") silent.pop()
      if (isOwn && byNode.has(id) && !silent.includes(true)) searches.set(id, byNode.get(id)!)
    }
    return { ...thread, searches }
  })
}

/** The nodes that were made within a call of `scratch`. */
export function scratchOf(run: CellRun): ReadonlySet<string | null> {
  const ids = new Set<string | null>()
  for (const { id, parent, segment } of nodesOf(run).values()) {
    if (ids.has(parent) || (segment.kind === "open" && segment.scratch)) ids.add(id)
  }
  return ids
}

/** The nodes that lead up to `tip`, root first. */
export function chainOf(run: CellRun, tip: TraceNode | undefined): TraceNode[] {
  const nodes = nodesOf(run)
  const chain: TraceNode[] = []
  for (let node = tip; node && chain.length < nodes.size; node = nodes.get(node.parent ?? "")) chain.push(node)
  return chain.reverse()
}

const indexes = new WeakMap<CellRun, Map<string, TraceNode>>()

/** Every node of a run by id, parents first, with the appends under way as nodes too. */
export function nodesOf(run: CellRun): ReadonlyMap<string, TraceNode> {
  let nodes = indexes.get(run)
  if (!nodes) {
    nodes = new Map([...run.inherited, ...run.nodes, ...run.appending.map(asNode)].map((node) => [node.id, node]))
    indexes.set(run, nodes)
  }
  return nodes
}

function showsContent({ segment }: TraceNode): boolean {
  return segment.kind === "append" || segment.kind === "note"
}

/** As an append is that was refused before its first token. */
function isBlank({ segment }: TraceNode): boolean {
  return segment.kind === "append" && segment.role === undefined && segment.tokens.length + segment.dropped.length === 0
}

/** Only its role and tokens are known yet. */
function asNode({ id, parent, role, retract, tokens }: Appending): TraceNode {
  return { id, parent, segment: emptyAppend({ role, retract, tokens }) }
}
