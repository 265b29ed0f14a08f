import "../output/output.css"
import { lazy, useMemo, useState, type ReactNode } from "react"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import { useBranches } from "./store.ts"
import { unrunAbove } from "../../stores/workspace/ledger.ts"
import { runCells } from "../../stores/workspace/queue.ts"
import { useRuns } from "../../stores/workspace/store.ts"
import { threadsOf } from "../transcript/threads.ts"
import type { Showing } from "../transcript/transcript.tsx"
import { DEFAULT_VIEW, slowestMsOf } from "../transcript/view.ts"
import { Button } from "../../ui/button.tsx"
import { Later } from "../../ui/later.tsx"
import { toast } from "../../ui/toast.tsx"
import { InputFields } from "../output/forms.tsx"
import { RunBar, type Drawer } from "./run-bar.tsx"
import { RunView } from "../output/run-view.tsx"
import { tokensOf } from "../output/tally.ts"

const BranchColumns = lazy(async () => ({
  default: (await import("./branch-columns.tsx")).BranchColumns,
}))
const DRAWERS = {
  details: lazy(async () => ({ default: (await import("./details.tsx")).Details })),
  samples: lazy(async () => ({ default: (await import("./samples.tsx")).Samples })),
  changes: lazy(async () => ({ default: (await import("./changes.tsx")).Changes })),
}

/** All that a cell shows of its latest run. */
export function CellOutput({ cellId }: { cellId: string }): ReactNode {
  const run = useRuns((runs) => runs.runs[cellId])
  return run && <Output cellId={cellId} run={run} />
}

function Output({ cellId, run }: { cellId: string; run: CellRun }): ReactNode {
  const [chosen, setChosen] = useState(DEFAULT_VIEW)
  const [drawer, setDrawer] = useState<Drawer>()
  const branches = useBranches((all) => all[run.id])
  const slowestMs = chosen.colouring === "time" ? slowestMsOf(tokensOf(run)) : 1
  const view = useMemo(() => ({ ...chosen, slowestMs }), [chosen, slowestMs])

  const onBranch: Showing["onBranch"] = (...choice) => {
    import("./branching.ts")
      .then(({ startBranch }) => startBranch(cellId, ...choice))
      .catch(() => toast("Branching could not be loaded. Check the connection and try again.", { tone: "danger" }))
  }

  const Opened = drawer && DRAWERS[drawer]
  const running = run.status === "running"
  const lacksName = run.outputs.some((output) => output.type === "error" && output.code === "unknown-variable")
  const hasStates =
    run.status === "failed"
      ? threadsOf(run).length > 0
      : run.nodes.length + run.inherited.length + run.appending.length > 0
  const differences = useMemo(() => branches && new Set(branches.map(({ replaced }) => replaced)), [branches])
  if (!hasStates && run.outputs.length === 0 && run.status !== "stopped") return null

  return (
    <div className="output" data-testid="cell-output" data-status={run.status}>
      <InputFields cellId={cellId} run={run} />
      <div className="output-columns" data-several={branches && true}>
        <div className="output-column">
          {branches && <div className="output-column-header">This run</div>}
          <RunView key={run.id} run={run} view={view} differences={differences} onBranch={onBranch} />
          {lacksName && <RunAbove cellId={cellId} />}
        </div>
        <Later>
          {branches && <BranchColumns cellId={cellId} branches={branches} view={view} onBranch={onBranch} />}
        </Later>
      </div>
      {hasStates && <RunBar run={run} view={view} onView={setChosen} drawer={drawer} onDrawer={setDrawer} />}
      <Later key={drawer}>
        {hasStates && !running && Opened && <Opened key={run.id} cellId={cellId} run={run} view={view} />}
      </Later>
    </div>
  )
}

/** After a reload, and in a recording, the cells above look as if they had run. */
function RunAbove({ cellId }: { cellId: string }): ReactNode {
  const canHelp = useRuns(() => unrunAbove(cellId).length > 0)
  return (
    canHelp && (
      <Button
        className="output-remedy"
        size="small"
        icon="play"
        onClick={() => void runCells([...unrunAbove(cellId), cellId])}
      >
        Run the cells above, then this one
      </Button>
    )
  )
}
