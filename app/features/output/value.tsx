import type { ReactNode } from "react"
import type { Ranked } from "../../../engine/index.ts"
import type { OutputOf } from "../../../engine/run/index.ts"
import { Bar } from "../../ui/bar.tsx"
import { DataTable } from "../../ui/data-table.tsx"
import { formatPercent } from "../../ui/format.ts"
import { visible } from "../transcript/spelling.ts"

export function Value({ output: { text, json, table } }: { output: OutputOf<"value"> }): ReactNode {
  if (isRanking(json)) return <Ranking ranking={json} />
  if (table) return <DataTable table={table} label="Value" />
  return (
    <Printed className="output-value" label="Value" text={text}>
      {text === "" ? <span className="muted">(empty text)</span> : text}
    </Printed>
  )
}

interface PrintedProps {
  className: string
  label: string
  text: string
  children: ReactNode
}

/** Preformatted text, which scrolls if it is long and can then be reached by keyboard. */
export function Printed({ className, label, text, children }: PrintedProps): ReactNode {
  const long = text.length > 1500 || text.split("\n").length > 20
  return (
    <pre className={`output-printed ${className}`} {...(long && { tabIndex: 0, role: "group", "aria-label": label })}>
      {children}
    </pre>
  )
}

export function Ranking({ ranking }: { ranking: Ranked<string | number>[] }): ReactNode {
  return (
    <div className="output-ranking">
      <table className="output-table" aria-label="Ranking">
        <thead>
          <tr>
            <th>Option</th>
            <th colSpan={2}>Share among the options</th>
            <th data-number title="The log of the model's own probability for it">
              logProb
            </th>
          </tr>
        </thead>
        <tbody>
          {ranking.map(({ option, probability, logProb }, index) => (
            <tr key={index}>
              <th scope="row">
                <span>{visible(String(option))}</span>
              </th>
              <td className="output-bar-cell">
                <Bar share={probability} />
              </td>
              <td data-number>{formatPercent(probability)}</td>
              <td data-number className="muted">
                {logProb?.toFixed(2) ?? "−∞"}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

/** What `rank` gives, or a part of it. JSON has made null of a `logProb` of minus infinity. */
function isRanking(value: unknown): value is Ranked<string | number>[] {
  const isRanked = (item: Partial<Ranked<unknown>> | null): boolean =>
    ["string", "number"].includes(typeof item?.option) &&
    typeof item?.probability === "number" &&
    (typeof item.logProb === "number" || item.logProb === null) &&
    Object.keys(item).length === 3
  return Array.isArray(value) && value.length > 0 && value.every(isRanked)
}
