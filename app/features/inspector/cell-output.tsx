import "../output/output.css"
import { lazy, useMemo, useState, type ReactNode } from "react"
import { isWaiting, outputsOf, ownTokensOf, threadsOf, usesKept, type CellRun } from "../../../engine/run/index.ts"
import type { Branch } from "../../../engine/workspace/index.ts"
import { useWorkspaceCell, workspace } from "../../stores/workspace/workspace.ts"
import { Button } from "../../ui/button.tsx"
import { Icon } from "../../ui/icon.tsx"
import { Later } from "../../ui/later.tsx"
import { toast } from "../../ui/toast.tsx"
import { showContextSetting } from "../models/model-picker.tsx"
import { RunView } from "../output/run-view.tsx"
import type { Showing } from "../transcript/transcript.tsx"
import { DEFAULT_VIEW, slowestMsOf } from "../transcript/view.ts"
import { InputFields } from "./input-fields.tsx"
import { RunAbove } from "./run-above.tsx"
import { RunBar, type Drawer } from "./run-bar.tsx"

const BranchColumns = lazy(async () => ({
  default: (await import("./branch-columns.tsx")).BranchColumns,
}))
const EvaluationOutput = lazy(async () => ({ default: (await import("./evaluation-output.tsx")).EvaluationOutput }))
const DRAWERS = {
  details: lazy(async () => ({ default: (await import("./details.tsx")).Details })),
  samples: lazy(async () => ({ default: (await import("./samples.tsx")).SamplesDrawer })),
  changes: lazy(async () => ({ default: (await import("./changes.tsx")).Changes })),
}

interface CellOutputProps {
  cellId: string
  run: CellRun
  branches?: Branch[]
}

/** All that a cell shows of its latest run. */
export function CellOutput({ cellId, run, branches: allBranches }: CellOutputProps): ReactNode {
  const [chosen, setChosen] = useState(DEFAULT_VIEW)
  const [drawer, setDrawer] = useState<Drawer>()
  // Those of an evaluation's row stand beside that row.
  const branches = useMemo(() => {
    const own = allBranches?.filter(({ base }) => !base.only)
    return own?.length ? own : undefined
  }, [allBranches])
  const slowestMs = chosen.colouring === "time" ? slowestMsOf(ownTokensOf(run)) : 1
  const view = useMemo(() => ({ ...chosen, slowestMs }), [chosen, slowestMs])

  const onBranch: Showing["onBranch"] = (...choice) => {
    import("./start-branch.ts")
      .then(({ startBranch }) => startBranch(cellId, ...choice))
      .catch(() => toast("Branching could not be loaded. Check the connection and try again.", { tone: "danger" }))
  }

  const Opened = drawer && DRAWERS[drawer]
  const running = run.status === "running"
  const errorCode = outputsOf(run, "error")[0]?.code
  const hasStates =
    run.status === "failed"
      ? threadsOf(run).length > 0
      : run.nodes.length + run.inherited.length + run.appending.length > 0 || run.calls !== undefined
  const differences = useMemo(() => branches && new Set(branches.map(({ replaced }) => replaced)), [branches])
  if (!hasStates && run.outputs.length === 0 && run.status !== "stopped") return null

  return (
    <div className="output" data-testid="cell-output" data-status={run.status}>
      <InputFields cellId={cellId} run={run} />
      <div className="output-columns" data-several={branches && true}>
        <div className="output-column">
          {branches && <div className="output-column-header">This run</div>}
          <RunView
            key={run.id}
            run={run}
            view={view}
            differences={differences}
            onBranch={onBranch}
            onAnswer={workspace.answer}
            renderGrid={(grid, index) => (
              <Later what="The evaluation">
                <EvaluationOutput {...{ cellId, run, grid, index, view, onBranch }} />
              </Later>
            )}
          />
          {errorCode === "unknown-variable" && (
            <RunAbove cellId={cellId} onDone={() => void workspace.runCells([cellId])}>
              Run the cells above, then this one
            </RunAbove>
          )}
          {errorCode === "context-full" && (
            <Button className="output-remedy" size="small" icon="settings" onClick={showContextSetting}>
              Change the context length
            </Button>
          )}
          {run.unfinished && !isWaiting(run) && <GoOn cellId={cellId} run={run} />}
        </div>
        <Later>
          {branches && <BranchColumns cellId={cellId} branches={branches} view={view} onBranch={onBranch} />}
        </Later>
      </div>
      {run.kept && !running && <KeptChoice cellId={cellId} run={run} />}
      {hasStates && <RunBar run={run} view={view} onView={setChosen} drawer={drawer} onDrawer={setDrawer} />}
      <Later key={drawer}>{hasStates && !running && Opened && <Opened cellId={cellId} run={run} view={view} />}</Later>
    </div>
  )
}

/** The saved run stays in view until the new one has caught up, which may take a while. */
function GoOn({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  const isQueued = useWorkspaceCell(cellId)?.isQueued
  return (
    <Button
      className="output-remedy"
      size="small"
      icon="play"
      disabled={isQueued}
      onClick={() => void workspace.resume(run.id)}
    >
      {isQueued ? "Catching up…" : "Go on from here"}
    </Button>
  )
}

function KeptChoice({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  return (
    <p className="output-kept">
      <Icon name="branch" size={14} />
      <span>
        Kept: <strong>{run.kept?.label}</strong>.{" "}
        {usesKept(run) ? "It holds when the cell runs again." : "This run did not come to it, and so did not use it."}
      </span>
      <Button variant="quiet" size="small" aria-label="Drop the kept choice" onClick={() => workspace.dropKept(cellId)}>
        Drop
      </Button>
    </p>
  )
}
