import "../inspector.css"
import type { ReactNode } from "react"
import { clip } from "../../../ui/format.ts"
import { visible } from "../spelling.ts"

/** A token's text, with nothing in it unseen. */
export function Spelled({ text }: { text: string }): ReactNode {
  return (
    <code className="inspector-spelled">
      {clip(visible(text), 48)
        .split(/([␣↵⇥]+)/)
        .map((part, index) => (index % 2 === 0 ? part : <span key={index}>{part}</span>))}
    </code>
  )
}
