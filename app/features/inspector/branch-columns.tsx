import { useEffect, useMemo, useRef, type ReactNode } from "react"
import type { Branch } from "../../../engine/workspace/index.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { Alert } from "../../ui/alert.tsx"
import { Button, IconButton } from "../../ui/button.tsx"
import { formatPercent } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"
import { RunView } from "../output/run-view.tsx"
import { TokenText } from "../transcript/token/token-text.tsx"
import type { Showing } from "../transcript/transcript.tsx"
import { firstDifferences } from "./difference.ts"
import { focusOutput } from "./focus-output.ts"

interface ColumnsProps extends Pick<Showing, "view" | "onBranch"> {
  cellId: string
  branches: Branch[]
}

export function BranchColumns({ branches, ...rest }: ColumnsProps): ReactNode {
  return branches.map((branch) => <BranchColumn key={branch.id} branch={branch} {...rest} />)
}

function BranchColumn({ cellId, branch, ...showing }: Omit<ColumnsProps, "branches"> & { branch: Branch }): ReactNode {
  const { base, run, change, ending } = branch
  const ref = useRef<HTMLDivElement>(null)
  const differences = useMemo(() => run && firstDifferences(base, run), [base, run])
  useEffect(() => {
    ref.current!.scrollIntoView({ block: "nearest" })
  }, [])

  const leaveBy = (action: "keepBranch" | "discardBranch") => (): void => {
    focusOutput(ref.current!)
    workspace.trials[action](cellId, branch.id)
  }

  return (
    <div
      ref={ref}
      className="output-column"
      role="group"
      aria-label={`Branch with ${change.to}`}
      data-status={run?.status}
    >
      <div className="output-column-header">
        <Icon name="branch" size={14} />
        <span className="inspector-branch-title">
          <TokenText text={change.from} /> → <TokenText text={change.to} />{" "}
          {change.logProb !== undefined && <span className="muted">{formatPercent(Math.exp(change.logProb))}</span>}
        </span>
        {base.only ? (
          run?.only?.outcome && <span className="badge">Scores {Number(run.only.outcome.score.toPrecision(3))}</span>
        ) : (
          <Button size="small" disabled={ending !== "reached"} onClick={leaveBy("keepBranch")}>
            Keep
          </Button>
        )}
        <IconButton size="small" icon="close" label="Discard this branch" onClick={leaveBy("discardBranch")} />
      </div>
      {ending === "missed" && (
        <Alert tone="warning">
          This time the program did not come to that token. A value from above, or the time, was different.
        </Alert>
      )}
      {run ? (
        <RunView run={run} differences={differences} onAnswer={workspace.answer} {...showing} />
      ) : (
        <p className="output-remark">Waiting to run…</p>
      )}
    </div>
  )
}
