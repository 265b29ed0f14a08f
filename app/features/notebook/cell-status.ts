import type { OutputOf, RunStatus } from "../../../engine/run/index.ts"
import type { WorkspaceCell } from "../../../engine/workspace/index.ts"

export type CellStatus = RunStatus | "idle" | "queued" | "stale"

export function statusOf({ kind, run, isQueued, isStale }: WorkspaceCell): CellStatus {
  if (kind === "markdown") return "idle"
  if (run?.status === "running") return "running"
  return isQueued ? "queued" : isStale ? "stale" : (run?.status ?? "idle")
}

/** The error with which the cell failed, for as long as its source is the one that ran. */
export function failureOf({ run, source }: WorkspaceCell): OutputOf<"error"> | undefined {
  if (run?.status !== "failed" || run.source !== source) return undefined
  return run.outputs.findLast((output) => output.type === "error")
}
