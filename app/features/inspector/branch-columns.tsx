import { useEffect, useMemo, useRef, type ReactNode } from "react"
import { RunView } from "../output/run-view.tsx"
import { spellingOf } from "../transcript/spelling.ts"
import type { Showing } from "../transcript/transcript.tsx"
import { Alert } from "../../ui/alert.tsx"
import { Button, IconButton } from "../../ui/button.tsx"
import { formatPercent } from "../../ui/format.ts"
import { Icon } from "../../ui/icon.tsx"
import { firstDifferences } from "./difference.ts"
import { focusOutput } from "./focus-output.ts"
import { Spelled } from "../transcript/token/spelled.tsx"
import { discardBranch, keepBranch } from "./branching.ts"
import type { Branch } from "./store.ts"

interface ColumnsProps extends Pick<Showing, "view" | "onBranch"> {
  cellId: string
  branches: Branch[]
}

export function BranchColumns({ branches, ...rest }: ColumnsProps): ReactNode {
  return branches.map((branch) => <BranchColumn key={branch.id} branch={branch} {...rest} />)
}

function BranchColumn({ cellId, branch, ...showing }: Omit<ColumnsProps, "branches"> & { branch: Branch }): ReactNode {
  const { base, run, replaced, candidate, problem } = branch
  const ref = useRef<HTMLDivElement>(null)
  const differences = useMemo(() => run && firstDifferences(base, run), [base, run])
  useEffect(() => {
    ref.current!.scrollIntoView({ block: "nearest" })
  }, [])

  const leaveBy = (action: typeof keepBranch) => (): void => {
    focusOutput(ref.current!)
    action(cellId, branch)
  }

  return (
    <div
      ref={ref}
      className="output-column"
      role="group"
      aria-label={`Branch with ${candidate.text}`}
      data-status={run?.status}
    >
      <div className="output-column-header">
        <Icon name="branch" size={14} />
        <span className="inspector-branch-title">
          <Spelled text={spellingOf(replaced)} /> → <Spelled text={candidate.text} />{" "}
          <span className="muted">{formatPercent(Math.exp(candidate.logProb))}</span>
        </span>
        <Button size="small" disabled={!run || run.status === "running"} onClick={leaveBy(keepBranch)}>
          Keep
        </Button>
        <IconButton size="small" icon="close" label="Discard this branch" onClick={leaveBy(discardBranch)} />
      </div>
      {problem && <Alert tone="warning">{problem}</Alert>}
      {run ? (
        <RunView run={run} differences={differences} {...showing} />
      ) : (
        !problem && <p className="output-remark">Waiting to run…</p>
      )}
    </div>
  )
}
