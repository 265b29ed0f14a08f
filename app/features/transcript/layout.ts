// Lays a timeline out as turns, blocks and notes, with the text in chunks that render and update on their own.
import type { Origin, Role, Token } from "../../../engine/index.ts"
import { isOnlyHealed, type Note } from "../../../engine/run/index.ts"
import type { Citation } from "../search/documents-view.tsx"
import { spellingOf } from "./spelling.ts"
import type { BlockInfo, Entry, Mark, Timeline } from "./timeline.ts"

export interface Layout {
  /** The tokens that can be inspected, in reading order. */
  entries: Entry[]
  parts: TranscriptPart[]
}

export type TranscriptPart =
  | TextRow
  | Block
  | { type: "note"; note: Note }
  | { type: "searches"; node: string }
  | { type: "citation"; citation: Citation }

/** Text of one role, with nothing between. */
export interface TextRow {
  type: "row"
  role?: Role
  /** It goes on from the row before. */
  continued: boolean
  chunks: Piece[][]
}

export interface Block extends BlockInfo {
  type: "block"
  /** It holds what was shown elsewhere. */
  earlier?: true
  parts: TranscriptPart[]
  /** The entries inside it, `to` excluded. */
  from: number
  to: number
}

/** A token, the part of one up to a mark, or a label. Only `text` pieces are the state's text. */
export interface Piece {
  kind: "text" | "control" | "dropped" | "capture" | "cut"
  text: string
  /** Absent from a label. */
  token?: Token
  /** Where it differs from its token's: the start of a healed token was given or forced. */
  origin?: Origin
  /** The entries that it shows, both included: several tokens may share a character. A label has the next entry. */
  first: number
  last: number
}

/** A chunk ends at the first line break after this many pieces, where the seam cannot be seen. */
const CHUNK_AT_LINE = 100
/** In text without line breaks it ends between words, and failing that anywhere. */
const CHUNK_AT_WORD = 500
const CHUNK_ANYWHERE = 600

export function layOut(timeline: Timeline): Layout {
  const writer = new Writer()
  writer.write(timeline, 0)
  return writer
}

/** The context as the model reads it: every token in its own spelling. */
export function layOutRaw({ entries }: Timeline): Layout {
  const writer = new Writer()
  for (const entry of entries) {
    const index = writer.entries.push(entry) - 1
    const { token } = entry
    writer.add({ kind: "text", text: spellingOf(token), token, first: index, last: index })
  }
  return writer
}

class Writer implements Layout {
  readonly entries: Entry[] = []
  readonly parts: TranscriptPart[] = []
  readonly #blocks: Block[] = []
  /** They stand under their turn, so as not to break its lines. */
  readonly #citations: Citation[] = []
  #role: Role | undefined
  #roleShown = false
  /** How many of the last entries hold only the start of a character. */
  #unfinished = 0

  /** Leaves out the text before `from`. */
  write({ entries, marks }: Timeline, from: number): void {
    let next = 0
    const markUpTo = (at: number): void => {
      while (next < marks.length && marks[next].at <= at) this.#mark(marks[next++])
    }

    for (const entry of entries) {
      const { token, at } = entry
      if (token.text === "" && token.origin === "given" && !token.bytes) continue // A role marker.
      let cut = Math.max(at, from)
      markUpTo(cut)
      const last = this.entries.push(entry) - 1
      if (token.text === "") {
        if (token.control) this.add({ kind: "control", text: spellingOf(token), token, first: last, last })
        else this.#unfinished++
        continue
      }

      const first = last - this.#unfinished
      this.#unfinished = 0
      const end = at + token.text.length
      const healedTo = isOnlyHealed(token) ? at : at + healedLength(token)
      while (cut < end) {
        markUpTo(cut)
        const healed = cut < healedTo
        const to = Math.min(healed ? healedTo : end, marks[next]?.at ?? end)
        const piece: Piece = { kind: "text", text: token.text.slice(cut - at, to - at), token, first, last }
        this.add(healed && token.origin === "generated" ? { ...piece, origin: fixedOrigin(entry, cut) } : piece)
        cut = to
      }
    }
    markUpTo(Infinity)
    this.#cite()
  }

  add(piece: Piece): void {
    const { chunks } = this.#row()
    const chunk = chunks[chunks.length - 1]
    const lineEnd = chunk.length >= CHUNK_AT_LINE && piece.kind === "text" ? piece.text.lastIndexOf("\n") + 1 : 0
    if (lineEnd > 0) {
      chunk.push({ ...piece, text: piece.text.slice(0, lineEnd) })
      chunks.push(lineEnd < piece.text.length ? [{ ...piece, text: piece.text.slice(lineEnd) }] : [])
    } else if (chunk.length >= (piece.text.startsWith(" ") ? CHUNK_AT_WORD : CHUNK_ANYWHERE)) chunks.push([piece])
    else chunk.push(piece)
  }

  #mark(mark: Mark): void {
    const next = this.entries.length
    if (["role", "fresh", "open", "close", "hidden"].includes(mark.type)) this.#cite()
    switch (mark.type) {
      case "citation":
        return void this.#citations.push(mark.citation)
      case "role":
        this.#role = mark.role
        this.#roleShown = false
        return void this.#row()
      case "fresh": {
        const earlier = { id: "earlier", earlier: true, silent: true, hidden: false } as const
        this.parts.push({ type: "block", ...earlier, parts: this.parts.splice(0), from: 0, to: next })
        this.#roleShown = false
        return
      }
      case "open":
        return this.#open(mark.block)
      case "close":
        return this.#close()
      case "hidden": {
        const role = this.#role
        this.#open(mark.block)
        this.write(mark.inside, mark.at)
        this.#role = role
        return this.#close()
      }
      case "note":
        return void this.#siblings().push({ type: "note", note: mark.note })
      case "searches":
        return void this.#siblings().push({ type: "searches", node: mark.node })
      case "capture":
        return this.add({ kind: "capture", text: mark.name, first: next, last: next })
      case "cut":
        return this.add({ kind: "cut", text: "maxTokens", first: next - 1, last: next - 1 })
      case "dropped": {
        const { token, dropped } = mark.entry
        const text = dropped === "stop" ? "stop" : dropped === "length" ? "cut" : "end"
        this.entries.push(mark.entry)
        return this.add({ kind: "dropped", text, token, first: next, last: next })
      }
    }
  }

  #cite(): void {
    for (const citation of this.#citations.splice(0)) this.#siblings().push({ type: "citation", citation })
  }

  #open(info: BlockInfo): void {
    // A turn that has no text yet begins inside the block.
    const before = this.#siblings().at(-1)
    if (before?.type === "row" && before.chunks[0].length === 0) this.#siblings().pop()
    this.#roleShown = false
    const block: Block = { type: "block", ...info, parts: [], from: this.entries.length, to: Infinity }
    this.#siblings().push(block)
    this.#blocks.push(block)
  }

  #close(): void {
    const block = this.#blocks.pop()
    if (!block) return
    block.to = this.entries.length
    if (block.silent || block.hidden) this.#roleShown = false
  }

  #siblings(): TranscriptPart[] {
    return this.#blocks.at(-1)?.parts ?? this.parts
  }

  #row(): TextRow {
    const parts = this.#siblings()
    const last = parts.at(-1)
    if (last?.type === "row" && this.#roleShown) return last
    const row: TextRow = { type: "row", role: this.#role, continued: this.#roleShown, chunks: [[]] }
    this.#roleShown = true
    parts.push(row)
    return row
  }
}

/** Fixed text is the grammar's inside a span, and the program's own elsewhere. */
function fixedOrigin({ segment, segmentAt }: Entry, at: number): Origin {
  return segment.spans.some(({ from, to }) => from <= at - segmentAt && at - segmentAt < to) ? "forced" : "given"
}

/** How much of a token's text was fixed before the model spelled it, in UTF-16 units. */
export function healedLength({ text, healed, bytes }: Token): number {
  if (!healed || bytes) return 0
  return new TextEncoder().encodeInto(text, new Uint8Array(Math.min(healed, text.length * 3))).read
}
