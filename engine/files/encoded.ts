// Attachments as JSON, in exports and links.
import { fromBase64, toBase64 } from "@exodus/bytes/base64.js"
import * as v from "valibot"
import { EspalierError, messageOf } from "../errors.ts"
import { parse, text } from "../schema.ts"
import { createAttachment, MAX_FILES, withFile, type Attachment } from "./attachment.ts"

const FILES_VERSION = 1
/** Converted between two turns of the event loop. */
const SLICE_BYTES = 750_000

/** UTF-8 stays text, which packs far smaller than its base64. */
type Slice = v.InferOutput<typeof slice>
const slice = v.union([text, v.object({ base64: text })])

type EncodedFiles = v.InferOutput<typeof encodedFiles>
const encodedFiles = v.object({
  version: v.literal(FILES_VERSION),
  /** A file has no slices if an earlier one, in the same link or export, has its hash. */
  files: v.pipe(
    v.array(v.object({ name: text, hash: text, slices: v.optional(v.array(slice)) })),
    v.maxLength(MAX_FILES),
  ),
})

/** `written` gathers the hashes of the contents that have been encoded. */
export async function encodeFiles(
  attachments: readonly Attachment[],
  written = new Set<string>(),
): Promise<EncodedFiles> {
  const files: EncodedFiles["files"] = []
  for (const { name, hash, content } of attachments) {
    files.push({ name, hash, slices: written.has(hash) ? undefined : await slicesOf(content) })
    written.add(hash)
  }
  return { version: FILES_VERSION, files }
}

/** `decoded` gathers the contents by hash. Each hash is checked, since storage is keyed by them. */
export async function decodeFiles(data: unknown, decoded = new Map<string, Attachment>()): Promise<Attachment[]> {
  if (Number((data as Partial<EncodedFiles> | null | undefined)?.version) > FILES_VERSION) {
    throw new EspalierError("unsupported", "Its files are from a newer version of Espalier.")
  }
  try {
    let files: Attachment[] = []
    for (const { name, hash, slices = [] } of parse(encodedFiles, data).files) {
      const file = decoded.get(hash) ?? (await createAttachment(name, new Blob(slices.map(partOf))))
      if (file.hash !== hash) throw new Error(`the content of ${name.slice(0, 100)} has changed`)
      decoded.set(hash, file)
      files = withFile(files, { ...file, name: name.normalize() })
    }
    return files
  } catch (cause) {
    const reason = messageOf(cause).replace(/\.$/, "")
    throw new EspalierError("invalid-argument", `Its files are damaged: ${reason}.`, { cause })
  }
}

async function slicesOf(content: Blob): Promise<Slice[]> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true })
  const slices: Slice[] = []
  for (let at = 0; at < content.size; at += SLICE_BYTES) {
    const bytes = new Uint8Array(await content.slice(at, at + SLICE_BYTES).arrayBuffer())
    const asText = decoder.decode(bytes)
    // JSON takes six characters for a control character, and U+FFFD stands for bytes that are not UTF-8.
    slices.push(/(?![\t\n\r])[\p{Cc}\uFFFD]/u.test(asText) ? { base64: toBase64(bytes) } : asText)
  }
  return slices
}

function partOf(each: Slice): BlobPart {
  return typeof each === "string" ? each : (fromBase64(each.base64) as Uint8Array<ArrayBuffer>)
}
