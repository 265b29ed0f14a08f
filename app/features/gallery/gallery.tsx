import "./gallery.css"
import type { ReactNode } from "react"
import { EXAMPLES } from "virtual:examples"
import { Dialog } from "../../ui/dialog.tsx"
import { TOUR } from "./open-example.ts"

export function Gallery({ onClose }: { onClose: () => void }): ReactNode {
  const examples = EXAMPLES.toSorted((a, b) => Number(b.name === TOUR) - Number(a.name === TOUR))
  return (
    <Dialog title="Examples" wide onClose={onClose}>
      <p className="muted">Your first edit to an example makes a copy of your own. The original stays here.</p>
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
