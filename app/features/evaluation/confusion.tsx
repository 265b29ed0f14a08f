import { useMemo, type CSSProperties, type ReactNode } from "react"
import { confusionOf, type Column, type Grid } from "../../../engine/evaluation/index.ts"
import { clip, formatCount } from "../../ui/format.ts"
import type { RowChoice } from "./filters.ts"

interface MatrixProps {
  grid: Grid
  column: Column
  title: string
  /** The name of the filter that is on. */
  chosen?: string
  /** Without it, the cells are only numbers. */
  onChoose?: (choice: RowChoice) => void
}

/** Expected labels down the side, and answers across. */
export function ConfusionMatrix({ grid, column, title, chosen, onChoose }: MatrixProps): ReactNode {
  const confusion = useMemo(() => confusionOf(grid, column), [grid, column])
  if (!confusion) return null
  const { labels, answers, rows } = confusion
  const nameOf = (answer: string | null): string => (answer === null ? "(other)" : clip(answer, 24) || "(empty)")

  return (
    <table className="evaluation-confusion">
      <caption>{title}</caption>
      <thead>
        <tr>
          <th>Expected ↓ Answer →</th>
          {answers.map((answer, index) => (
            <th key={index} scope="col" title={answer ?? "Errors, and the rarest answers"}>
              {nameOf(answer)}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {labels.map((label, at) => {
          const total = rows[at].reduce((sum, { length }) => sum + length, 0)
          return (
            <tr key={label}>
              <th scope="row">{nameOf(label)}</th>
              {rows[at].map(({ length }, to) => {
                const name = `${title}: ${nameOf(answers[to])} for ${nameOf(label)}`
                return (
                  <td
                    key={to}
                    data-tone={answers[to] === label ? "success" : "danger"}
                    style={{ "--share": length / (total || 1) } as CSSProperties}
                  >
                    {length > 0 && onChoose ? (
                      <button
                        type="button"
                        aria-label={`${name}, ${formatCount(length, "row")}`}
                        aria-pressed={chosen === name}
                        onClick={() => onChoose({ name, rows: rows[at][to] })}
                      >
                        {formatCount(length)}
                      </button>
                    ) : (
                      length > 0 && formatCount(length)
                    )}
                  </td>
                )
              })}
            </tr>
          )
        })}
      </tbody>
    </table>
  )
}
