import { lazy, type ReactNode } from "react"
import type { Grid } from "../../../engine/evaluation/index.ts"
import type { CellRun } from "../../../engine/run/index.ts"
import { Later } from "../../ui/later.tsx"
import { Menu } from "../../ui/menu.tsx"
import { Report } from "../evaluation/report.tsx"
import { downloadReport, type ReportFormat } from "../export/downloads.ts"
import type { Showing } from "../transcript/transcript.tsx"

const RowTrace = lazy(async () => ({ default: (await import("./row-trace.tsx")).RowTrace }))

const FORMATS: Record<ReportFormat, string> = { csv: "CSV", json: "JSON", html: "HTML page", xml: "JUnit XML" }

interface EvaluationOutputProps extends Pick<Showing, "view" | "onBranch"> {
  cellId: string
  run: CellRun
  grid: Grid
  /** Its place among the run's evaluations. */
  index: number
}

/** One of a cell's evaluations, whose rows open in the inspector. */
export function EvaluationOutput({ grid, ...rest }: EvaluationOutputProps): ReactNode {
  const { status, recorded } = rest.run
  const isRunning = status === "running" && grid.columns.some(({ outcomes }) => outcomes.includes(null))
  const items = Object.entries(FORMATS).map(([format, label]) => {
    return { label, onSelect: () => void downloadReport(grid, format as ReportFormat) }
  })
  return (
    <Report
      grid={grid}
      isRunning={isRunning}
      actions={
        !isRunning && (
          <>
            {recorded && <span className="badge">Recording</span>}
            <Menu label="Download the report" variant="quiet" size="small" icon="download" items={items}>
              Report
            </Menu>
          </>
        )
      }
      renderTrace={(place) => (
        <Later>
          <RowTrace
            key={`${place.row} ${place.column}`}
            {...rest}
            place={place}
            outcome={grid.columns[place.column].outcomes[place.row]!}
          />
        </Later>
      )}
    />
  )
}
