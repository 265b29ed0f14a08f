import { messageOf } from "../../../engine/errors.ts"
import type { CellRun } from "../../../engine/notebook/cell-run.ts"
import type { Candidate } from "../../../engine/program/trace.ts"
import { discardRun, keepRun } from "../../stores/workspace/ledger.ts"
import { runAside } from "../../stores/workspace/queue.ts"
import { useRuns } from "../../stores/workspace/store.ts"
import type { Entry } from "../transcript/timeline.ts"
import { toast } from "../../ui/toast.tsx"
import { sampledAt } from "../transcript/token/odds.ts"
import { obstacleTo } from "./obstacles.ts"
import { replayOf } from "./replay.ts"
import { useBranches, type Branch } from "./store.ts"

const NOT_REACHED =
  "This time the program did not come to that token. Its code, a value from above or a random number was different."

let lastId = 0

/** Runs the cell again on the side, with `candidate` in place of the token of `entry`, which is one of `base`'s. */
export async function startBranch(cellId: string, base: CellRun, entry: Entry, candidate: Candidate): Promise<void> {
  const owner = useRuns.getState().runs[cellId]?.id
  if (owner === undefined) return
  const { message, remedy } = obstacleTo(cellId, base) ?? {}
  if (message && !remedy) return toast(message, { tone: "warning" })
  if (message && remedy) {
    const run = async (): Promise<void> => {
      if (await remedy.apply()) await startBranch(cellId, base, entry, candidate)
    }
    return toast(message, { action: { label: remedy.label, run: () => void run() }, sticky: true })
  }

  const id = ++lastId
  const replaced = sampledAt(entry)
  const controller = new AbortController()
  const update = (change: Partial<Branch>): void =>
    edit(owner, (branches) => branches.map((branch) => (branch.id === id ? { ...branch, ...change } : branch)))
  edit(owner, (branches) => [...branches, { id, base, replaced, candidate, controller }])

  const replay = replayOf(base, { node: entry.node, token: replaced, candidate })
  try {
    const run = await runAside(cellId, {
      replay: base,
      wrapRunner: replay.wrap,
      signal: controller.signal,
      onUpdate: (run) => update({ run }),
    })
    if (controller.signal.aborted) discardRun(run)
    else update({ run, problem: run.status === "done" && !replay.reached() ? NOT_REACHED : undefined })
  } catch (error) {
    update({ problem: messageOf(error) })
  }
}

export function discardBranch(cellId: string, branch: Branch): void {
  edit(useRuns.getState().runs[cellId].id, (branches) => branches.filter(({ id }) => id !== branch.id))
  free(branch)
}

/** Makes it the cell's own run, from which later cells go on. The other branches go with the run that it replaces. */
export function keepBranch(cellId: string, branch: Branch): void {
  edit(useRuns.getState().runs[cellId].id, (branches) => branches.filter(({ id }) => id !== branch.id))
  keepRun(cellId, branch.run!)
}

function edit(owner: string, change: (branches: Branch[]) => Branch[]): void {
  const { [owner]: before = [], ...others } = useBranches.getState()
  const branches = change(before)
  useBranches.setState(branches.length > 0 ? { ...others, [owner]: branches } : others, true)
}

function free({ controller, run }: Branch): void {
  controller.abort()
  if (run && run.status !== "running") discardRun(run)
}

useRuns.subscribe(({ runs }) => {
  for (const [owner, branches] of Object.entries(useBranches.getState())) {
    if (Object.values(runs).some(({ id }) => id === owner)) continue
    edit(owner, () => [])
    branches?.forEach(free)
  }
})
