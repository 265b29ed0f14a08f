import type { ReactNode } from "react"
import { Bar } from "../../../ui/bar.tsx"
import { formatPercent } from "../../../ui/format.ts"
import { Icon } from "../../../ui/icon.tsx"
import type { Odds } from "./odds.ts"
import { lengthStyle, TokenText } from "./token-text.tsx"

interface CandidatesProps {
  odds: Odds[]
  /** A last column, and a row to follow a candidate's. */
  actionFor?: (odds: Odds) => ReactNode
  noteFor?: (odds: Odds) => ReactNode
}

/** Each candidate has two bars: the model's own probability, and over it the share after the mask. */
export function Candidates({ odds, actionFor, noteFor }: CandidatesProps): ReactNode {
  return (
    <table className="output-table inspector-candidates" aria-label="Candidates">
      <thead>
        <tr>
          <th colSpan={2}>Candidate</th>
          <th data-number data-key="before" title="The model's probability, before the grammar's mask">
            Model
          </th>
          <th data-number data-key="after" title="Its probability among the tokens that the grammar allows">
            After mask
          </th>
          {actionFor && (
            <th data-number>
              <span className="visually-hidden">Action</span>
            </th>
          )}
        </tr>
      </thead>
      {odds.map((row, index) => {
        const { candidate, before, after, fate, chosen, beyond } = row
        const note = noteFor?.(row)
        return (
          <tbody
            key={candidate.id}
            data-chosen={chosen || undefined}
            data-masked={fate === "masked" || undefined}
            data-gap={(beyond && index > 0 && !odds[index - 1].beyond) || undefined}
          >
            <tr>
              <th scope="row" style={lengthStyle(candidate.text)} title={`Token ${candidate.id}`}>
                <TokenText text={candidate.text} />
                {fate === "ends" && (
                  <small title="It does not go on with the grammar, which may end here"> ends it</small>
                )}
                {chosen && <Icon name="check" size={13} />}
                {chosen && <span className="visually-hidden"> (chosen)</span>}
              </th>
              <td className="inspector-bars">
                <Bar share={before} />
                {fate !== "masked" && <Bar share={after} />}
              </td>
              <td data-number>{formatPercent(before)}</td>
              <td data-number>{fate === "masked" ? "masked" : formatPercent(after)}</td>
              {actionFor && <td data-number>{actionFor(row)}</td>}
            </tr>
            {note && (
              <tr>
                <td colSpan={5}>{note}</td>
              </tr>
            )}
          </tbody>
        )
      })}
    </table>
  )
}
