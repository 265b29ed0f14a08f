import type { Grid } from "../../../engine/evaluation/index.ts"
import { formatTrace, messageOf, type CellRun } from "../../../engine/run/index.ts"
import { outputsToSave } from "../../../engine/workspace/index.ts"
import { nameOf } from "../../stores/notebook/contents.ts"
import { useNotebook } from "../../stores/notebook/store.ts"
import { workspace } from "../../stores/workspace/workspace.ts"
import { download } from "../../ui/files.ts"
import { toast } from "../../ui/toast.tsx"

export function downloadTrace(run: CellRun): Promise<void> {
  return exportAs("trace.json", async () => formatTrace(run))
}

/** One cell with its run, or else the whole notebook. */
export function downloadPage(cellId?: string): Promise<void> {
  const { notebook } = useNotebook.getState()
  const cells = notebook.cells.filter(({ id }) => cellId === undefined || id === cellId)
  const { runs, stale } = outputsToSave(workspace.store.getState())
  return exportAs("html", async () =>
    (await import("./standalone.tsx")).standalonePage({ title: nameOf(notebook), cells, runs, stale }),
  )
}

export type ReportFormat = "csv" | "json" | "xml" | "html"

export function downloadReport(grid: Grid, format: ReportFormat): Promise<void> {
  return exportAs(`report.${format}`, async () => {
    if (format === "html")
      return (await import("./standalone.tsx")).reportPage(nameOf(useNotebook.getState().notebook), [grid])
    const { formatCsv, formatJson, formatJunit } = await import("../../../engine/evaluation/formats/index.ts")
    return { csv: formatCsv, json: formatJson, xml: formatJunit }[format]([grid])
  })
}

async function exportAs(ending: string, write: () => Promise<string>): Promise<void> {
  try {
    download(useNotebook.getState().notebook.title, ending, await write())
  } catch (error) {
    toast(`The export failed: ${messageOf(error)}`, { tone: "danger" })
  }
}
