// Any number of notebooks with their outputs, as one JSON file: a backup, or a shared run too long for a link.
import * as v from "valibot"
import { EspalierError } from "../../../engine/index.ts"
import { formatNotebook, parseNotebook } from "../../../engine/notebook/index.ts"
import { decodeText, fromRecording, messageOf, toRecording } from "../../../engine/run/index.ts"
import { formatCount } from "../../ui/format.ts"
import type { Contents } from "../notebook/contents.ts"

const ARCHIVE_VERSION = 1
export const MAX_ARCHIVED = 10_000
const FORMAT = "espalier-notebooks"

export interface Archived extends Contents {
  updatedAt?: number
}

const archive = v.object({ format: v.literal(FORMAT), version: v.number(), notebooks: v.optional(v.unknown()) })
const entry = v.object({
  text: v.string(),
  updatedAt: v.fallback(v.optional(v.pipe(v.number(), v.minValue(0))), undefined),
  recording: v.nullish(v.unknown()),
})

/** One notebook a line. They are never joined into one string, which has a limit. */
export function formatArchive(notebooks: Archived[]): Blob {
  const lines = notebooks.map(({ notebook, outputs, updatedAt }, index) => {
    const recording = outputs && toRecording(notebook.cells, outputs)
    return `${index > 0 ? "," : ""}\n${JSON.stringify({ text: formatNotebook(notebook), updatedAt, recording })}`
  })
  return new Blob([`{"format":"${FORMAT}","version":${ARCHIVE_VERSION},"notebooks":[`, ...lines, "\n]}\n"])
}

/** A notebook that cannot be read is reported among `problems`, and the others are still returned. */
export function readArchive(bytes: Uint8Array): { notebooks: Archived[]; problems: string[] } {
  const notebooks: Archived[] = []
  const problems: string[] = []
  for (const [index, data] of entriesOf(decodeText(bytes)).entries()) {
    try {
      const { success, output } = v.safeParse(entry, data)
      if (!success) throw new EspalierError("invalid-argument", "It has no text.")
      const updatedAt = Math.min(output.updatedAt ?? Infinity, Date.now())
      const read: Archived = { notebook: parseNotebook(output.text), updatedAt }
      notebooks.push(read)
      if (output.recording != null) read.outputs = fromRecording(output.recording, read.notebook.cells)
    } catch (error) {
      problems.push(`Notebook ${index + 1}: ${messageOf(error)}`)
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
