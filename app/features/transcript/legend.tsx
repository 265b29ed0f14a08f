import type { ReactNode } from "react"
import { OVERRULED_BELOW } from "../../../engine/run/index.ts"
import { formatCount, formatMs, formatPercent } from "../../ui/format.ts"
import { HIGHEST_ENTROPY, type View } from "./view.ts"

const KEYS = {
  given: "The program's own text",
  forced: "The only way on in the grammar, so the model was not asked",
  generated: "The model's choice",
  overruled: `Under ${formatPercent(OVERRULED_BELOW)} of the model's probability was on tokens that the grammar allows`,
}

/** The key to the colours, which also counts the tokens of each kind once they are known. */
export function Legend({ view, counts }: { view: View; counts?: Record<keyof typeof KEYS, number> }): ReactNode {
  const ends = {
    origin: undefined,
    probability: ["100%", "0%"],
    entropy: ["0", `${HIGHEST_ENTROPY}+ nats`],
    time: ["0", `${formatMs(view.slowestMs)}+`],
  }[view.colouring]
  const keys = (Object.keys(KEYS) as (keyof typeof KEYS)[]).filter((key) =>
    key === "overruled" ? counts?.overruled : !ends,
  )
  return (
    <ul className="legend" aria-label="Legend" data-colouring={view.colouring}>
      {ends && (
        <li>
          {ends[0]} <span className="legend-ramp" role="img" aria-label="to" /> {ends[1]}
        </li>
      )}
      {keys.map((key) => (
        <li key={key} title={KEYS[key]}>
          {counts && `${formatCount(counts[key])} `}
          <span className="legend-key" data-key={key}>
            {key}
          </span>
        </li>
      ))}
    </ul>
  )
}
