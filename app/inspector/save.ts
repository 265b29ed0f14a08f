import { messageOf } from "../../engine/errors.ts"
import type { CellRun } from "../../engine/notebook/cell-run.ts"
import { useNotebook } from "../notebook/store.ts"
import { useRuns } from "../run/index.ts"
import { download } from "../storage/download.ts"
import { toast } from "../ui/toast.tsx"

export function saveTrace(run: CellRun): Promise<void> {
  return save("trace.json", async () => (await import("./trace-file.ts")).formatTrace(run))
}

/** One cell with its run, or else the whole notebook. */
export function savePage(cellId?: string): Promise<void> {
  const { title, cells } = useNotebook.getState().notebook
  const chosen = cells.filter(({ id }) => cellId === undefined || id === cellId)
  const { runs, stale } = useRuns.getState()
  return save("html", async () =>
    (await import("./standalone.tsx")).standalonePage({ title: title || "Untitled", cells: chosen, runs, stale }),
  )
}

async function save(ending: string, write: () => Promise<string>): Promise<void> {
  try {
    download(useNotebook.getState().notebook.title, ending, await write())
  } catch (error) {
    toast(`The export failed: ${messageOf(error)}`, { tone: "danger" })
  }
}
