// The open notebook's tie to the database: a draft has none until its first edit, a kept one has a lock and autosave.
import { create } from "zustand"
import { createId } from "../../../engine/notebook/notebook.ts"
import { nameOf, type Contents } from "../notebook/contents.ts"
import { openNotebook, setReadOnly, useNotebook } from "../notebook/store.ts"
import { loadRuns } from "../workspace/queue.ts"
import { toast } from "../../ui/toast.tsx"
import { Autosave, type Place, type SaveState } from "./autosave.ts"
import { explainFailure, readText, withOutputs } from "./database.ts"
import { downloadNotebook } from "./download.ts"
import { NotebookLock } from "./lock.ts"

/** An original is an example or a shared notebook. */
export type Origin = "original" | "new"

export interface Session {
  /** Absent from a draft. */
  id?: string
  state: SaveState | { phase: "draft"; origin: Origin } | { phase: "elsewhere" }
  /** What went wrong in opening something. It stays until it is dismissed, or something else opens. */
  problem?: string
}

export const useSession = create<Session>(() => ({ state: { phase: "draft", origin: "new" } }))

const { getState: get, setState: set } = useSession

let lock: NotebookLock | undefined
let autosave: Autosave | undefined
let closing: Promise<unknown> = Promise.resolve()

export const addressOf = (id: string): string => `#notebook=${id}`

/** Shows a notebook that becomes the person's own at the first edit. */
export function openDraft(contents: Contents, origin: Origin): void {
  letGo()
  show(contents, { id: undefined, state: { phase: "draft", origin } })
}

/** `isWanted` is asked before anything changes, since the person may have moved on while it loaded. */
export async function openKept(id: string, isWanted = (): boolean => true): Promise<void> {
  await closing
  const claim = lockFor(id)
  try {
    const held = await claim.acquire()
    const stored = await readText(id)
    const contents = await withOutputs(stored)
    if (!isWanted()) return claim.release()
    letGo()
    lock = claim
    show(contents, { id, state: { phase: "elsewhere" } })
    if (held) startSaving(stored)
    else setReadOnly(true)
    // The other tab may have let go while the notebook loaded.
    if (!held && claim.isHeld) await resume(id)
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
  const leave = (): void => void autosave?.flush({ leaving: lock?.isHeld })
  addEventListener("pagehide", leave)
  document.addEventListener("visibilitychange", () => document.hidden && void autosave?.flush())
  addEventListener("beforeunload", (event) => {
    if (get().state.phase === "failed" && autosave?.unsaved) event.preventDefault()
    else leave()
  })
}

function show({ notebook, outputs, problem }: Contents, session: Session): void {
  set({ ...session, problem })
  openNotebook(notebook)
  if (outputs) loadRuns(outputs)
}

function fork(): void {
  const id = createId()
  lock?.release()
  lock = lockFor(id)
  void lock.acquire()
  set({ id })
  history.replaceState(null, "", addressOf(id))
  startSaving({ id, revision: 0 })
  // Otherwise the browser may clear its storage when the disk runs low.
  navigator.storage?.persist?.().catch(() => {})
}

function startSaving(place: Place): void {
  const isCurrent = (): boolean => get().id === place.id && get().state.phase !== "elsewhere"
  set({ state: { phase: "saving" } })
  autosave = new Autosave(place, {
    onState: (state) => isCurrent() && set({ state }),
    onClash() {
      if (!isCurrent()) return
      void autosave?.close()
      fork()
      toast("Another tab changed this notebook too. What you see here is now a separate copy.", { sticky: true })
    },
  })
}

function lockFor(id: string): NotebookLock {
  const claim: NotebookLock = new NotebookLock(id, {
    beforeHandover: flush,
    onChange(held) {
      if (lock !== claim) return
      if (held) return void resume(id)
      stopSaving()
      setReadOnly(true)
      set({ state: { phase: "elsewhere" } })
    },
  })
  return claim
}

/** The lock has come to this tab. The other may have changed the notebook, so it is read again. */
async function resume(id: string): Promise<void> {
  const claim = lock
  try {
    await closing
    const stored = await readText(id)
    const contents = await withOutputs(stored)
    if (lock !== claim || !claim?.isHeld || autosave) return
    show(contents, { id, state: { phase: "elsewhere" } })
    startSaving(stored)
  } catch (error) {
    if (lock !== claim) return
    // It may have been deleted. What is on the screen is then the only copy.
    set({ id: undefined, state: { phase: "draft", origin: "new" }, problem: explainFailure(error) })
    setReadOnly(false)
  }
}

function letGo(): void {
  const released = lock
  lock = undefined
  stopSaving()
  closing = closing.then(() => released?.release())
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
