// A notebook's file: any bytes, under a name.
import * as v from "valibot"
import { EspalierError } from "../errors.ts"
import { toHex } from "../text.ts"
import { checkSize, listNames } from "./problem.ts"

export const MAX_FILES = 200
/** In base64, this much still fits in an export that can be imported. */
const MAX_TOTAL_BYTES = 300_000_000
const MAX_NAME_LENGTH = 255
/** Hashed between two turns of the event loop. */
const SLICE_BYTES = 1_000_000

/** What a run's record keeps of a file that it read. */
export interface FileStamp extends v.InferOutput<typeof fileStamp> {}
export const fileStamp = v.object({
  name: v.string(),
  /** The content's SHA-256, in hexadecimal. Absent if there was no such file. */
  hash: v.optional(v.string()),
})

export interface Attachment extends Required<FileStamp> {
  content: Blob
}

export async function createAttachment(name: string, content: Blob): Promise<Attachment> {
  checkSize(name, content.size)
  const { sha256 } = await import("@noble/hashes/sha2.js")
  const hasher = sha256.create()
  const slices: Blob[] = []
  for (let at = 0; at < content.size; at += SLICE_BYTES) {
    const bytes = new Uint8Array(await content.slice(at, at + SLICE_BYTES).arrayBuffer())
    hasher.update(bytes)
    // A copy, since a file that the person chose cannot be read once it changes on their disk.
    slices.push(new Blob([bytes]))
  }
  const hash = toHex(hasher.digest())
  return { name: name.normalize(), hash, content: new Blob(slices) }
}

/** macOS spells an accent in a file's name otherwise than a keyboard does, and `./` means nothing here. */
export function findFile(files: readonly Attachment[], name: string): Attachment | undefined {
  const wanted = name.normalize().replace(/^\.\//, "")
  return files.find((file) => file.name === wanted)
}

/** Throws if there is none of that name. */
export function attachedFile(files: readonly Attachment[], name: string): Attachment {
  const file = findFile(files, name)
  if (file) return file
  const others = files.length > 0 ? ` It has ${listNames(files.map((each) => each.name))}.` : ""
  const problem = `This notebook has no file ${listNames([name])}.${others} Drop a file on the page to attach it.`
  throw new EspalierError("invalid-argument", problem)
}

/** The files with `added` among them, in order of name. It replaces any of its name. Throws past a limit. */
export function withFile(files: readonly Attachment[], added: Attachment): Attachment[] {
  if (!added.name.trim() || added.name.length > MAX_NAME_LENGTH || /\p{Cc}|^\.\//u.test(added.name)) {
    const rule = `A file's name is one line of 1 to ${MAX_NAME_LENGTH} characters, with no ./ before it.`
    throw new EspalierError("invalid-argument", rule)
  }
  const all = [...files.filter(({ name }) => name !== added.name), added]
  if (all.length > MAX_FILES || totalSize(all) > MAX_TOTAL_BYTES) {
    const limits = `${MAX_FILES} files and ${MAX_TOTAL_BYTES / 1e6} MB`
    throw new EspalierError("limit", `There is no room for ${added.name}: a notebook may have ${limits} in all.`)
  }
  return all.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
}

export function totalSize(files: readonly Attachment[] = []): number {
  return files.reduce((sum, { content }) => sum + content.size, 0)
}

export function areSameFiles(a: readonly FileStamp[] = [], b: readonly FileStamp[] = []): boolean {
  return a.length === b.length && a.every(({ name, hash }, at) => name === b[at].name && hash === b[at].hash)
}
