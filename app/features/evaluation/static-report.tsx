import type { ReactNode } from "react"
import {
  changesOf,
  describeChanges,
  hasLabels,
  scaleOf,
  titlesOf,
  type Grid,
} from "../../../engine/evaluation/index.ts"
import { ConfusionMatrix } from "./confusion.tsx"
import { WholeTable } from "./row-table.tsx"
import { Heading, Notes, Summary } from "./summary.tsx"

/** An evaluation for a page with no script. */
export function StaticReport({ grid }: { grid: Grid }): ReactNode {
  const props = { grid, titles: titlesOf(grid), scale: scaleOf(grid) }
  const notes = grid.columns.map(changesOf).map((changes) => {
    const parts = changes.map(({ way, rows }) => describeChanges(rows.length, way, props.scale))
    return parts.length > 0 && `Since the last run, ${parts.join(" and ")}.`
  })
  return (
    <div className="evaluation">
      <Heading grid={grid} />
      <Summary {...props} />
      <Notes label="Since the last run" titles={props.titles} notes={notes} />
      {hasLabels(grid) && (
        <div className="evaluation-matrices">
          {grid.columns.map((column, index) => (
            <ConfusionMatrix key={index} grid={grid} column={column} title={props.titles[index]} />
          ))}
        </div>
      )}
      <WholeTable {...props} />
    </div>
  )
}
