import type { ReactNode } from "react"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { downloadPage, downloadTrace } from "../export/downloads.ts"
import { useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { Captures, Counts } from "./counts.tsx"

/** What a run cost and what it captured, and the ways to take it along. */
export function Details({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  const contextLength = useModels(({ status, selection }) =>
    status.phase === "ready" && selection?.name === run.model ? status.contextLength : undefined,
  )
  return (
    <div className="inspector-drawer" role="group" aria-label="Details">
      <Counts run={run} contextLength={contextLength} />
      <Captures run={run} />
      <div className="inspector-actions">
        <span className="muted">{run.model === undefined ? `Seed ${run.seed}` : `${run.model}, seed ${run.seed}`}</span>
        <Button size="small" icon="download" onClick={() => void downloadTrace(run)}>
          Trace as JSON
        </Button>
        <Button size="small" icon="download" onClick={() => void downloadPage(cellId)}>
          Page as HTML
        </Button>
      </div>
    </div>
  )
}
