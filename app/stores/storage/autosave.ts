// Follows the open notebook, its files and its runs, and writes what has changed.
import { shallow } from "zustand/shallow"
import { areSameFiles, type Attachment } from "../../../engine/files/index.ts"
import type { Notebook } from "../../../engine/notebook/index.ts"
import type { Outputs } from "../../../engine/run/index.ts"
import { isSameRecord, outputsToSave } from "../../../engine/workspace/index.ts"
import { useNotebook } from "../notebook/store.ts"
import { workspace } from "../workspace/workspace.ts"
import { explainFailure, runRecordsOf, writeText, type StoredContents } from "./database.ts"
import { writeFiles } from "./file-records.ts"

/** From a change to its write. Later changes do not put it off. */
const DELAY_MS = 300
const RETRY_MS = 5000

export interface OpenContents {
  notebook: Notebook
  outputs: Required<Outputs>
  files: Attachment[]
}

export type SaveState =
  | { phase: "saving" | "saved" }
  /** The text is written first, then the files, then the outputs. `at` is the part that failed. */
  | { phase: "failed"; reason: string; at: "text" | "files" | "outputs" }

export interface AutosaveEvents {
  onState(state: SaveState): void
  onWrite(): void
  /** Another tab has written to this notebook. Nothing was overwritten, and nothing more will be written. */
  onClash(): void
}

export function currentContents(): OpenContents {
  const state = workspace.store.getState()
  return { notebook: useNotebook.getState().notebook, outputs: outputsToSave(state), files: state.files }
}

/** Whether they have the same runs and inputs. */
export function areSameOutputs(a: Outputs | undefined, { runs, inputs }: Required<Outputs>): boolean {
  const cellIds = Object.keys({ ...a?.runs, ...runs })
  return cellIds.every((id) => isSameRecord(a?.runs[id], runs[id])) && shallow(a?.inputs ?? {}, inputs)
}

export class Autosave {
  /** What the database has. With revision 0, that is nothing yet. */
  stored: StoredContents
  readonly #events: AutosaveEvents
  readonly #unsubscribe: (() => void)[]
  /** What was open when it stopped following. */
  #closedWith: OpenContents | undefined
  #writing = Promise.resolve()
  #timer: ReturnType<typeof setTimeout> | undefined
  #failed = false
  #ended = false

  /** `stored` has the text that is open. */
  constructor(stored: StoredContents, events: AutosaveEvents) {
    const { notebook, outputs } = this.#latest
    this.stored = { ...stored, notebook, stale: Object.keys(outputs.stale) }
    this.#events = events
    this.#unsubscribe = [useNotebook, workspace.store].map((store) => store.subscribe(() => this.#notice()))
    events.onState({ phase: this.#isBehind() ? "saving" : "saved" })
    void this.flush()
  }

  /** The notebook, if the database lacks some of its text. */
  get unsaved(): OpenContents | undefined {
    const latest = this.#latest
    return this.#hasText(latest) ? undefined : latest
  }

  get hasUnsavedFiles(): boolean {
    return !areSameFiles(this.stored.files, this.#latest.files)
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
    this.#closedWith = this.#latest
    await this.flush()
    clearTimeout(this.#timer)
    this.#ended = true
  }

  get #latest(): OpenContents {
    return this.#closedWith ?? currentContents()
  }

  #notice(): void {
    if (this.#timer !== undefined || !this.#isBehind()) return
    if (!this.#failed) this.#events.onState({ phase: "saving" })
    this.#timer = setTimeout(() => void this.flush(), DELAY_MS)
  }

  #isBehind(): boolean {
    const latest = this.#latest
    const { stale, outputs, files } = this.stored
    const hasOutputs = shallow(stale, Object.keys(latest.outputs.stale)) && areSameOutputs(outputs, latest.outputs)
    return !this.#hasText(latest) || !areSameFiles(files, latest.files) || !hasOutputs
  }

  #hasText({ notebook }: OpenContents): boolean {
    return this.stored.revision > 0 && this.stored.notebook === notebook
  }

  async #write(unchecked: boolean): Promise<void> {
    if (this.#ended || !this.#isBehind()) return
    const { notebook, outputs, files } = this.#latest
    const { id, revision } = this.stored
    const text = { id, revision, updatedAt: Date.now(), notebook, stale: Object.keys(outputs.stale) }
    try {
      if (!(await writeText(text, { unchecked }))) {
        this.#ended = true
        return this.#events.onClash()
      }
      this.stored = { ...this.stored, ...text, revision: revision + 1 }
      if (!areSameFiles(this.stored.files, files)) {
        await writeFiles(id, files)
        this.stored = { ...this.stored, files }
      }
      if (!areSameOutputs(this.stored.outputs, outputs)) {
        const records = this.stored.records ?? (await runRecordsOf(id))
        await records.write(outputs)
        this.stored = { ...this.stored, records, outputs }
      }
      this.#failed = false
      this.#events.onWrite()
      this.#events.onState({ phase: this.#isBehind() ? "saving" : "saved" })
    } catch (error) {
      this.#failed = true
      const at = this.stored.revision === revision ? "text" : this.hasUnsavedFiles ? "files" : "outputs"
      this.#events.onState({ phase: "failed", reason: explainFailure(error), at })
      // The text goes on being saved at its usual pace, and that tries the rest again too.
      if (at === "text") this.#timer ??= setTimeout(() => void this.flush(), RETRY_MS)
    }
  }
}
