// The open notebook's tie to the database. A draft has none until it is worked in. A kept one is saved by the tab that
// has its lock, and followed by any other.
import { create } from "zustand"
import { areSameFiles } from "../../../engine/files/index.ts"
import { hasCode } from "../../../engine/notebook/index.ts"
import { createId } from "../../../engine/run/index.ts"
import { toast } from "../../ui/toast.tsx"
import { nameOf, type Contents } from "../notebook/contents.ts"
import { openNotebook, setReadOnly, useNotebook } from "../notebook/store.ts"
import { workspace } from "../workspace/workspace.ts"
import { areSameOutputs, Autosave, currentContents, type OpenContents, type SaveState } from "./autosave.ts"
import { explainFailure, readText, withContents, type StoredContents } from "./database.ts"
import { downloadNotebook } from "./download.ts"
import { Follower, takeWork } from "./follower.ts"
import { NotebookLock } from "./lock.ts"

/** An original is an example or a shared notebook. */
export type DraftKind = "original" | "new"

export interface StorageState {
  /** Absent from a draft. */
  id?: string
  state: SaveState | { phase: "draft"; origin: DraftKind } | { phase: "elsewhere" }
  /** What went wrong in opening something. It stays until it is dismissed, or something else opens. */
  problem?: string
}

export const useSession = create<StorageState>(() => ({ state: { phase: "draft", origin: "new" } }))

const { getState: get, setState: set } = useSession

let lock: NotebookLock | undefined
let autosave: Autosave | undefined
let follower: Follower | undefined
/** What the draft opened with. */
let pristine: OpenContents | undefined
let closing: Promise<unknown> = Promise.resolve()

export const addressOf = (id: string): string => `#notebook=${id}`

/** Shows a notebook that becomes the person's own once they edit it, run it, or change its fields or files. */
export function openDraft(contents: Contents, origin: DraftKind): void {
  letGo()
  show(contents, { id: undefined, state: { phase: "draft", origin } })
}

/** `isWanted` is asked before anything changes, since the person may have moved on while it loaded. */
export async function openKept(id: string, isWanted = (): boolean => true): Promise<void> {
  await closing
  const claim = lockFor(id)
  try {
    const held = await claim.acquire()
    const stored = await withContents(await readText(id))
    if (!isWanted()) return claim.release()
    letGo()
    lock = claim
    show(stored, { id, state: { phase: "elsewhere" } })
    if (held) startSaving(stored)
    else startFollowing(stored)
    // The other tab may have let go while the notebook loaded.
    if (!held && claim.isHeld) await resume()
  } catch (error) {
    claim.release()
    throw error
  }
}

/** Saves now. A draft becomes a notebook of its own, and never replaces another. */
export async function keep(): Promise<void> {
  if (get().state.phase === "draft") fork()
  await flush()
}

/** Waits until the database has all that it is going to get. */
export async function flush(): Promise<void> {
  await Promise.all([closing, autosave?.flush()])
}

export async function takeOver(): Promise<void> {
  await lock?.takeOver()
}

/** Call once. */
export function followEdits(): void {
  useNotebook.subscribe((now, before) => {
    if (now.opened === before.opened && now.notebook !== before.notebook && get().state.phase === "draft") fork()
  })
  workspace.store.subscribe(({ cells, files }) => {
    if (!pristine || get().state.phase !== "draft") return
    const hasRun = !areSameOutputs(pristine.outputs, currentContents().outputs) && cells.some(hasCode)
    if (hasRun || !areSameFiles(pristine.files, files)) fork()
  })
  const leave = (): void => void autosave?.flush({ leaving: lock?.isHeld })
  addEventListener("pagehide", leave)
  document.addEventListener("visibilitychange", () => document.hidden && void autosave?.flush())
  addEventListener("beforeunload", (event) => {
    if (get().state.phase === "failed" && autosave?.unsaved) return event.preventDefault()
    // A file takes longer to write than a closing page has.
    if (autosave?.hasUnsavedFiles) event.preventDefault()
    leave()
  })
}

function show({ notebook, outputs, files, problem }: Contents, session: StorageState): void {
  pristine = undefined
  set({ ...session, problem })
  openNotebook(notebook)
  workspace.open(useNotebook.getState().notebook.cells, outputs, files)
  pristine = currentContents()
}

function fork(): void {
  const id = createId()
  lock?.release()
  lock = lockFor(id)
  void lock.acquire()
  set({ id })
  history.replaceState(null, "", addressOf(id))
  startSaving({ id, revision: 0, updatedAt: 0, notebook: useNotebook.getState().notebook, stale: [] })
  // Otherwise the browser may clear its storage when the disk runs low.
  navigator.storage?.persist?.().catch(() => {})
}

function startSaving(stored: StoredContents): void {
  const isCurrent = (): boolean => get().id === stored.id && get().state.phase !== "elsewhere"
  set({ state: { phase: "saving" } })
  const claim = lock
  autosave = new Autosave(stored, {
    onWrite: () => claim?.tell("written"),
    onState: (state) => isCurrent() && set({ state }),
    onClash() {
      if (!isCurrent()) return
      void autosave?.close()
      fork()
      toast("Another tab changed this notebook too. What you see here is now a separate copy.", { sticky: true })
    },
  })
}

function startFollowing(stored: StoredContents): void {
  const claim = lock
  setReadOnly(true)
  follower = new Follower(stored, (work) => claim?.tell(work))
}

function lockFor(id: string): NotebookLock {
  const claim: NotebookLock = new NotebookLock(id, {
    beforeHandover: flush,
    // A failure shows once this tab has the lock, and needs the text.
    onWrite: () => lock === claim && void follower?.refresh().catch(() => {}),
    onWork: (work) => lock === claim && takeWork(work),
    onChange: (held) => lock === claim && void (held ? resume() : handOver()),
  })
  return claim
}

/** The lock has gone to another tab. What runs here goes on. */
function handOver(): void {
  const stopped = autosave
  stopSaving()
  setReadOnly(true)
  set({ state: { phase: "elsewhere" } })
  const claim = lock
  closing = closing.then(() => lock === claim && stopped && startFollowing(stopped.stored))
}

/** The lock has come to this tab. The other may have changed the notebook, so it is read again. */
async function resume(): Promise<void> {
  const claim = lock
  try {
    await closing
    const stored = await follower?.refresh()
    if (lock !== claim || !claim?.isHeld || autosave || !stored) return
    startSaving(stored)
  } catch (error) {
    if (lock !== claim) return
    // It may have been deleted. What is on the screen is then the only copy.
    set({ id: undefined, state: { phase: "draft", origin: "new" }, problem: explainFailure(error) })
  }
  stopFollowing()
  setReadOnly(false)
}

function letGo(): void {
  const released = lock
  lock = undefined
  stopFollowing()
  stopSaving()
  closing = closing.then(() => released?.release())
}

function stopFollowing(): void {
  follower?.close()
  follower = undefined
}

function stopSaving(): void {
  const stopped = autosave
  autosave = undefined
  closing = Promise.all([closing, stopped?.close().then(() => offerRescue(stopped.unsaved))])
}

function offerRescue(contents: Contents | undefined): void {
  if (!contents) return
  toast(`The last changes to “${nameOf(contents.notebook)}” were not saved.`, {
    tone: "danger",
    action: { label: "Download", run: () => downloadNotebook(contents) },
  })
}
