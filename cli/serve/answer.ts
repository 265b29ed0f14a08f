import type { Notebook } from "../../engine/notebook/notebook.ts"
import { toJsonText } from "../../engine/program/json-text.ts"
import { TextStream, type StreamEvent } from "../../engine/program/text-stream.ts"
import { runNotebook, type NotebookHost } from "../../engine/workspace/run-notebook.ts"
import { diskFiles, type FilePlaces } from "../files.ts"
import { terminalIndexer } from "../indexer.ts"
import { diskModules } from "../modules.ts"
import { blamingCells } from "../uncaught.ts"

export interface ServedNotebook {
  notebook: Notebook
  files: FilePlaces
}

/** One request's run of the notebook. */
export interface ServedRun extends Required<Pick<NotebookHost, "runner" | "search" | "inputs" | "signal">> {
  seed?: number
  log: (line: string) => void
  onEvent?: (event: StreamEvent) => void
}

/** Requests share it, so that each finds the notebook's index made. */
const loadIndexer = terminalIndexer(process)

/** The last cell's value, as JSON text. */
export async function answer(
  { notebook, files }: ServedNotebook,
  { log, onEvent, ...host }: ServedRun,
): Promise<string> {
  const value = await blamingCells((onKernel) =>
    runNotebook(notebook, {
      ...host,
      openFile: diskFiles(files),
      loadIndexer,
      importModule: diskModules(files),
      onKernel,
      onTrace: onEvent && new TextStream(onEvent).hear,
      onOutput: (output) => output.type === "log" && log(output.text),
    }),
  )
  return toJsonText(value) ?? "null"
}
