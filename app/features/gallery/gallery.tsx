import "./gallery.css"
import type { ReactNode } from "react"
import { EXAMPLES } from "virtual:examples"
import { Dialog } from "../../ui/dialog.tsx"
import { TOUR } from "./open-example.ts"

/** From first steps to whole agents. Any other comes last. */
const ORDER = [TOUR, "basics", "evaluation", "classification", "extraction", "ask-your-documents", "recursive-grammar"]

export function Gallery({ onClose }: { onClose: () => void }): ReactNode {
  const rank = (name: string): number => (ORDER.includes(name) ? ORDER.indexOf(name) : ORDER.length)
  const examples = EXAMPLES.toSorted((a, b) => rank(a.name) - rank(b.name))
  return (
    <Dialog title="Examples" wide onClose={onClose}>
      <p className="muted">Each opens with a recording. Edit it or run it, and you have a copy of your own.</p>
      <ul className="gallery">
        {examples.map(({ name, title, summary }) => (
          <li key={name}>
            <a href={`#example=${name}`} onClick={onClose}>
              <strong>{title}</strong>
              <span>{summary}</span>
            </a>
          </li>
        ))}
      </ul>
    </Dialog>
  )
}
