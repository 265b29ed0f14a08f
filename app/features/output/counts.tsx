import "../transcript/inspector.css"
import "./drawers.css"
import type { ReactNode } from "react"
import { capturesOf, countsOf, type Capture, type CellRun } from "../../../engine/run/index.ts"
import { clip, formatCount, formatMs, formatPercent } from "../../ui/format.ts"
import { whyItEnded } from "../transcript/token/remarks.ts"

const MAX_CAPTURES = 200

export function Counts({ run, contextLength }: { run: CellRun; contextLength?: number }): ReactNode {
  const all = countsOf(run)
  const { forced, saved, generated, dropped, forwardPasses, tokensPerSecond, firstTokenMs, context } = all
  const counts: [term: string, value: string, note?: string][] = [
    ["Given tokens", formatCount(all.given)],
    ["Forced tokens", formatCount(forced)],
    ["Generated tokens", formatCount(generated), dropped > 0 ? `and ${formatCount(dropped)} removed` : undefined],
    ["Cached tokens", formatCount(all.cached)],
    ["Context used", formatCount(context), contextLength ? `of ${formatCount(contextLength)}` : undefined],
    ["Forward passes", formatCount(forwardPasses)],
    ["Passes saved", formatCount(saved), saved > 0 ? `of ${formatCount(saved + forwardPasses)}` : undefined],
    ["Tokens a second", tokensPerSecond?.toFixed(1) ?? "–"],
    ["To first token", firstTokenMs === undefined ? "–" : formatMs(firstTokenMs)],
    ["In the matcher", formatMs(all.matcherMs)],
  ]
  return (
    <dl className="inspector-counts">
      {counts.map(([term, value, note]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>
            {value} {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  )
}

interface CapturesProps {
  run: CellRun
  /** What stands for the probability of a capture whose tokens were not all scored. */
  unscored?: (capture: Capture) => ReactNode
}

export function Captures({ run, unscored = () => "–" }: CapturesProps): ReactNode {
  const captures = capturesOf(run)
  if (captures.length === 0) return null
  return (
    <table className="output-table inspector-captures" aria-label="Captures">
      {captures.length > MAX_CAPTURES && (
        <caption>
          The first {MAX_CAPTURES} of {formatCount(captures.length)}. The trace has them all.
        </caption>
      )}
      <thead>
        <tr>
          <th>Capture</th>
          <th>Value</th>
          <th data-number>Finish</th>
          <th data-number>Tokens</th>
          <th data-number>Probability</th>
        </tr>
      </thead>
      <tbody>
        {captures.slice(0, MAX_CAPTURES).map((capture, index) => {
          const { name, text, span, logProb } = capture
          return (
            <tr key={index}>
              <th scope="row">
                <span>{span?.listAppend ? `${name}[]` : name}</span>
              </th>
              <td>
                <code>{clip(text, 400)}</code>
              </td>
              <td data-number title={span && `It ${whyItEnded(span)}.`}>
                {span?.finish}
              </td>
              <td data-number>{span?.tokenCount}</td>
              <td data-number>
                {logProb !== undefined ? <Probability logProb={logProb} /> : span && text && unscored(capture)}
              </td>
            </tr>
          )
        })}
      </tbody>
    </table>
  )
}

export function Probability({ logProb }: { logProb: number }): ReactNode {
  const percent = 100 * Math.exp(logProb)
  const isSmall = percent < 0.01 && percent >= 1e-6
  return (
    <span title={`logProb ${logProb.toFixed(3)}`}>
      {isSmall ? `${percent.toPrecision(1)}%` : formatPercent(Math.max(Number.MIN_VALUE, percent / 100))}
    </span>
  )
}
