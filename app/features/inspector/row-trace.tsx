import { useEffect, useMemo, useState, type ReactNode } from "react"
import type { GridPlace, Outcome } from "../../../engine/evaluation/index.ts"
import { countsOf, outputsOf, type CellRun } from "../../../engine/run/index.ts"
import { cellOf } from "../../../engine/workspace/index.ts"
import { useWorkspaceCell, workspace } from "../../stores/workspace/workspace.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button } from "../../ui/button.tsx"
import { RunView } from "../output/run-view.tsx"
import { Legend } from "../transcript/legend.tsx"
import { otherModel } from "../transcript/other-model.ts"
import type { Showing } from "../transcript/transcript.tsx"
import { BranchColumns } from "./branch-columns.tsx"
import { runAbove } from "./run-above.tsx"

interface RowTraceProps extends Pick<Showing, "view" | "onBranch"> {
  cellId: string
  /** The cell's own. */
  run: CellRun
  /** Of the evaluation, among the run's. */
  index: number
  place: GridPlace
  outcome: Outcome
}

/** The recordings whose code the person has agreed to run. */
const agreed = new Set<string>()

/** A row's tokens. No grid keeps them, so the row runs again, on the answers that are kept. */
export function RowTrace({ cellId, run, index, place, outcome, ...showing }: RowTraceProps): ReactNode {
  const [attempt, setAttempt] = useState(() => Number(!otherModel(run, "") && (!run.recorded || agreed.has(run.id))))
  const [result, setResult] = useState<{ traced?: CellRun }>()

  useEffect(() => {
    if (attempt === 0) return undefined
    const stop = new AbortController()
    void workspace.trials
      .traceRow(cellId, index, place, stop.signal)
      .then((traced) => stop.signal.aborted || setResult({ traced }))
    return () => stop.abort()
  }, [attempt, cellId, index, place])

  const obstacle = otherModel(run, "show them")
  async function start(): Promise<void> {
    agreed.add(run.id)
    await obstacle?.remedy?.apply()
    if (!(await runAbove(cellId))) return
    setResult(undefined)
    setAttempt(attempt + 1)
  }

  const traced = result?.traced
  const cell = useWorkspaceCell(cellId)
  if (attempt > 0 && !result)
    return (
      <p className="output-remark" role="status">
        Running this row…
      </p>
    )
  if (traced?.only?.outcome) return <Traced {...showing} cellId={cellId} run={traced} scored={outcome} />
  if (run.recorded && cell?.source !== run.source)
    return <p className="output-remark">Run the cell to see this row’s tokens.</p>

  const errorCode = outputsOf(traced, "error")[0]?.code
  const isGone = errorCode === "invalid-argument" && cell?.isStale
  const label =
    errorCode === "unknown-variable" ? "Run the cells above, then this row" : "Run this row to see its tokens"
  return (
    <>
      {traced && <RunView run={traced} view={showing.view} />}
      {obstacle && <p className="output-remark">{obstacle.message}</p>}
      {(!obstacle || obstacle.remedy) && (
        <Button
          className="output-remedy"
          size="small"
          icon="play"
          onClick={() => void (isGone ? workspace.runCells([cellId]) : start())}
        >
          {isGone ? "Run the cell again" : (obstacle?.remedy?.label ?? label)}
        </Button>
      )}
    </>
  )
}

function Traced({ cellId, run, scored, ...showing }: Showing & { cellId: string; scored: Outcome }): ReactNode {
  const all = useWorkspaceCell(cellId)?.branches
  const { place, outcome } = run.only!
  const branches = useMemo(() => all?.filter(({ base }) => base.only?.place === place) ?? [], [all, place])
  const differences = useMemo(() => new Set(branches.map(({ replaced }) => replaced)), [branches])

  useEffect(
    () => () => {
      for (const { id, base } of cellOf(workspace.store.getState(), cellId)?.branches ?? []) {
        if (base.only?.place === place) workspace.trials.discardBranch(cellId, id)
      }
    },
    [cellId, place],
  )

  return (
    <>
      {(outcome!.output !== scored.output || outcome!.score !== scored.score) && (
        <Alert tone="warning">
          This time the row came out differently, so these are not the tokens that were scored.
        </Alert>
      )}
      <div className="output-columns" data-several={branches.length > 0 || undefined}>
        <div className="output-column">
          {branches.length > 0 && <div className="output-column-header">This row</div>}
          <RunView run={run} differences={differences} {...showing} />
        </div>
        <BranchColumns cellId={cellId} branches={branches} {...showing} />
      </div>
      <Legend view={showing.view} counts={countsOf(run)} />
    </>
  )
}
