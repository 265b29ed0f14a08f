// What the owner of a family of states needs, and a program does not.
import { extend, idOfLink, rootLink } from "./link.ts"
import { linkOf, State, type Host } from "./state.ts"
import type { Note, TraceNode } from "./trace.ts"

/** The state that programs start from. `host` is kept, not copied: change its fields to change them for all states. */
export function emptyState(host: Host): State {
  return new State(rootLink(host))
}

/** The id of the state's node in the trace. The empty state has none. */
export function idOf(state: State): string | null {
  return idOfLink(linkOf(state))
}

/** The nodes that make up a state, oldest first. */
export function nodesOf(state: State): TraceNode[] {
  const nodes: TraceNode[] = []
  for (let link = linkOf(state); link.parent && link.node; link = link.parent) nodes.push(link.node)
  return nodes.reverse()
}

/** A new state whose transcript shows `note`. The model never sees it. */
export function addNote(state: State, note: Note): State {
  return new State(extend(linkOf(state), { kind: "note", note }))
}
