// Notebooks' files in the database. Each notebook has a list of names and hashes, and each content is kept once, for
// as long as some list has its hash.
import { promisifyRequest } from "idb-keyval"
import * as v from "valibot"
import type { Attachment } from "../../../engine/files/index.ts"
import { completion, contentKey, filesKey, startingWith, store } from "./keys.ts"

const VERSION = 1

/** A Blob goes in and out with no copy on the page's thread. In a private window, WebKit's database takes only bytes. */
type Content = Blob | ArrayBuffer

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
    const isKept = (content: unknown): content is Content => content instanceof Blob || content instanceof ArrayBuffer
    const files = list.files.flatMap((file, at) =>
      isKept(contents[at]) ? { ...file, content: new Blob([contents[at]]) } : [],
    )
    const lost = list.files.filter((_, at) => !isKept(contents[at])).map(({ name }) => name)
    return { files, problem: lost.length > 0 ? `The browser has lost ${lost.join(", ")}.` : undefined }
  })
}

/** All of them are written, or none. */
export async function writeFiles(id: string, files: Attachment[]): Promise<void> {
  const write = (contents: Content[]): Promise<void> =>
    store("readwrite", async (all) => {
      const finished = completion(all.transaction)
      if (files.length === 0) all.delete(filesKey(id))
      else all.put({ version: VERSION, files: files.map(({ name, hash }) => ({ name, hash })) }, filesKey(id))
      const byKey = new Map(files.map(({ hash }, at) => [contentKey(hash), contents[at]]))
      await Promise.all([finished, updateContents(all, byKey)])
    })
  try {
    await write(files.map(({ content }) => content))
  } catch (error) {
    if ((error as DOMException | null)?.name === "QuotaExceededError") throw error
    await write(await Promise.all(files.map(({ content }) => content.arrayBuffer())))
  }
}

/** Adds those that are new, and deletes those that no list has. */
async function updateContents(all: IDBObjectStore, added: Map<IDBValidKey, Content>): Promise<void> {
  const [lists, keys] = await Promise.all([
    promisifyRequest<unknown[]>(all.getAll(startingWith(filesKey("")))),
    promisifyRequest(all.getAllKeys(startingWith(contentKey("")))),
  ])
  for (const key of keys) added.delete(key)
  for (const [key, content] of added) all.put(content, key)
  // A list that cannot be read may have any of them.
  if (!v.is(v.array(fileList), lists)) return
  const used = new Set<IDBValidKey>(lists.flatMap((list) => list.files.map(({ hash }) => contentKey(hash))))
  for (const key of keys) if (!used.has(key)) all.delete(key)
}
