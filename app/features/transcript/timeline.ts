// An append may take back its parent's last tokens and spell their text anew, so tokens do not belong neatly to
// turns, blocks or captures. Text does. A timeline therefore keeps the tokens, and beside them marks in the text.
import type { Role, Token } from "../../../engine/index.ts"
import {
  applyEdits,
  locateQuote,
  type Appended,
  type Dropped,
  type Note,
  type TraceNode,
} from "../../../engine/run/index.ts"
import type { Citation } from "../search/documents-view.tsx"

/** A token, and where it stands. */
export interface Entry {
  token: Token
  /** The append that made it, and that append's node. */
  segment: Appended
  node: string
  /** Where its text starts, and where its segment's does, in the state's text. */
  at: number
  segmentAt: number
  /** Why it is not in the context. */
  dropped?: Dropped["why"]
}

export interface BlockInfo {
  id: string
  label?: string
  silent: boolean
  hidden: boolean
  ms?: number
}

export type Mark = { at: number; node: string } & (
  | { type: "role"; role: Role }
  | { type: "fresh" }
  | { type: "open"; block: BlockInfo }
  | { type: "close" }
  /** A closed hidden block, whose tokens have left the context. Those before `at` are not its own. */
  | { type: "hidden"; block: BlockInfo; inside: Timeline }
  | { type: "note"; note: Note }
  | { type: "searches" }
  | { type: "citation"; citation: Citation }
  | { type: "capture"; name: string }
  | { type: "cut"; tokenCount: number }
  | { type: "dropped"; entry: Entry }
)

export interface Timeline {
  /** The context, role markers and all. */
  entries: Entry[]
  /** In the order of the text. */
  marks: Mark[]
}

/** `fresh` names the first node that has not been shown elsewhere. `searched` has those that a search followed. */
export function timelineOf(chain: TraceNode[], fresh?: string, searched?: ReadonlyMap<string, unknown>): Timeline {
  let entries: Entry[] = []
  const marks: Mark[] = []
  const open: { block: BlockInfo; at: number; mark: number; before?: Entry[] }[] = []

  for (const { id: node, segment } of chain) {
    const at = endOf(entries)
    if (node === fresh && at > 0 && open.length === 0) marks.push({ type: "fresh", at, node })

    if (segment.kind === "append") {
      if (segment.edits) entries = edited(entries, segment, node)
      entries.length = Math.max(0, entries.length - segment.retract)
      for (const token of segment.tokens) entries.push({ token, segment, node, at: endOf(entries), segmentAt: at })
      for (const mark of marksOf(segment, node, at)) marks.push(mark)
    } else if (segment.kind === "note") {
      marks.push({ type: "note", at, node, note: segment.note })
    } else if (segment.kind === "open") {
      const block = { id: node, label: segment.name ?? segment.label, silent: segment.silent, hidden: segment.hidden }
      open.push({ block, at, mark: marks.length, before: block.hidden ? [...entries] : undefined })
      marks.push({ type: "open", at, node, block })
    } else if (segment.kind === "close" && open.length > 0) {
      const { block, at: from, mark, before } = open.pop()!
      block.ms = segment.ms
      if (!before) marks.push({ type: "close", at, node })
      else {
        const inside = { entries: entries.filter((entry) => isAfter(entry, from)), marks: marks.splice(mark).slice(1) }
        marks.push({ type: "hidden", at: from, node, block, inside })
        entries = before
      }
    }
    if (searched?.has(node)) marks.push({ type: "searches", at: endOf(entries), node })
  }
  return { entries, marks }
}

/** Edits leave the text as it is, and so the marks too. */
function edited(entries: Entry[], segment: Appended, node: string): Entry[] {
  let end = 0
  return applyEdits(entries, segment.edits!, (token) => ({ token, segment, node, at: 0, segmentAt: 0 })).map(
    (entry) => {
      const at = end
      end += entry.token.text.length
      return { ...entry, at }
    },
  )
}

function marksOf(segment: Appended, node: string, segmentAt: number): Mark[] {
  const starts: Mark[] = []
  const ends: Mark[] = []
  // Spans come in the order in which they closed, so backwards the outer ones are first.
  for (const { name, kind, from, to, finish, tokenCount } of segment.spans.toReversed()) {
    if (name !== undefined) starts.push({ type: "capture", at: segmentAt + from, node, name })
    const citation = kind === "quote" && locateQuote(segment.text.slice(from, to), name, segment.grammar)
    if (citation) starts.push({ type: "citation", at: segmentAt + from, node, citation })
    if (finish === "length") ends.push({ type: "cut", at: segmentAt + to, node, tokenCount })
  }
  for (const { token, why, at } of segment.dropped) {
    const entry = { token, segment, node, at: segmentAt + at, segmentAt, dropped: why }
    ends.push({ type: "dropped", at: entry.at, node, entry })
  }
  const role: Mark[] = segment.role ? [{ type: "role", at: segmentAt, node, role: segment.role }] : []
  return [...role, ...ends, ...starts].sort((a, b) => a.at - b.at)
}

function endOf(entries: Entry[]): number {
  const last = entries.at(-1)
  return last ? last.at + last.token.text.length : 0
}

function isAfter({ at, token }: Entry, offset: number): boolean {
  return at >= offset || at + token.text.length > offset
}
