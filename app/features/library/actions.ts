// What the list can do to a kept notebook. Each throws if it cannot.
import { create } from "zustand"
import { EspalierError } from "../../../engine/index.ts"
import { createId } from "../../../engine/run/index.ts"
import { BLANK, nameOf } from "../../stores/notebook/contents.ts"
import { setTitle } from "../../stores/notebook/store.ts"
import {
  addNotebook,
  deleteNotebook,
  explainFailure,
  readText,
  withContents,
  writeText,
} from "../../stores/storage/database.ts"
import { isOpenAnywhere } from "../../stores/storage/lock.ts"
import { addressOf, flush, openDraft, useSession } from "../../stores/storage/session.ts"
import { toast } from "../../ui/toast.tsx"

export async function rename(id: string, title: string): Promise<void> {
  if (await isEditedHere(id)) {
    setTitle(title)
    return flush()
  }
  const stored = await readText(id)
  await writeText({ ...stored, notebook: { ...stored.notebook, title } })
}

export async function duplicate(id: string): Promise<void> {
  await flush()
  const { notebook, outputs, files } = await withContents(await readText(id))
  await addNotebook(createId(), { notebook: { ...notebook, title: `${nameOf(notebook)} (copy)` }, outputs, files })
}

export interface Deleted {
  id: string
  title: string
  /** It was on the screen, and a blank notebook took its place. */
  wasOpen: boolean
  putBack: () => Promise<void>
}

/** What this tab has deleted, latest first. It is held in memory alone, so that deleting does free the disk. */
export const useDeleted = create<Deleted[]>(() => [])

export async function remove(id: string, title: string): Promise<void> {
  const wasOpen = await isEditedHere(id)
  if (wasOpen) {
    history.replaceState(null, "", "#new")
    openDraft(BLANK, "new")
    await flush()
  }
  const putBack = await deleteNotebook(id)
  useDeleted.setState((others) => [{ id, title, wasOpen, putBack }, ...others], true)
}

/** One that was open opens again, unless the person has gone on to another. */
export async function restore(deleted: Deleted): Promise<void> {
  await deleted.putBack()
  const { state } = useSession.getState()
  if (deleted.wasOpen && state.phase === "draft" && state.origin === "new") location.replace(addressOf(deleted.id))
  useDeleted.setState((all) => all.filter(({ id }) => id !== deleted.id), true)
}

/** If this tab deleted the notebook, says so and offers it back. */
export function offerBack(id: string): boolean {
  const deleted = useDeleted.getState().find((each) => each.id === id)
  if (!deleted) return false
  const run = (): void =>
    void restore({ ...deleted, wasOpen: false }).then(
      () => location.assign(addressOf(id)),
      (error: unknown) => toast(explainFailure(error), { tone: "danger" }),
    )
  toast(`“${deleted.title}” was deleted.`, { action: { label: "Undo", run } })
  return true
}

/** Throws if another tab is editing it. */
async function isEditedHere(id: string): Promise<boolean> {
  const session = useSession.getState()
  if (session.id === id && session.state.phase !== "elsewhere") return true
  await flush()
  if (await isOpenAnywhere(id)) {
    throw new EspalierError(
      "invalid-argument",
      "That notebook is open in another tab. Change it there, or close that tab.",
    )
  }
  return false
}
