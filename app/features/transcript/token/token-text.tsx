import "../inspector.css"
import type { CSSProperties, ReactNode } from "react"
import { clip } from "../../../ui/format.ts"
import { visible } from "../spelling.ts"

/** A token's text, with nothing in it unseen. */
export function TokenText({ text, length = 48 }: { text: string; length?: number }): ReactNode {
  return (
    <code className="inspector-token-text">
      {clip(visible(text), length)
        .split(/([␣↵⇥]+)/)
        .map((part, index) => (index % 2 === 0 ? part : <span key={index}>{part}</span>))}
    </code>
  )
}

/** The style of a row's heading, from which a narrow table tells whether it fits beside its figures. */
export function lengthStyle(text: string): CSSProperties {
  return { "--length": visible(text).length } as CSSProperties
}
