// Any number of notebooks with their outputs and files, as one JSON file: a backup, or a shared run too long for a link.
import * as v from "valibot"
import { decodeFiles, encodeFiles, type Attachment } from "../../../engine/files/index.ts"
import { EspalierError } from "../../../engine/index.ts"
import { formatNotebook, parseNotebook } from "../../../engine/notebook/index.ts"
import { fromRecording, messageOf, toRecording } from "../../../engine/run/index.ts"
import { formatCount } from "../../ui/format.ts"
import { jsonSlices } from "../../ui/stringify-in-slices.ts"
import type { Contents } from "./contents.ts"

const ARCHIVE_VERSION = 1
export const MAX_ARCHIVED = 10_000
export const ARCHIVE_FORMAT = "espalier-notebooks"
/** In an entry, a slice of a file is at `files.files[i].slices[j]`. */
const SLICE_DEPTH = 5

export interface Archived extends Contents {
  updatedAt?: number
}

export interface ArchiveContents {
  notebooks: Archived[]
  problems: string[]
}

const archive = v.object({ format: v.literal(ARCHIVE_FORMAT), version: v.number(), notebooks: v.optional(v.unknown()) })
const entry = v.object({
  text: v.string(),
  updatedAt: v.fallback(v.optional(v.pipe(v.number(), v.minValue(0))), undefined),
  recording: v.nullish(v.unknown()),
  files: v.nullish(v.unknown()),
})

/** One notebook a line. They are never joined into one string, which has a limit. */
export async function formatArchive(notebooks: Archived[]): Promise<Blob> {
  const parts: BlobPart[] = []
  const written = new Set<string>()
  for (const { notebook, outputs, files: attached, updatedAt } of notebooks) {
    const recording = outputs && toRecording(notebook.cells, outputs)
    const files = attached?.length ? await encodeFiles(attached, written) : undefined
    const line = { text: formatNotebook(notebook), updatedAt, recording, files }
    parts.push(parts.length > 0 ? ",\n" : "\n")
    for await (const slice of jsonSlices(line, SLICE_DEPTH)) parts.push(new Blob([slice]))
  }
  return new Blob([`{"format":"${ARCHIVE_FORMAT}","version":${ARCHIVE_VERSION},"notebooks":[`, ...parts, "\n]}\n"])
}

/** A notebook that cannot be read is reported among `problems`, and the others are still returned. */
export async function readArchive(text: string): Promise<ArchiveContents> {
  const notebooks: Archived[] = []
  const problems: string[] = []
  const decoded = new Map<string, Attachment>()
  for (const [index, data] of entriesOf(text).entries()) {
    const report = (error: unknown): undefined => void problems.push(`Notebook ${index + 1}: ${messageOf(error)}`)
    try {
      const { success, output } = v.safeParse(entry, data)
      if (!success) throw new EspalierError("invalid-argument", "It has no text.")
      const updatedAt = Math.min(output.updatedAt ?? Infinity, Date.now())
      const read: Archived = { notebook: parseNotebook(output.text), updatedAt }
      notebooks.push(read)
      if (output.files != null) read.files = await decodeFiles(output.files, decoded).catch(report)
      if (output.recording != null) read.outputs = fromRecording(output.recording, read.notebook.cells)
    } catch (error) {
      report(error)
    }
  }
  return { notebooks, problems }
}

function entriesOf(text: string): unknown[] {
  let data: unknown
  try {
    data = JSON.parse(text)
  } catch (cause) {
    throw new EspalierError("invalid-argument", `It is cut short, or is not JSON: ${messageOf(cause)}`, { cause })
  }
  if (v.is(archive, data) && data.version > ARCHIVE_VERSION) {
    throw new EspalierError("unsupported", "It is from a newer version of Espalier.")
  }
  if (!v.is(archive, data) || !Array.isArray(data.notebooks)) {
    throw new EspalierError("invalid-argument", "It is not a file of notebooks that Espalier exported.")
  }
  if (data.notebooks.length > MAX_ARCHIVED) {
    throw new EspalierError("limit", `A file may hold ${formatCount(MAX_ARCHIVED, "notebook")} at most.`)
  }
  return data.notebooks
}
