import "../inspector.css"
import "./token.css"
import { useLayoutEffect, useRef, type ReactNode } from "react"
import type { Entry } from "../timeline.ts"
import { Candidates } from "./candidates.tsx"
import { oddsOf, sampledAt } from "./odds.ts"
import { remarksOn } from "./remarks.ts"
import { TokenTitle } from "./token-panel.tsx"

const SHOWN = 5
const MARGIN = 8

/** A glance at a token. The panel has all of this, so assistive technology is spared it. */
export function HoverCard({ entry, anchor }: { entry: Entry; anchor: DOMRect }): ReactNode {
  const ref = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    const card = ref.current!
    card.togglePopover(true)
    const fitsBelow = anchor.bottom + card.offsetHeight + 2 * MARGIN < innerHeight
    card.style.top = `${fitsBelow ? anchor.bottom + MARGIN : Math.max(MARGIN, anchor.top - card.offsetHeight - MARGIN)}px`
    card.style.left = `${Math.max(MARGIN, Math.min(anchor.left - 12, innerWidth - card.offsetWidth - 3 * MARGIN))}px`
  }, [anchor])

  const odds = oddsOf(sampledAt(entry)).filter(({ chosen }, index) => index < SHOWN || chosen)
  const remarks = remarksOn(entry).filter(({ title }) => title.toLowerCase() !== entry.token.origin)
  return (
    <div ref={ref} className="inspector-card" popover="manual" aria-hidden>
      <div className="inspector-title">
        <TokenTitle entry={entry} />
        {remarks.map(({ title, warning }) => (
          <span key={title} className="badge" data-tone={warning && "danger"}>
            {title}
          </span>
        ))}
      </div>
      {odds.length > 0 && <Candidates odds={odds} />}
      {odds.length > 0 && <p className="inspector-hint">Click to explain or branch.</p>}
    </div>
  )
}
