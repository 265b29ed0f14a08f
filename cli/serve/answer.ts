import type { Notebook } from "../../engine/notebook/notebook.ts"
import { toJsonText } from "../../engine/program/json-text.ts"
import type { Runner } from "../../engine/program/runner.ts"
import { TextStream, type StreamEvent } from "../../engine/program/text-stream.ts"
import type { LoadedModel } from "../../engine/workspace/host.ts"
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
export interface ServedRun extends Required<Pick<NotebookHost, "search" | "inputs" | "signal">> {
  /** For the notebook's model, or another by name. */
  runnerFor: (name?: string) => Runner
  seed?: number
  log: (line: string) => void
  onEvent?: (event: StreamEvent) => void
}

/** Requests share it, so that each finds the notebook's index made. */
const loadIndexer = terminalIndexer(process)

/** The last cell's value, as JSON text. */
export async function answer(
  { notebook, files }: ServedNotebook,
  { runnerFor, log, onEvent, ...host }: ServedRun,
): Promise<string> {
  const models = new Map<string | undefined, LoadedModel>()
  const loadModel = (name: string | undefined): Promise<LoadedModel> => {
    if (!models.has(name)) models.set(name, { name: name ?? "", runner: () => runnerFor(name) })
    return Promise.resolve(models.get(name)!)
  }
  const value = await blamingCells((onKernel) =>
    runNotebook(notebook, {
      ...host,
      loadModel,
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
