// Each notebook is two records in IndexedDB. Its text is apart from its outputs, so that typing and listing stay light.
import { createStore, get, promisifyRequest } from "idb-keyval"
import * as v from "valibot"
import { EspalierError, messageOf } from "../../../engine/errors.ts"
import type { Notebook } from "../../../engine/notebook/notebook.ts"
import type { Contents } from "../notebook/contents.ts"
import type { LoadedRuns } from "../workspace/ledger.ts"
import { stringifyGently } from "./stringify-gently.ts"

const RECORD_VERSION = 1
/** In a recording, a token is at `nodes[i].segment.tokens[j]`. */
const TOKEN_DEPTH = 5

// These names must never change: every kept notebook would vanish.
const store = createStore("espalier-notebooks", "records")
const textKey = (id: string): string => `notebook:${id}`
const outputsKey = (id: string): string => `outputs:${id}`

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

/** The recording is JSON text, which can be written in pieces, where an object is copied in one long task. */
const outputsRecord = v.object({ cellIds: v.array(v.string()), recording: v.string() })

export interface Stored {
  id: string
  revision: number
  updatedAt: number
  notebook: Notebook
  stale: string[]
}

export interface Unreadable {
  id: string
  problem: string
  /** As it was found. */
  record: unknown
}

/** Newest first. */
export async function listNotebooks(): Promise<{ notebooks: Stored[]; unreadable: Unreadable[] }> {
  const range = IDBKeyRange.bound(textKey(""), textKey("\uFFFF"))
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
    throw new EspalierError("invalid-argument", "This browser has no such notebook. To send one elsewhere, use Share.")
  }
  const found = interpret(id, record)
  if ("problem" in found)
    throw new EspalierError("invalid-argument", `This notebook cannot be opened. ${found.problem}`)
  return found
}

/** Outputs that cannot be read are left out, with a word on why. */
export async function withOutputs({ id, notebook, stale }: Stored): Promise<Contents> {
  try {
    const record: unknown = await get(outputsKey(id), store)
    if (record === undefined) return { notebook }
    if (!v.is(outputsRecord, record)) throw new EspalierError("invalid-argument", "Their record is damaged.")
    const { fromRecording, parseOrNothing } = await import("./recording.ts")
    const outputs = fromRecording(parseOrNothing(record.recording), record.cellIds)
    return { notebook, outputs: { ...outputs, stale: Object.fromEntries(stale.map((cellId) => [cellId, true])) } }
  } catch (error) {
    return { notebook, problem: `The notebook opened without its outputs. ${messageOf(error)}` }
  }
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

export async function writeOutputs(id: string, { cells }: Notebook, outputs: LoadedRuns): Promise<void> {
  const cellIds = cells.map((each) => each.id)
  const { toRecording } = await import("./recording.ts")
  const recording = await stringifyGently(toRecording(cellIds, outputs), TOKEN_DEPTH)
  await store("readwrite", (all) => {
    all.put({ cellIds, recording }, outputsKey(id))
    return completion(all.transaction)
  })
}

export async function addNotebook(id: string, { notebook, outputs }: Contents, updatedAt = Date.now()): Promise<void> {
  await writeText({ id, revision: 0, updatedAt, notebook, stale: Object.keys(outputs?.stale ?? {}) })
  if (outputs) await writeOutputs(id, notebook, outputs)
}

/** Returns a function that puts the notebook back. */
export async function deleteNotebook(id: string): Promise<() => Promise<void>> {
  const keys = [textKey(id), outputsKey(id)]
  const records = await store("readwrite", async (all) => {
    const found = Promise.all(keys.map((key) => promisifyRequest<unknown>(all.get(key))))
    for (const key of keys) all.delete(key)
    return (await Promise.all([found, completion(all.transaction)]))[0]
  })
  return () =>
    store("readwrite", (all) => {
      for (const [index, key] of keys.entries()) if (records[index] !== undefined) all.put(records[index], key)
      return completion(all.transaction)
    })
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

/** A full disk shows only as the transaction aborts, after each of its requests has succeeded. */
function completion(transaction: IDBTransaction): Promise<void> {
  return new Promise((resolve, reject) => {
    transaction.addEventListener("complete", () => resolve())
    transaction.addEventListener("abort", () => reject(transaction.error ?? new Error("The write was cut short.")))
  })
}
