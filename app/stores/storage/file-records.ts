// Notebooks' files in the database. Each notebook has a list of names and hashes, and each content is kept once, for
// as long as some list has its hash.
import { promisifyRequest } from "idb-keyval"
import * as v from "valibot"
import type { Attachment } from "../../../engine/files/index.ts"
import { completion, contentKey, filesKey, startingWith, store } from "./keys.ts"

const VERSION = 1

const fileList = v.object({
  version: v.literal(VERSION),
  files: v.array(v.object({ name: v.string(), hash: v.string() })),
})

/** What cannot be read is left out, with a word on why. */
export function readFiles(id: string): Promise<{ files: Attachment[]; problem?: string }> {
  return store("readonly", async (all) => {
    const list: unknown = await promisifyRequest(all.get(filesKey(id)))
    if (list === undefined) return { files: [] }
    if (!v.is(fileList, list)) {
      return { files: [], problem: "The list of its files is damaged, or a newer version of Espalier saved it." }
    }
    const contents = await Promise.all(
      list.files.map(({ hash }) => promisifyRequest<unknown>(all.get(contentKey(hash)))),
    )
    const files = list.files.flatMap((file, at) => {
      const bytes = contents[at]
      return bytes instanceof ArrayBuffer ? { ...file, content: new Blob([bytes]) } : []
    })
    const lost = list.files.filter((_, at) => !(contents[at] instanceof ArrayBuffer)).map(({ name }) => name)
    return { files, problem: lost.length > 0 ? `The browser has lost ${lost.join(", ")}.` : undefined }
  })
}

/** All of them are written, or none. Only the contents that the database lacks are read. */
export async function writeFiles(id: string, files: Attachment[]): Promise<void> {
  // In a private window, WebKit's database takes no Blob. A transaction cannot wait for one to be read.
  const contents = new Map<string, ArrayBuffer>()
  for (let lacking = await tryWrite(id, files, contents); lacking; lacking = await tryWrite(id, files, contents)) {
    for (const { hash, content } of lacking) contents.set(contentKey(hash), await content.arrayBuffer())
  }
}

/** Writes nothing if it needs more contents than it was given, and says whose. */
function tryWrite(id: string, files: Attachment[], contents: Map<string, ArrayBuffer>): Promise<Attachment[] | void> {
  return store("readwrite", async (all) => {
    const stored = new Set(await promisifyRequest(all.getAllKeys(startingWith(contentKey("")))))
    const lacking = files.filter(({ hash }) => !stored.has(contentKey(hash)) && !contents.has(contentKey(hash)))
    if (lacking.length > 0) return lacking
    const finished = completion(all.transaction)
    if (files.length === 0) all.delete(filesKey(id))
    else all.put({ version: VERSION, files: files.map(({ name, hash }) => ({ name, hash })) }, filesKey(id))
    for (const [key, content] of contents) all.put(content, key)
    await Promise.all([finished, deleteUnused(all, stored)])
  })
}

async function deleteUnused(all: IDBObjectStore, stored: Set<IDBValidKey>): Promise<void> {
  const lists = await promisifyRequest<unknown[]>(all.getAll(startingWith(filesKey(""))))
  // A list that cannot be read may have any of them.
  if (!v.is(v.array(fileList), lists)) return
  const used = new Set<IDBValidKey>(lists.flatMap((list) => list.files.map(({ hash }) => contentKey(hash))))
  for (const key of stored) if (!used.has(key)) all.delete(key)
}
