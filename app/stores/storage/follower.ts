// A notebook that another tab is editing. This tab shows what that one saves, and hands it the work that is done here.
import { areSameFiles } from "../../../engine/files/index.ts"
import type { CellRun, InputValue } from "../../../engine/run/index.ts"
import { isSameRecord, outputsToSave } from "../../../engine/workspace/index.ts"
import { followNotebook } from "../notebook/store.ts"
import { workspace } from "../workspace/workspace.ts"
import { readText, withContents, type StoredContents } from "./database.ts"

/** Runs that have ended, by cell id, and what has been typed in fields, by name. A field that was reset is `undefined`. */
export interface Work {
  runs: Record<string, CellRun>
  inputs: Record<string, InputValue | undefined>
}

export class Follower {
  readonly #send: (work: Work) => void
  readonly #unsubscribe: () => void
  #stored: StoredContents
  /** What the other tab has, or has been sent. */
  #known: Work
  /** What was done here, until the database has it. */
  #own: Work = { runs: {}, inputs: {} }
  #refreshing: Promise<unknown> = Promise.resolve()
  #isClosed = false

  constructor(stored: StoredContents, send: (work: Work) => void) {
    this.#stored = stored
    this.#known = { runs: {}, inputs: {}, ...stored.outputs }
    this.#send = send
    this.#unsubscribe = workspace.store.subscribe(() => this.#handOver())
    this.#handOver()
  }

  /** Shows what the database has now, with the work done here on top. It gives the former. */
  refresh(): Promise<StoredContents> {
    const refreshed = this.#refreshing.then(() => this.#read())
    this.#refreshing = refreshed.catch(() => {})
    return refreshed
  }

  close(): void {
    this.#isClosed = true
    this.#unsubscribe()
  }

  async #read(): Promise<StoredContents> {
    const stored = (this.#stored = await withContents(await readText(this.#stored.id), this.#stored.records))
    if (this.#isClosed) return stored
    const { runs = {}, inputs = {}, stale } = stored.outputs ?? {}
    const isSaved = (run: CellRun, saved?: CellRun): boolean =>
      saved !== undefined && (saved.id === run.id ? !saved.unfinished : saved.startedAt > run.startedAt)
    this.#own = {
      runs: pick(this.#own.runs, (run, cellId) => !isSaved(run, runs[cellId])),
      inputs: pick(this.#own.inputs, (value, name) => inputs[name] !== value),
    }
    followNotebook(stored.notebook)
    if (!areSameFiles(stored.files, workspace.store.getState().files)) workspace.setFiles(stored.files ?? [])
    this.#known = { runs: { ...runs, ...this.#own.runs }, inputs: { ...inputs, ...this.#own.inputs } }
    const typed = pick(this.#known.inputs, (value) => value !== undefined) as Record<string, InputValue>
    workspace.follow({ runs: this.#known.runs, inputs: typed, stale })
    return stored
  }

  #handOver(): void {
    const { runs, inputs } = outputsToSave(workspace.store.getState())
    const fields = Object.keys({ ...this.#known.inputs, ...inputs }).map((name) => [name, inputs[name]] as const)
    const work = {
      runs: pick(runs, (run, cellId) => run.status !== "running" && !isSameRecord(run, this.#known.runs[cellId])),
      inputs: pick(Object.fromEntries(fields), (value, name) => value !== this.#known.inputs[name]),
    }
    if (Object.keys({ ...work.runs, ...work.inputs }).length === 0) return
    this.#known = merge(this.#known, work)
    this.#own = merge(this.#own, work)
    this.#send(work)
  }
}

/** For the tab that edits the notebook. */
export function takeWork({ runs, inputs }: Work): void {
  for (const [name, value] of Object.entries(inputs)) workspace.setInput(name, value)
  for (const [cellId, run] of Object.entries(runs)) workspace.adopt(cellId, run)
}

function merge(earlier: Work, later: Work): Work {
  return { runs: { ...earlier.runs, ...later.runs }, inputs: { ...earlier.inputs, ...later.inputs } }
}

function pick<Value>(record: Record<string, Value>, keeps: (value: Value, key: string) => boolean): typeof record {
  return Object.fromEntries(Object.entries(record).filter(([key, value]) => keeps(value, key)))
}
