import { messageOf } from "../engine/errors.ts"
import { decodeText } from "../engine/files/decode-text.ts"
import { checkNotebookSize, MAX_NOTEBOOK_LENGTH, readNotebookFile } from "../engine/notebook/format.ts"
import type { Notebook } from "../engine/notebook/notebook.ts"
import { UsageError } from "./failure.ts"
import { readAtMost } from "./files.ts"

/** Reads the one notebook that a command names. */
export async function openNotebook(paths: string[]): Promise<Notebook> {
  const [path, extra] = paths
  if (path === undefined) throw new UsageError("Name a .ts notebook or a .handlebars file. --help tells more.")
  if (extra !== undefined) throw new UsageError(`Name one file only; ${JSON.stringify(extra)} is one too many.`)
  try {
    const bytes = await readAtMost(path, 4 * MAX_NOTEBOOK_LENGTH)
    checkNotebookSize(bytes.length)
    return readNotebookFile(path, decodeText(bytes))
  } catch (cause) {
    throw new UsageError(`Cannot read ${path}. ${messageOf(cause)}`, { cause })
  }
}
