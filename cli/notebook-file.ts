import { createReadStream } from "node:fs"
import { buffer } from "node:stream/consumers"
import { messageOf } from "../engine/errors.ts"
import { MAX_NOTEBOOK_LENGTH, readNotebookFile } from "../engine/notebook/format.ts"
import type { Notebook } from "../engine/notebook/notebook.ts"
import { UsageError } from "./failure.ts"

const PROBLEMS: Record<string, string> = {
  ENOENT: "There is no such file.",
  EISDIR: "That is a folder.",
  EACCES: "You may not read it.",
}

/** Reads the one notebook that a command names. */
export async function openNotebook(paths: string[]): Promise<Notebook> {
  const [path, extra] = paths
  if (path === undefined) throw new UsageError("Name a .ts notebook or a .handlebars file. --help tells more.")
  if (extra !== undefined) throw new UsageError(`Name one file only; ${JSON.stringify(extra)} is one too many.`)
  try {
    // One byte past the limit is enough to be refused, however large the file.
    return readNotebookFile(path, await buffer(createReadStream(path, { end: 4 * MAX_NOTEBOOK_LENGTH })))
  } catch (cause) {
    const problem = PROBLEMS[(cause as NodeJS.ErrnoException).code ?? ""] ?? messageOf(cause)
    throw new UsageError(`Cannot read ${path}. ${problem}`, { cause })
  }
}
