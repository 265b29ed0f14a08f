// A notebook's outputs in the database, cut up so that a save costs what changed: an index, a record for each run,
// and batches of nodes, which never change. Version 1 was one record with a whole recording.
import { promisifyRequest } from "idb-keyval"
import * as v from "valibot"
import { EspalierError } from "../../../engine/index.ts"
import {
  createId,
  fieldsOf,
  fromRecording,
  inputValue,
  isWaiting,
  parse,
  parseJson,
  runFields,
  traceNode,
  withStates,
  type CellRun,
  type Outputs,
  type TraceNode,
} from "../../../engine/run/index.ts"
import { isSameRecord } from "../../../engine/workspace/index.ts"
import { stringifyInSlices } from "../../ui/stringify-in-slices.ts"
import { completion, outputsKey, partsOf, store } from "./keys.ts"

const VERSION = 2
/** In a batch, a token is at `[i].segment.tokens[j]`. */
const TOKEN_DEPTH = 4

const index = v.object({
  version: v.literal(VERSION),
  /** A cell's id, its run's id, and a stamp that changes with that run's record. Early indexes have no stamps. */
  runs: v.array(v.tuple([v.string(), v.string(), v.optional(v.string())])),
  inputs: v.array(v.tuple([v.string(), inputValue])),
})
const firstVersion = v.object({ cellIds: v.array(v.string()), recording: v.string() })
// These two are JSON text, which can be written in slices, where an object is copied in one long task.
const runRecord = v.object({ ...runFields, nodes: v.array(v.string()), replayable: v.boolean() })
const batch = v.array(traceNode)

type Saved = Required<Omit<Outputs, "stale">>

interface KnownRun {
  run: CellRun
  json: string
  stamp?: string
}

/** Knows what the database has of one notebook's outputs, and reads or writes only the difference. */
export class RunRecords {
  readonly #id: string
  /** By key. Empty while the database has no index of this version that is known to be whole. */
  #runs = new Map<string, KnownRun>()
  #batches = new Map<string, TraceNode[]>()

  constructor(notebookId: string) {
    this.#id = notebookId
  }

  /** Throws if the records are damaged. */
  async read(): Promise<Saved> {
    const [record, parts] = await store("readonly", async (all) => {
      const read = (key: string): Promise<unknown> => promisifyRequest(all.get(key))
      const [found, keys] = await Promise.all([
        read(outputsKey(this.#id)),
        promisifyRequest(all.getAllKeys(partsOf(this.#id))),
      ])
      const stamps = new Set(v.is(index, found) ? found.runs.flatMap(([, , stamp]) => stamp ?? []) : [])
      const texts = (keys as string[]).map(async (key) => {
        const known = this.#runs.get(key)
        if (known?.stamp !== undefined && stamps.has(known.stamp)) return [key, known.json] as const
        return [key, this.#batches.has(key) ? "" : String(await read(key))] as const
      })
      return [found, await Promise.all(texts)] as const
    })
    if (record === undefined) return { runs: {}, inputs: {} }
    if (v.is(firstVersion, record)) {
      const cells = record.cellIds.map((id) => ({ id }))
      return fromRecording(parseJson(record.recording), cells, { own: true })
    }
    if (Number((record as { version?: unknown } | null)?.version) > VERSION) {
      throw new EspalierError("unsupported", "A newer version of Espalier saved them.")
    }
    try {
      return this.#assemble(parse(index, record), new Map(parts))
    } catch (cause) {
      throw new EspalierError("invalid-argument", "Their record is damaged.", { cause })
    }
  }

  /** All of it is written, or none. */
  async write({ runs, inputs }: Saved): Promise<void> {
    const puts = new Map<string, unknown>()
    const records = new Map<string, KnownRun>()
    for (const run of Object.values(runs)) {
      const key = this.#runKey(run.id)
      const known = this.#runs.get(key)
      const json = known && isSameRecord(known.run, run) ? known.json : formatRun(run)
      if (json !== known?.json) puts.set(key, json)
      records.set(key, { run, json, stamp: (json === known?.json && known.stamp) || createId() })
    }
    const isSame = puts.size === 0 && records.size === this.#runs.size
    const batches = isSame ? this.#batches : this.#batchesFor(Object.values(runs))
    for (const [key, nodes] of batches) {
      if (!this.#batches.has(key)) puts.set(key, await stringifyInSlices(nodes, TOKEN_DEPTH))
    }
    const cellRuns = Object.entries(runs).map(([cellId, { id }]) => [cellId, id, records.get(this.#runKey(id))!.stamp])
    puts.set(outputsKey(this.#id), { version: VERSION, runs: cellRuns, inputs: Object.entries(inputs) })

    const before = [...this.#runs.keys(), ...this.#batches.keys()]
    const wasCleared = await store("readwrite", async (all) => {
      const finished = completion(all.transaction)
      if (before.length === 0) all.delete(partsOf(this.#id))
      else if ((await promisifyRequest(all.count(partsOf(this.#id)))) < before.length) return true
      for (const key of before) if (!records.has(key) && !batches.has(key)) all.delete(key)
      for (const [key, value] of puts) all.put(value, key)
      await finished
      return false
    })
    this.#runs = wasCleared ? new Map() : records
    this.#batches = wasCleared ? new Map() : batches
    if (wasCleared) await this.write({ runs, inputs })
  }

  #assemble({ runs, inputs }: v.InferOutput<typeof index>, texts: Map<string, string>): Saved {
    const batches = new Map<string, TraceNode[]>()
    for (const [key, json] of texts) {
      if (key.startsWith(this.#batchKey(""))) batches.set(key, this.#batches.get(key) ?? parse(batch, parseJson(json)))
    }
    let nodes: Map<string, TraceNode> | undefined
    function readRun(id: string, json: string): CellRun {
      nodes ??= new Map([...batches.values()].flat().map((node) => [node.id, node]))
      return withStates({ ...parse(runRecord, parseJson(json)), id }, nodes)
    }
    const records = new Map<string, KnownRun>()
    const cellRuns = runs.map(([cellId, id, stamp]) => {
      const key = this.#runKey(id)
      const [json = "", known] = [texts.get(key), this.#runs.get(key)]
      const run = known?.json === json ? known.run : readRun(id, json)
      records.set(key, { run, json, stamp })
      return [cellId, run] as const
    })
    this.#runs = records
    this.#batches = batches
    return { runs: Object.fromEntries(cellRuns), inputs: Object.fromEntries(inputs) }
  }

  /** The batches that are still in use, and a new one for each run that has nodes which they lack. */
  #batchesFor(runs: CellRun[]): Map<string, TraceNode[]> {
    const used = new Set(runs.flatMap(({ inherited, nodes }) => [...inherited, ...nodes].map(({ id }) => id)))
    const batches = new Map([...this.#batches].filter(([, nodes]) => nodes.some(({ id }) => used.has(id))))
    for (const nodes of batches.values()) for (const { id } of nodes) used.delete(id)
    for (const { inherited, nodes } of runs) {
      const unsaved = [...inherited, ...nodes].filter(({ id }) => used.delete(id))
      if (unsaved.length > 0) batches.set(this.#batchKey(createId()), unsaved)
    }
    return batches
  }

  #runKey(runId: string): string {
    return `${outputsKey(this.#id)}:run:${runId}`
  }

  #batchKey(batchId: string): string {
    return `${outputsKey(this.#id)}:nodes:${batchId}`
  }
}

function formatRun(run: CellRun): string {
  const replayable = run.replayable ?? isWaiting(run)
  return JSON.stringify({ ...fieldsOf(run), nodes: run.nodes.map(({ id }) => id), replayable })
}
