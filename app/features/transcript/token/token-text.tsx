import "../inspector.css"
import type { ReactNode } from "react"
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

/** Whether it is too long to stand beside its figures in a narrow table. For a `data-` attribute. */
export function isLong(text: string): true | undefined {
  return visible(text).length > 8 || undefined
}
