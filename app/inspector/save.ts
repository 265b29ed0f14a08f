import { messageOf } from "../../engine/errors.ts"
import type { CellRun } from "../../engine/notebook/cell-run.ts"
import { useNotebook } from "../notebook/store.ts"
import { useRuns } from "../run/index.ts"
import { toast } from "../ui/toast.tsx"

export function saveTrace(run: CellRun): Promise<void> {
  return save("trace.json", "application/json", async () => (await import("./trace-file.ts")).formatTrace(run))
}

/** One cell with its run, or else the whole notebook. */
export function savePage(cellId?: string): Promise<void> {
  const { title, cells } = useNotebook.getState().notebook
  const chosen = cells.filter(({ id }) => cellId === undefined || id === cellId)
  const { runs, stale } = useRuns.getState()
  return save("html", "text/html", async () =>
    (await import("./standalone.tsx")).standalonePage({ title, cells: chosen, runs, stale }),
  )
}

async function save(ending: string, type: string, write: () => Promise<string>): Promise<void> {
  try {
    const { title } = useNotebook.getState().notebook
    const stem =
      title
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join("-")
        .slice(0, 60) ?? "run"
    const href = URL.createObjectURL(new Blob([await write()], { type }))
    Object.assign(document.createElement("a"), { href, download: `${stem}.${ending}` }).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  } catch (error) {
    toast(`The export failed: ${messageOf(error)}`, { tone: "danger" })
  }
}
