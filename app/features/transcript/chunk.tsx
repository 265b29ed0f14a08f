import { memo, useEffect, useRef, useState, type CSSProperties, type ReactNode } from "react"
import { isOverruled, originOf } from "../../../engine/run/index.ts"
import { formatPercent } from "../../ui/format.ts"
import type { Piece } from "./layout.ts"
import { visible } from "./spelling.ts"
import { heatOf, type View } from "./view.ts"

interface ChunkProps {
  pieces: Piece[]
  view: View
  /** Entries, given only to the chunks that show them. */
  selected?: number
  marked?: number
  /** It has an element for each token wherever it is. Others are plain text until they come near the window. */
  eager: boolean
  /** For a page with no script, where a tooltip stands in for the inspector. */
  inert?: boolean
}

export const Chunk = memo(function Chunk(props: ChunkProps): ReactNode {
  const { pieces, eager, selected, marked } = props
  const ref = useRef<HTMLDivElement>(null)
  const [near, setNear] = useState(false)
  useEffect(() => watchNearness(ref.current!, setNear), [])

  const detailed = eager || near || selected !== undefined || marked !== undefined
  const text = detailed ? "" : pieces.map((piece) => (isText(piece) ? piece.text : "")).join("")
  return (
    <div
      ref={ref}
      className="transcript-chunk"
      data-plain={!detailed || undefined}
      style={detailed ? undefined : guessSize(text)}
    >
      {detailed ? pieces.map((piece, index) => renderPiece(piece, index, props)) : text}
    </div>
  )
}, isSameChunk)

/** Labels and dropped tokens are drawn by the style sheet, so that selecting and copying gives the state's text. */
function renderPiece(piece: Piece, key: number, { view, selected, marked, inert }: ChunkProps): ReactNode {
  const { kind, text, token, first, last } = piece
  if (!token) return <span key={key} className={`transcript-${kind}`} data-label={text} data-for={last} />

  const origin = piece.origin ?? originOf(token)
  const heat = piece.origin ? undefined : heatOf(token, view)
  const shows = (entry: number | undefined): true | undefined =>
    (entry !== undefined && first <= entry && entry <= last) || undefined
  const drawn = !isText(piece)
  return (
    <span
      key={key}
      className="token"
      data-entry={last}
      data-origin={origin}
      data-kind={kind === "text" ? (token.control ? "control" : undefined) : kind}
      data-label={drawn ? visible(text) : undefined}
      data-id={view.raw && view.boundaries ? token.id : undefined}
      data-odd={(view.boundaries && last % 2 === 1) || undefined}
      data-overruled={(!piece.origin && isOverruled(token)) || undefined}
      data-selected={shows(selected)}
      data-marked={piece.origin ? undefined : shows(marked)}
      title={inert && token.logProb !== undefined ? formatPercent(Math.exp(token.logProb)) : undefined}
      style={heat === undefined ? undefined : ({ "--heat": heat.toFixed(2) } as CSSProperties)}
    >
      {drawn
        ? null
        : view.boundaries
          ? withGlyphs(text, /([ \t\n])/)
          : origin === "given"
            ? text
            : withGlyphs(text, /(\n)/)}
    </span>
  )
}

const WHITE_SPACE: Record<string, string> = { " ": "space", "\t": "tab", "\n": "break" }

function withGlyphs(text: string, whiteSpace: RegExp): ReactNode {
  if (!whiteSpace.test(text)) return text
  return text.split(whiteSpace).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span key={index} data-white={WHITE_SPACE[part]}>
        {part}
      </span>
    ),
  )
}

export function isText({ kind }: Piece): boolean {
  return kind === "text"
}

/** The browser lays out no plain chunk that is out of sight, and takes this for its height. */
function guessSize(text: string): CSSProperties {
  const lines = text.split("\n").reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / 80)), 0)
  return { containIntrinsicBlockSize: `auto ${lines}lh` }
}

function isSameChunk(a: ChunkProps, b: ChunkProps): boolean {
  if (a.view !== b.view || a.selected !== b.selected || a.marked !== b.marked || a.eager !== b.eager) return false
  if (a.pieces === b.pieces) return true
  return (
    a.pieces.length === b.pieces.length &&
    a.pieces.every(({ token, text, last }, index) => {
      const other = b.pieces[index]
      return token === other.token && text === other.text && last === other.last
    })
  )
}

function watchNearness(element: Element, onChange: (near: boolean) => void): () => void {
  const observer = new IntersectionObserver((changes) => onChange(changes.at(-1)!.isIntersecting), {
    rootMargin: "300px",
    scrollMargin: "300px",
  } as IntersectionObserverInit)
  observer.observe(element)
  return () => observer.disconnect()
}
