import { memo, type ReactNode } from "react"
import { highlight, type StyledText, type Syntax } from "./highlight.ts"

interface HighlightedProps {
  source: string
  syntax: Syntax
  /** A line to mark, and the characters in it to underline. Both count from 1. */
  mark?: { line?: number; column?: number; length?: number }
}

/** The lines of a text in colour, for a `pre` to hold. */
export const Highlighted = memo(function Highlighted({ source, syntax, mark }: HighlightedProps): ReactNode {
  return highlight(source, syntax).map((pieces, line) => {
    const { column = 1, length = 0 } = line + 1 === mark?.line ? mark : {}
    const [from, to] = [column - 1, column - 1 + length]
    return (
      <span key={line} className={line + 1 === mark?.line ? "code-line code-line-failed" : "code-line"}>
        {length > 0 && coloured(pieces, 0, from)}
        {length > 0 && <u>{coloured(pieces, from, to)}</u>}
        {coloured(pieces, length > 0 ? to : 0, Infinity)}
        {"\n"}
      </span>
    )
  })
})

/** A stretch of a line. */
function coloured(pieces: StyledText[], from: number, to: number): ReactNode {
  let end = 0
  return pieces.map(({ text, style }, index) => {
    const start = end
    end += text.length
    const part = text.slice(Math.max(from - start, 0), Math.max(to - start, 0))
    if (style === "plain" || part === "") return part
    return (
      <span key={index} className={`syntax-${style}`}>
        {part}
      </span>
    )
  })
}
