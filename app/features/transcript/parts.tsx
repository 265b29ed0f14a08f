import { useState, type ReactNode } from "react"
import type { Note, Thread } from "../../../engine/run/index.ts"
import { clip, clipStart, formatCount, formatMs } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"
import { CitationView, RetrievalView } from "../search/documents-view.tsx"
import { SearchView } from "../search/search-view.tsx"
import { Chunk, isText } from "./chunk.tsx"
import type { Block, TranscriptPart, TextRow, Piece } from "./layout.ts"
import type { View } from "./view.ts"

export interface Display {
  view: View
  /** Indexes of entries. */
  selected?: number
  marked?: number
  /** The entries that get their elements before anyone has seen where they are: those likely to be in sight. */
  eager: { from: number; to: number }
  searches?: Thread["searches"]
  inert?: boolean
}

export function Parts({ parts, display }: { parts: TranscriptPart[]; display: Display }): ReactNode {
  return parts.map((part, index) => {
    if (part.type === "row") return <RowView key={index} row={part} display={display} />
    if (part.type === "note") return <NoteView key={index} note={part.note} />
    if (part.type === "citation") return <CitationView key={index} citation={part.citation} />
    if (part.type === "searches") {
      return display.searches
        ?.get(part.node)
        ?.map((search, nth) =>
          search.type === "search" ? (
            <SearchView key={`${part.node} ${nth}`} {...search} />
          ) : (
            <RetrievalView key={`${part.node} ${nth}`} output={search} />
          ),
        )
    }
    return <BlockView key={part.id} block={part} display={display} />
  })
}

function RowView({ row, display }: { row: TextRow; display: Display }): ReactNode {
  const { role, continued, chunks } = row
  const { view, selected, marked, eager, inert } = display
  return (
    <div className="transcript-row" data-role={role} data-continued={continued || undefined}>
      {role && !continued && <div className="transcript-role">{role}</div>}
      <div className="transcript-text">
        {chunks.map((pieces, index) => {
          if (pieces.length === 0) return null
          const from = pieces[0].first
          const to = pieces[pieces.length - 1].last + 1
          return (
            <Chunk
              key={index}
              pieces={pieces}
              view={view}
              selected={within(selected, from, to)}
              marked={within(marked, from, to)}
              eager={from < eager.to && to > eager.from}
              inert={inert}
            />
          )
        })}
      </div>
    </div>
  )
}

function BlockView({ block, display }: { block: Block; display: Display }): ReactNode {
  const { label, earlier, silent, hidden, ms, parts, from, to } = block
  const [wanted, setWanted] = useState(!silent)
  const open = wanted || (within(display.selected, from, to) ?? within(display.marked, from, to)) !== undefined
  return (
    <details
      className="transcript-block"
      data-earlier={earlier}
      data-hidden={hidden || undefined}
      open={open}
      onToggle={(event) => event.target === event.currentTarget && setWanted(event.currentTarget.open)}
    >
      <summary>
        <Icon name="chevron-right" size={12} />
        <span className="transcript-block-label">{earlier ? "Earlier" : (label ?? "Block")}</span>
        {hidden && <span className="badge">hidden from the model afterwards</span>}
        {!open && <span className="transcript-preview">{previewOf(block)}</span>}
        {ms !== undefined && <span className="transcript-block-time">{formatMs(ms)}</span>}
      </summary>
      {(open || display.inert) && <Parts parts={parts} display={display} />}
    </details>
  )
}

function NoteView({ note }: { note: Note }): ReactNode {
  if (note.type === "remark") return <p className="transcript-note">{note.text}</p>
  const { name, failed, trimmed, result, ms } = note
  const call = JSON.stringify(note.arguments) ?? ""
  return (
    <details className="transcript-note transcript-tool" data-failed={failed || undefined}>
      <summary>
        <Icon name="chevron-right" size={12} />
        {failed ? "Failed to call" : "Called"} <code>{name}</code>
        <span className="transcript-preview">{clip(call, 200)}</span>
        <span className="transcript-block-time">{formatMs(ms)}</span>
      </summary>
      <pre>{`${call}\n→ ${result}`}</pre>
      {trimmed > 0 && <p>{formatCount(trimmed, "character")} of the result did not reach the model.</p>}
    </details>
  )
}

/** A silent block keeps its text to itself; of the earlier text, the end is what the rest goes on from. */
function previewOf({ earlier, parts, from, to }: Block): string {
  if (!earlier) return to === Infinity ? "" : formatCount(to - from, "token")
  const text = lastPiecesOf(parts).map((piece) => (isText(piece) ? piece.text : ""))
  return clipStart(text.join("").replace(/\s+/g, " ").trim(), 60)
}

function lastPiecesOf(parts: TranscriptPart[]): Piece[] {
  for (const part of parts.toReversed()) {
    if (part.type !== "row" && (part.type !== "block" || part.silent || part.hidden)) continue
    const pieces = part.type === "row" ? part.chunks.slice(-2).flat() : lastPiecesOf(part.parts)
    if (pieces.length > 0) return pieces
  }
  return []
}

function within(index: number | undefined, from: number, to: number): number | undefined {
  return index !== undefined && from <= index && index < to ? index : undefined
}
