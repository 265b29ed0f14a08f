import type { ReactNode } from "react"
import { rankingsOf, type CellRun } from "../../../engine/run/index.ts"
import { useModels } from "../../stores/models/store.ts"
import { Button } from "../../ui/button.tsx"
import { downloadPage, downloadTrace } from "../export/downloads.ts"
import { Captures, Counts } from "../output/counts.tsx"
import { Ranking } from "../output/value.tsx"

const MAX_RANKINGS = 20

/** What a run cost and what it captured, and the ways to take it along. */
export function Details({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  const contextLength = useModels(({ status, selection }) =>
    status.phase === "ready" && selection?.name === run.model ? status.contextLength : undefined,
  )
  return (
    <div className="inspector-drawer" role="group" aria-label="Details">
      {run.nodes.length > 0 && <Counts run={run} contextLength={contextLength} />}
      <Captures run={run} />
      {rankingsOf(run)
        .slice(0, MAX_RANKINGS)
        .map((ranking, index) => (
          <Ranking key={index} ranking={ranking} />
        ))}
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
