// Notebooks in and out of the browser, as files. What comes in is always added, and never replaces anything.
import { findFile } from "../../../engine/files/index.ts"
import { EspalierError } from "../../../engine/index.ts"
import { checkNotebookSize, formatNotebook, readNotebookFile } from "../../../engine/notebook/index.ts"
import { createId, messageOf } from "../../../engine/run/index.ts"
import { chooseFiles, download } from "../../ui/files.ts"
import { formatBytes, formatCount } from "../../ui/format.ts"
import { ARCHIVE_FORMAT, formatArchive, type ArchiveContents, type Archived } from "../notebook/archive.ts"
import type { Contents } from "../notebook/contents.ts"
import { readArchiveFile, readText } from "../workspace/reader.ts"
import { addNotebook, explainFailure, listNotebooks, withContents, type Stored } from "./database.ts"
import { addressOf, flush, keep, openDraft } from "./session.ts"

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

/** Data comes as `.txt` and `.json` too, and a module to import as `.ts`, so those are told apart by their text. */
export async function isNotebookFile(file: File): Promise<boolean> {
  const ending = endingOf(file)
  const isCode = /[jt]s$/.test(ending ?? "")
  if (ending !== ".txt" && ending !== ".json" && !isCode) return ending !== undefined
  // The marks are ASCII, which UTF-16 pads with zeros.
  const start = (await file.slice(0, isCode ? 1_000_000 : 2000).text()).replaceAll("\0", "")
  if (ending === ".json") return start.includes(`"${ARCHIVE_FORMAT}"`)
  return /\/\/ *(%%|espalier notebook)/i.test(start) || (isCode && !/^export\b/m.test(start))
}

/** One notebook is opened, and several are added to the list. None is added a second time. */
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
    const copy = await listByText()
      .then((kept) => findCopy(notebooks[0], kept))
      .catch(() => undefined)
    if (copy) location.assign(addressOf(copy.id))
    else {
      history.pushState(null, "", "#new")
      openDraft(notebooks[0], "new")
      await keep()
    }
    return { opened: true, done: copy && "This notebook had a copy here already.", problem: summarise(problems) }
  }
  const done = notebooks.length > 0 ? await addAll(notebooks, problems) : undefined
  return { done, problem: summarise(problems) }
}

export async function exportAll(): Promise<Report> {
  await flush()
  const { notebooks, unreadable } = await listNotebooks()
  if (notebooks.length === 0) return { problem: "There are no notebooks to export." }
  const all: Archived[] = []
  for (const stored of notebooks) all.push(await withContents(stored))
  const archive = await formatArchive(all)
  if (archive.size > MAX_FILE_BYTES) {
    const size = `The export would take ${formatBytes(archive.size)}, and Import opens ${formatBytes(MAX_FILE_BYTES)} at most.`
    return { problem: `${size} Download the largest files from their notebooks, remove them there, and try again.` }
  }
  download(`notebooks ${new Date().toISOString().slice(0, 10)}`, "espalier.json", archive)
  const damaged = unreadable.length + all.filter(({ problem }) => problem).length
  return {
    done: `Exported ${formatCount(all.length, "notebook")}.`,
    problem:
      damaged > 0 ? `Records that cannot be read were left out, from ${formatCount(damaged, "notebook")}.` : undefined,
  }
}

function endingOf({ name }: File): string | undefined {
  return ENDINGS.find((ending) => name.toLowerCase().endsWith(ending))
}

async function readFile(file: File): Promise<ArchiveContents> {
  const ending = endingOf(file)
  if (!ending) {
    const opens = "Espalier opens .ts notebooks, .handlebars files and its own .json exports."
    throw new EspalierError("unsupported", `${opens} To read it in a cell, attach it under Files.`)
  }
  if (file.size > MAX_FILE_BYTES) throw new EspalierError("limit", `It is larger than ${formatBytes(MAX_FILE_BYTES)}.`)
  if (ending === ".json") return readArchiveFile(file)
  checkNotebookSize(file.size)
  return { notebooks: [{ notebook: readNotebookFile(file.name, await readText(file)) }], problems: [] }
}

async function addAll(notebooks: Archived[], problems: string[]): Promise<string> {
  let added = 0
  let known = 0
  try {
    const kept = await listByText()
    for (const each of notebooks) {
      if (await findCopy(each, kept)) known++
      else await addNotebook(createId(), each, each.updatedAt).then(() => added++)
    }
  } catch (error) {
    problems.unshift(`The import stopped. ${explainFailure(error)}`)
  }
  return `Imported ${formatCount(added, "notebook")}.${known > 0 ? ` ${formatCount(known, "notebook")} had a copy here already.` : ""}`
}

async function listByText(): Promise<Map<string, Stored[]>> {
  await flush()
  const byText = new Map<string, Stored[]>()
  for (const stored of (await listNotebooks()).notebooks) {
    const text = formatNotebook(stored.notebook)
    byText.set(text, [...(byText.get(text) ?? []), stored])
  }
  return byText
}

/** A kept notebook that has the same text, and every one of the runs and files. */
async function findCopy(imported: Contents, kept: Map<string, Stored[]>): Promise<Stored | undefined> {
  const runsOf = ({ notebook, outputs }: Contents): (string | undefined)[] =>
    notebook.cells.map(({ id }) => {
      const run = outputs?.runs[id]
      return run && [run.startedAt, run.seed, run.nodes.length, run.outputs.length].join()
    })
  const wanted = runsOf(imported)
  for (const stored of kept.get(formatNotebook(imported.notebook)) ?? []) {
    const contents = await withContents(stored)
    const hasFiles = (imported.files ?? []).every(
      ({ name, hash }) => findFile(contents.files ?? [], name)?.hash === hash,
    )
    const present = runsOf(contents)
    if (hasFiles && wanted.every((run, index) => run === undefined || run === present[index])) return stored
  }
  return undefined
}

export function summarise(problems: string[]): string | undefined {
  const more = problems.length > PROBLEMS_SHOWN ? [`And ${problems.length - PROBLEMS_SHOWN} more.`] : []
  return [...problems.slice(0, PROBLEMS_SHOWN), ...more].join(" ") || undefined
}
