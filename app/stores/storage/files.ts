// Notebooks in and out of the browser, as files. What comes in is always added, and never replaces anything.
import { EspalierError, messageOf } from "../../../engine/errors.ts"
import { formatNotebook, readNotebookFile } from "../../../engine/notebook/format.ts"
import { createId } from "../../../engine/notebook/notebook.ts"
import { chooseFiles, download } from "../../ui/files.ts"
import { formatBytes, formatCount } from "../../ui/format.ts"
import { formatArchive, readArchive, type Archived } from "./archive.ts"
import { addNotebook, explainFailure, listNotebooks, withOutputs } from "./database.ts"
import { flush, keep, openDraft } from "./session.ts"

export const MAX_FILE_BYTES = 500_000_000
const ENDINGS = [".ts", ".mts", ".js", ".mjs", ".txt", ".handlebars", ".hbs", ".json"]
const PROBLEMS_SHOWN = 3

/** How it went, in words. */
export interface Report {
  opened?: true
  done?: string
  problem?: string
}

export async function importFiles(): Promise<Report> {
  return openFiles(await chooseFiles({ multiple: true, accept: ENDINGS.join() }))
}

/** One notebook is opened. Several are added to the list, but for those that it has already. */
export async function openFiles(files: File[]): Promise<Report> {
  const notebooks: Archived[] = []
  const problems: string[] = []
  for (const file of files) {
    try {
      const found = await readFile(file)
      notebooks.push(...found.notebooks)
      problems.push(...found.problems.map((problem) => `${file.name}: ${problem}`))
    } catch (error) {
      problems.push(`${file.name} could not be opened. ${messageOf(error)}`)
    }
  }

  if (notebooks.length === 1) {
    history.pushState(null, "", "#new")
    openDraft(notebooks[0], "new")
    await keep()
    return { opened: true, problem: summarise(problems) }
  }
  const done = notebooks.length > 0 ? await addAll(notebooks, problems) : undefined
  return { done, problem: summarise(problems) }
}

export async function exportAll(): Promise<Report> {
  await flush()
  const { notebooks, unreadable } = await listNotebooks()
  if (notebooks.length === 0) return { problem: "There are no notebooks to export." }
  const all: Archived[] = []
  for (const stored of notebooks) all.push({ ...(await withOutputs(stored)), updatedAt: stored.updatedAt })
  download(`notebooks ${new Date().toISOString().slice(0, 10)}`, "espalier.json", formatArchive(all))
  const damaged = unreadable.length + all.filter(({ problem }) => problem).length
  return {
    done: `Exported ${formatCount(all.length, "notebook")}.`,
    problem:
      damaged > 0 ? `Records that cannot be read were left out, from ${formatCount(damaged, "notebook")}.` : undefined,
  }
}

async function readFile(file: File): Promise<ReturnType<typeof readArchive>> {
  const name = file.name.toLowerCase()
  if (!ENDINGS.some((ending) => name.endsWith(ending))) {
    throw new EspalierError("unsupported", "Espalier opens .ts notebooks, .handlebars files and its own .json exports.")
  }
  if (file.size > MAX_FILE_BYTES) throw new EspalierError("limit", `It is larger than ${formatBytes(MAX_FILE_BYTES)}.`)
  const bytes = new Uint8Array(await file.arrayBuffer())
  if (name.endsWith(".json")) return readArchive(bytes)
  return { notebooks: [{ notebook: readNotebookFile(file.name, bytes) }], problems: [] }
}

async function addAll(notebooks: Archived[], problems: string[]): Promise<string> {
  let added = 0
  let known = 0
  try {
    await flush()
    const texts = new Set((await listNotebooks()).notebooks.map(({ notebook }) => formatNotebook(notebook)))
    for (const each of notebooks) {
      if (texts.has(formatNotebook(each.notebook))) known++
      else await addNotebook(createId(), each, each.updatedAt).then(() => added++)
    }
  } catch (error) {
    problems.unshift(`The import stopped. ${explainFailure(error)}`)
  }
  return `Imported ${formatCount(added, "notebook")}.${known > 0 ? ` ${formatCount(known, "notebook")} had a copy here already.` : ""}`
}

function summarise(problems: string[]): string | undefined {
  const more = problems.length > PROBLEMS_SHOWN ? [`And ${problems.length - PROBLEMS_SHOWN} more.`] : []
  return [...problems.slice(0, PROBLEMS_SHOWN), ...more].join(" ") || undefined
}
