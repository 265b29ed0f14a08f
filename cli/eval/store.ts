import { readdir, readFile, rm } from "node:fs/promises"
import { join, resolve } from "node:path"
import { hasCode, type Notebook } from "../../engine/notebook/notebook.ts"
import type { EvaluationStore, WorkspaceHost } from "../../engine/workspace/host.ts"
import { cacheFolder, warnOnce, writeWhole, type Warn } from "../disk.ts"

/** Each model that the notebook at `path` is run on has last scores of its own. */
export function diskEvaluations(
  { path, notebook, model }: { path: string; notebook: Notebook; model: string },
  warn?: Warn,
): NonNullable<WorkspaceHost["evaluations"]> {
  const cells = notebook.cells.filter(hasCode)
  const store = fileStore(warn)
  return {
    loadStore: () => Promise.resolve(store),
    keyOf: ({ id }) => JSON.stringify([resolve(path), model, cells.findIndex((cell) => cell.id === id)]),
  }
}

/** A folder for each period, and a file for each entry. */
function fileStore(warn?: Warn): EvaluationStore {
  const root = cacheFolder("evaluations")
  const onWriteError = warnOnce(root, "an evaluation that is cut short has to start over", warn)
  return {
    get: (period, key) => readFile(join(root, String(period), key)).catch(() => undefined),
    set: (period, key, bytes) => writeWhole(join(root, String(period)), key, bytes).catch(onWriteError),
    async deleteBefore(period) {
      const expired = (await readdir(root)).filter((name) => Number(name) < period)
      await Promise.all(expired.map((name) => rm(join(root, name), { recursive: true, force: true })))
    },
  }
}
