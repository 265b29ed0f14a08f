// The notebooks in IndexedDB. A notebook's text is apart from its outputs and files, so that typing and listing stay light.
import { get, promisifyRequest } from "idb-keyval"
import * as v from "valibot"
import { EspalierError } from "../../../engine/index.ts"
import type { Notebook } from "../../../engine/notebook/index.ts"
import { messageOf } from "../../../engine/run/index.ts"
import type { Contents } from "../notebook/contents.ts"
import { readFiles, writeFiles } from "./file-records.ts"
import { completion, outputsKey, partsOf, startingWith, store, textKey } from "./keys.ts"
import type { RunRecords } from "./run-records.ts"

const RECORD_VERSION = 1

const cell = v.object({
  id: v.string(),
  kind: v.picklist(["code", "markdown", "handlebars"]),
  source: v.string(),
  name: v.optional(v.string()),
})

const textRecord = v.object({
  version: v.literal(RECORD_VERSION),
  /** Goes up at each write, so that a tab can tell that another has written. */
  revision: v.number(),
  updatedAt: v.pipe(v.number(), v.minValue(0), v.maxValue(8.64e15)),
  notebook: v.object({ title: v.string(), model: v.optional(v.string()), cells: v.array(cell) }),
  /** Ids of cells. */
  stale: v.array(v.string()),
})

export interface Stored {
  id: string
  revision: number
  updatedAt: number
  notebook: Notebook
  stale: string[]
}

export interface StoredContents extends Stored, Contents {
  /** What has been read of its outputs, so that the next read or write costs only the difference. */
  records?: RunRecords
}

export interface Unreadable {
  id: string
  problem: string
  /** As it was found. */
  record: unknown
}

/** Newest first. */
export async function listNotebooks(): Promise<{ notebooks: Stored[]; unreadable: Unreadable[] }> {
  const range = startingWith(textKey(""))
  const [keys, records] = await store("readonly", (all) =>
    Promise.all([promisifyRequest(all.getAllKeys(range)), promisifyRequest<unknown[]>(all.getAll(range))]),
  )
  const found = keys.map((key, index) => interpret((key as string).slice(textKey("").length), records[index]))
  return {
    notebooks: found.filter((each) => "notebook" in each).sort((a, b) => b.updatedAt - a.updatedAt),
    unreadable: found.filter((each) => "problem" in each),
  }
}

export async function readText(id: string): Promise<Stored> {
  const record: unknown = await get(textKey(id), store)
  if (record === undefined) {
    const problem = "This browser has no such notebook: it was deleted, or is kept in another browser."
    throw new EspalierError("invalid-argument", `${problem} To send one elsewhere, use Share.`)
  }
  const found = interpret(id, record)
  if ("problem" in found)
    throw new EspalierError("invalid-argument", `This notebook cannot be opened. ${found.problem}`)
  return found
}

/** With its outputs and files. What cannot be read is left out, with a word on why. */
export async function withContents(stored: Stored, records?: RunRecords): Promise<StoredContents> {
  const [contents, { files, problem }] = await Promise.all([withOutputs(stored, records), readFiles(stored.id)])
  return { ...contents, files, problem: [contents.problem, problem].filter(Boolean).join(" ") || undefined }
}

async function withOutputs(stored: Stored, records?: RunRecords): Promise<StoredContents> {
  try {
    records ??= await runRecordsOf(stored.id)
    const stale = Object.fromEntries(stored.stale.map((cellId) => [cellId, true] as const))
    return { ...stored, records, outputs: { ...(await records.read()), stale } }
  } catch (error) {
    return { ...stored, problem: `The notebook opened without its outputs. ${messageOf(error)}` }
  }
}

/** The code for outputs loads only once there are some to read or write. */
export async function runRecordsOf(id: string): Promise<RunRecords> {
  return new (await import("./run-records.ts")).RunRecords(id)
}

/** Writes the next revision. Returns false, and writes nothing, if another tab has written since `revision`. */
export function writeText({ id, revision, ...fields }: Stored, { unchecked = false } = {}): Promise<boolean> {
  return store("readwrite", async (all) => {
    const finished = completion(all.transaction)
    const found: Partial<Stored> | undefined = unchecked ? undefined : await promisifyRequest(all.get(textKey(id)))
    const current = (found?.revision ?? revision) === revision
    if (current) all.put({ version: RECORD_VERSION, revision: revision + 1, ...fields }, textKey(id))
    // A page that is closing never gets to commit by itself.
    all.transaction.commit()
    await finished
    return current
  })
}

export async function addNotebook(
  id: string,
  { notebook, outputs, files }: Contents,
  updatedAt = Date.now(),
): Promise<void> {
  await writeText({ id, revision: 0, updatedAt, notebook, stale: Object.keys(outputs?.stale ?? {}) })
  if (files?.length) await writeFiles(id, files)
  if (outputs) await (await runRecordsOf(id)).write({ inputs: {}, ...outputs })
}

/** Returns a function that puts the notebook back. */
export async function deleteNotebook(id: string): Promise<() => Promise<void>> {
  const { files } = await readFiles(id)
  const keys: IDBValidKey[] = [textKey(id), outputsKey(id)]
  const records = await store("readwrite", async (all) => {
    keys.push(...(await promisifyRequest(all.getAllKeys(partsOf(id)))))
    const found = Promise.all(keys.map((key) => promisifyRequest<unknown>(all.get(key))))
    for (const key of keys) all.delete(key)
    return (await Promise.all([found, completion(all.transaction)]))[0]
  })
  await writeFiles(id, [])
  return async () => {
    await writeFiles(id, files)
    await store("readwrite", (all) => {
      for (const [index, key] of keys.entries()) if (records[index] !== undefined) all.put(records[index], key)
      return completion(all.transaction)
    })
  }
}

/** In plain words, as a sentence. */
export function explainFailure(error: unknown): string {
  if (error instanceof EspalierError) return error.message
  const name = (error as Error | null)?.name
  if (name === "QuotaExceededError") return "The disk is full, or the browser gives this site no more room."
  if (name === "SecurityError" || error instanceof TypeError) return "The browser blocks this site's storage."
  return `The browser's storage failed: ${messageOf(error)}`
}

function interpret(id: string, record: unknown): Stored | Unreadable {
  const { success, output } = v.safeParse(textRecord, record)
  if (success) {
    const { revision, updatedAt, notebook, stale } = output
    return { id, revision, updatedAt, notebook, stale }
  }
  const isNewer = Number((record as { version?: unknown } | null)?.version) > RECORD_VERSION
  return { id, record, problem: isNewer ? "A newer version of Espalier saved it." : "Its record is damaged." }
}
