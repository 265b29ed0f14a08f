import type { ReactNode } from "react"
import type { Cell } from "../../../engine/notebook/index.ts"
import { outputsOf, type CellRun } from "../../../engine/run/index.ts"
import { Highlighted } from "../editor/highlighted.tsx"
import { LANGUAGES } from "../editor/languages/index.ts"
import { Markdown } from "../markdown/markdown.tsx"

interface RecordedCellProps {
  cell: Cell
  run?: CellRun
  stale?: true
  /** Shows the run's outputs. */
  children: ReactNode
}

/** A cell that cannot be edited. The code is that which ran, whatever the cell holds by now. */
export function RecordedCell({ cell, run, stale, children }: RecordedCellProps): ReactNode {
  return (
    <section>
      {cell.kind === "markdown" ? (
        <Markdown source={cell.source} />
      ) : (
        <pre className="recorded-source">
          <Highlighted source={run?.source ?? cell.source} syntax={LANGUAGES[cell.kind].syntax} />
        </pre>
      )}
      {run && (
        <div className="output">
          {outputsOf(run, "input").map(({ name, value }, index) => (
            <p key={index} className="output-remark">
              {name}: <code>{String(value ?? "")}</code>
            </p>
          ))}
          {children}
          {stale && run.source === cell.source && (
            <p className="output-remark">What it depends on has changed since it ran.</p>
          )}
        </div>
      )}
    </section>
  )
}
