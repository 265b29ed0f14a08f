// A link's fragment holds a whole notebook, `nb1=`, and may hold a recording, `run1=`, and files, `files1=`: each
// gzipped, in base64url.
import { totalSize } from "../../../engine/files/index.ts"
import { EspalierError } from "../../../engine/index.ts"
import { formatNotebook, MAX_NOTEBOOK_LENGTH, parseNotebook, type Notebook } from "../../../engine/notebook/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import { formatBytes } from "../../ui/format.ts"
import type { Contents } from "../notebook/contents.ts"

/** Chromium opens no longer address. */
export const MAX_LINK_LENGTH = 2_000_000
export const MAX_RECORDING_BYTES = 64_000_000
/** About as much text as packs into a link. */
const MAX_LINKED_BYTES = 5_000_000

/** The fragment, without its `#`. */
export async function writeLink({ notebook, outputs, files }: Contents): Promise<string> {
  const text = formatNotebook(notebook)
  // Editing can take a notebook past the limits on opening one. The sender can do something about that.
  parseNotebook(text)
  const fields = [`nb1=${await pack(text, 4 * MAX_NOTEBOOK_LENGTH)}`]
  if (outputs) {
    const { formatRecording } = await import("./recording.ts")
    fields.push(`run1=${await pack(formatRecording(notebook.cells, outputs), MAX_RECORDING_BYTES)}`)
  }
  if (totalSize(files) > MAX_LINKED_BYTES) {
    throw new EspalierError("limit", `A link may hold ${formatBytes(MAX_LINKED_BYTES)} of files at most.`)
  }
  if (files?.length) {
    const { encodeFiles } = await import("./recording.ts")
    fields.push(`files1=${await pack(JSON.stringify(await encodeFiles(files)), 3 * MAX_LINKED_BYTES)}`)
  }
  return fields.join("&")
}

export function isLink(fragment: string): boolean {
  return /(^|&)nb\d+\b/.test(fragment)
}

/** Throws if the notebook cannot be read. One whose recording or files cannot be read still opens. */
export async function readLink(fragment: string): Promise<Contents> {
  if (fragment.length > MAX_LINK_LENGTH) throw new EspalierError("limit", "This link is too large to open.")
  const notebook = parseNotebook(await unpack(fragment, "nb", "This link", 4 * MAX_NOTEBOOK_LENGTH))
  const problems: string[] = []
  const without =
    (part: string) =>
    (error: unknown): undefined =>
      void problems.push(`The notebook opened without its ${part}. ${messageOf(error)}`)
  const outputs = await readRecording(fragment, notebook).catch(without("outputs"))
  const files = await readFiles(fragment).catch(without("files"))
  return { notebook, outputs, files, problem: problems.join(" ") || undefined }
}

async function readRecording(fragment: string, notebook: Notebook): Promise<Contents["outputs"]> {
  if (!/(^|&)run\d/.test(fragment)) return undefined
  const [text, { parseRecording }] = await Promise.all([
    unpack(fragment, "run", "Its recording", MAX_RECORDING_BYTES),
    import("./recording.ts"),
  ])
  return parseRecording(text, notebook)
}

async function readFiles(fragment: string): Promise<Contents["files"]> {
  if (!/(^|&)files\d/.test(fragment)) return undefined
  const [text, { parseFiles }] = await Promise.all([
    unpack(fragment, "files", "That part of the link", 3 * MAX_LINKED_BYTES),
    import("./recording.ts"),
  ])
  return parseFiles(text)
}

async function pack(text: string, maxBytes: number): Promise<string> {
  const blob = new Blob([text])
  if (blob.size > maxBytes) throw new EspalierError("limit", "This is too large for a link.")
  const bytes = new Uint8Array(
    await new Response(blob.stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer(),
  )
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")
}

async function unpack(fragment: string, field: string, subject: string, maxBytes: number): Promise<string> {
  const [, version, value] = new RegExp(`(?:^|&)${field}(\\d+)=?([^&]*)`).exec(fragment) ?? []
  if (Number(version) > 1) {
    throw new EspalierError("unsupported", `${subject} is from a newer version of Espalier. Reload to update.`)
  }
  let size = 0
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      size += chunk.length
      if (size > maxBytes) throw new RangeError("Too large")
      next.enqueue(chunk)
    },
  })
  try {
    return await new Response(
      inPieces(fromBase64(value)).pipeThrough(new DecompressionStream("gzip")).pipeThrough(limit),
    ).text()
  } catch {
    throw size > maxBytes
      ? new EspalierError("limit", `${subject} is too large to open: it unpacks to over ${formatBytes(maxBytes)}.`)
      : new EspalierError("invalid-argument", `${subject} is cut short or damaged. Ask for it again, or for a file.`)
  }
}

/** Mail and chat wrap long lines, and take a sentence's last marks into a link. */
function fromBase64(value: string): Uint8Array<ArrayBuffer> {
  const base64 = decodeURIComponent(value).replace(/\s|[=.,;:!?)>\]"']{1,8}$/g, "")
  return Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0))
}

/** A piece is unpacked all at once, and may grow a thousandfold. */
function inPieces(bytes: Uint8Array<ArrayBuffer>): ReadableStream<BufferSource> {
  const PIECE = 8192
  let at = 0
  return new ReadableStream({
    pull: (next) => (at < bytes.length ? next.enqueue(bytes.subarray(at, (at += PIECE))) : next.close()),
  })
}
