// A link's fragment holds a whole notebook, `nb1=`, and may hold a recording, `run1=` or `run2=`, and files, `files1=`.
// All are in base64url. Version 1 of each is gzipped text, and version 2 is packed by packing/pack.ts.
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
  const fields = [`nb1=${await gzipped(text, 4 * MAX_NOTEBOOK_LENGTH)}`]
  if (outputs) {
    const [{ formatRecording }, { pack }] = await Promise.all([import("./recording.ts"), import("./packing/pack.ts")])
    const recording = formatRecording(notebook.cells, outputs)
    const packed = pack(recording, asReceived(text))
    fields.push(packed ? `run2=${toBase64(packed)}` : `run1=${await gzipped(recording, MAX_RECORDING_BYTES)}`)
  }
  if (totalSize(files) > MAX_LINKED_BYTES) {
    throw new EspalierError("limit", `A link may hold ${formatBytes(MAX_LINKED_BYTES)} of files at most.`)
  }
  if (files?.length) {
    const { encodeFiles } = await import("./recording.ts")
    fields.push(`files1=${await gzipped(JSON.stringify(await encodeFiles(files)), 3 * MAX_LINKED_BYTES)}`)
  }
  return fields.join("&")
}

export function isLink(fragment: string): boolean {
  return fieldsOf(fragment).has("nb")
}

/** Throws if the notebook cannot be read. One whose recording or files cannot be read still opens. */
export async function readLink(fragment: string): Promise<Contents> {
  if (fragment.length > MAX_LINK_LENGTH) throw new EspalierError("limit", "This link is too large to open.")
  const fields = fieldsOf(fragment)
  const text = await readField(fields.get("nb"), "This link", 4 * MAX_NOTEBOOK_LENGTH)
  const notebook = parseNotebook(text)
  const problems: string[] = []
  const without =
    (part: string) =>
    (error: unknown): undefined =>
      void problems.push(`The notebook opened without its ${part}. ${messageOf(error)}`)
  const outputs = await readRecording(fields.get("run"), notebook, text).catch(without("outputs"))
  const files = await readFiles(fields.get("files")).catch(without("files"))
  return { notebook, outputs, files, problem: problems.join(" ") || undefined }
}

async function readRecording(
  field: LinkField | undefined,
  notebook: Notebook,
  text: string,
): Promise<Contents["outputs"]> {
  if (!field) return undefined
  const [{ parseRecording }, packing] = await Promise.all([
    import("./recording.ts"),
    field.version === 2 ? import("./packing/pack.ts") : undefined,
  ])
  const unpack = packing && ((bytes: Uint8Array) => packing.unpack(bytes, text))
  return parseRecording(await readField(field, "Its recording", MAX_RECORDING_BYTES, unpack), notebook)
}

async function readFiles(field: LinkField | undefined): Promise<Contents["files"]> {
  if (!field) return undefined
  const [text, { parseFiles }] = await Promise.all([
    readField(field, "That part of the link", 3 * MAX_LINKED_BYTES),
    import("./recording.ts"),
  ])
  return parseFiles(text)
}

interface LinkField {
  version: number
  base64: string
}

/** By name. On its way a link is escaped for HTML, URLs, JSON or Markdown, wrapped, and given a sentence's last marks. */
function fieldsOf(fragment: string): Map<string, LinkField> {
  const plain = fragment
    .replace(/(?:%(?:25)*|\\u00)([\da-f]{2})/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    .replace(/&(?:amp;|#0*38;|#x26;)+/gi, "&")
    .replace(/&(?:#0*61|#x3d|equals);/gi, "=")
    .replace(/[\s\\]/g, "")
  const fields = new Map<string, LinkField>()
  for (const part of plain.split("&").reverse()) {
    const [, name, version, value] = /^([a-z]+)(\d+)\b=?(.*)$/.exec(part) ?? []
    if (name) fields.set(name, { version: Number(version), base64: value.replace(/[=.,;:!?)>\]"']{1,8}$/, "") })
  }
  return fields
}

/** The text as the receiver's `Response` decodes it. */
function asReceived(text: string): string {
  return new TextDecoder().decode(new TextEncoder().encode(text))
}

async function gzipped(text: string, maxBytes: number): Promise<string> {
  const blob = new Blob([text])
  if (blob.size > maxBytes) throw new EspalierError("limit", "This is too large for a link.")
  return toBase64(
    new Uint8Array(await new Response(blob.stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer()),
  )
}

/** A field is gzipped, unless there is an `unpack` for its version. */
async function readField(
  field: LinkField | undefined,
  subject: string,
  maxBytes: number,
  unpack?: (bytes: Uint8Array) => string,
): Promise<string> {
  if (field && field.version > 1 && !unpack) {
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
    const bytes = fromBase64(field?.base64 ?? "")
    if (unpack) return unpack(bytes)
    return await new Response(inPieces(bytes).pipeThrough(new DecompressionStream("gzip")).pipeThrough(limit)).text()
  } catch {
    throw size > maxBytes
      ? new EspalierError("limit", `${subject} is too large to open: it unpacks to over ${formatBytes(maxBytes)}.`)
      : new EspalierError("invalid-argument", `${subject} is cut short or damaged. Ask for it again, or for a file.`)
  }
}

function toBase64(bytes: Uint8Array): string {
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")
}

function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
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
