import { memo, type ReactNode } from "react"
import { highlight, type Syntax } from "./highlight.ts"

interface HighlightedProps {
  source: string
  syntax: Syntax
  /** From 1. */
  markedLine?: number
}

/** The lines of a text in colour, for a `pre` to hold. */
export const Highlighted = memo(function Highlighted({ source, syntax, markedLine }: HighlightedProps): ReactNode {
  return highlight(source, syntax).map((pieces, line) => (
    <span key={line} className={line + 1 === markedLine ? "code-line code-line-failed" : "code-line"}>
      {pieces.map(({ text, style }, index) =>
        style === "plain" ? (
          text
        ) : (
          <span key={index} className={`syntax-${style}`}>
            {text}
          </span>
        ),
      )}
      {"\n"}
    </span>
  ))
})
