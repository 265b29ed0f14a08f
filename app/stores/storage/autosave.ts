// Follows the open notebook and its runs, and writes what has changed.
import { shallow } from "zustand/shallow"
import type { Notebook } from "../../../engine/notebook/notebook.ts"
import { useNotebook } from "../notebook/store.ts"
import type { LoadedRuns } from "../workspace/ledger.ts"
import { isRunnable } from "../workspace/stale.ts"
import { useRuns } from "../workspace/store.ts"
import { explainFailure, writeOutputs, writeText, type Stored } from "./database.ts"

/** From a change to its write. Later changes do not put it off. */
const DELAY_MS = 300
const RETRY_MS = 5000

export interface Snapshot {
  notebook: Notebook
  outputs: Required<LoadedRuns>
}

export type Place = Pick<Stored, "id" | "revision">

export type SaveState =
  | { phase: "saving" | "saved" }
  /** `textIsSafe`: only the outputs could not be written. */
  | { phase: "failed"; reason: string; textIsSafe: boolean }

export interface AutosaveEvents {
  onState(state: SaveState): void
  /** Another tab has written to this notebook. Nothing was overwritten, and nothing more will be written. */
  onClash(): void
}

/** The open notebook. A cell that is running counts with its run before. */
export function currentContents(): Snapshot {
  const { runs, previous, stale, inputs } = useRuns.getState()
  const { notebook } = useNotebook.getState()
  const finished = notebook.cells.filter(isRunnable).flatMap(({ id }) => {
    const run = runs[id]?.status === "running" ? previous[id] : runs[id]
    return run ? [[id, run] as const] : []
  })
  return { notebook, outputs: { runs: Object.fromEntries(finished), stale, inputs } }
}

export class Autosave {
  readonly #events: AutosaveEvents
  readonly #unsubscribe: (() => void)[]
  #place: Place
  #latest = currentContents()
  /** What the database has. */
  #written: { notebook?: Notebook; stale?: object; runs?: object; inputs?: object } = {}
  #writing = Promise.resolve()
  #timer: ReturnType<typeof setTimeout> | undefined
  #failed = false
  #ended = false

  /** With revision 0, the notebook is not in the database yet. */
  constructor({ id, revision }: Place, events: AutosaveEvents) {
    this.#place = { id, revision }
    this.#events = events
    if (revision > 0) this.#written = { notebook: this.#latest.notebook, ...this.#latest.outputs }
    this.#unsubscribe = [useNotebook, useRuns].map((store) => store.subscribe(() => this.#notice()))
    events.onState({ phase: revision > 0 ? "saved" : "saving" })
    if (revision === 0) void this.flush()
  }

  /** The notebook, if the database lacks some of its text. */
  get unsaved(): Snapshot | undefined {
    return this.#written.notebook === this.#latest.notebook ? undefined : this.#latest
  }

  /** Writes now. It never rejects. `leaving` saves the time of a read, which a closing page does not have. */
  flush({ leaving = false } = {}): Promise<void> {
    clearTimeout(this.#timer)
    this.#timer = undefined
    return (this.#writing = this.#writing.then(() => this.#write(leaving)))
  }

  /** Stops following at once, and writes what is left. */
  async close(): Promise<void> {
    for (const unsubscribe of this.#unsubscribe) unsubscribe()
    await this.flush()
    clearTimeout(this.#timer)
    this.#ended = true
  }

  #notice(): void {
    this.#latest = currentContents()
    if (!this.#isBehind() || this.#timer !== undefined) return
    if (!this.#failed) this.#events.onState({ phase: "saving" })
    this.#timer = setTimeout(() => void this.flush(), DELAY_MS)
  }

  #isBehind(): boolean {
    const { stale } = this.#latest.outputs
    return this.unsaved !== undefined || this.#written.stale !== stale || this.#lacksOutputs(this.#latest)
  }

  #lacksOutputs({ outputs }: Snapshot): boolean {
    return !shallow<object | undefined>(this.#written.runs, outputs.runs) || this.#written.inputs !== outputs.inputs
  }

  async #write(unchecked: boolean): Promise<void> {
    if (this.#ended || !this.#isBehind()) return
    const snapshot = this.#latest
    const { notebook, outputs } = snapshot
    const place = { ...this.#place, updatedAt: Date.now() }
    try {
      if (!(await writeText({ ...place, notebook, stale: Object.keys(outputs.stale) }, { unchecked }))) {
        this.#ended = true
        return this.#events.onClash()
      }
      this.#place = { id: place.id, revision: place.revision + 1 }
      this.#written = { ...this.#written, notebook, stale: outputs.stale }
      if (this.#lacksOutputs(snapshot)) await writeOutputs(place.id, notebook, outputs)
      this.#written = { notebook, ...outputs }
      this.#failed = false
      this.#events.onState({ phase: this.#isBehind() ? "saving" : "saved" })
    } catch (error) {
      this.#failed = true
      const textIsSafe = this.#written.notebook === notebook
      this.#events.onState({ phase: "failed", reason: explainFailure(error), textIsSafe })
      // The text goes on being saved at its usual pace, and that tries the outputs again too.
      if (!textIsSafe) this.#timer ??= setTimeout(() => void this.flush(), RETRY_MS)
    }
  }
}
