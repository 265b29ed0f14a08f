import type { Cell } from "../../../engine/notebook/index.ts"
import type { OutputOf, RunStatus } from "../../../engine/run/index.ts"
import type { WorkspaceState } from "../../../engine/workspace/index.ts"

export type CellStatus = RunStatus | "idle" | "queued" | "stale"

export function statusOf({ runs, queued, stale }: WorkspaceState, { id, kind }: Cell): CellStatus {
  if (kind === "markdown") return "idle"
  const status = id in runs ? runs[id].status : "idle"
  if (status === "running") return status
  if (queued.includes(id)) return "queued"
  return stale[id] && status !== "idle" ? "stale" : status
}

/** The error with which the cell failed, for as long as its source is the one that ran. */
export function failureOf({ runs }: WorkspaceState, { id, source }: Cell): OutputOf<"error"> | undefined {
  const run = runs[id]
  if (run?.status !== "failed" || run.source !== source) return undefined
  return run.outputs.findLast((output) => output.type === "error")
}
