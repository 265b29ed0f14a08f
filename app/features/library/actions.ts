// What the list can do to a kept notebook. Each throws if it cannot.
import { create } from "zustand"
import { EspalierError } from "../../../engine/index.ts"
import { createId } from "../../../engine/run/index.ts"
import { BLANK, nameOf } from "../../stores/notebook/contents.ts"
import { setTitle } from "../../stores/notebook/store.ts"
import { addNotebook, deleteNotebook, readText, withOutputs, writeText } from "../../stores/storage/database.ts"
import { isOpenAnywhere } from "../../stores/storage/lock.ts"
import { flush, openDraft, useSession } from "../../stores/storage/session.ts"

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
  const { notebook, outputs } = await withOutputs(await readText(id))
  await addNotebook(createId(), { notebook: { ...notebook, title: `${nameOf(notebook)} (copy)` }, outputs })
}

export interface Deleted {
  id: string
  title: string
  putBack: () => Promise<void>
}

/** What this tab has deleted, latest first. It is held in memory alone, so that deleting does free the disk. */
export const useDeleted = create<Deleted[]>(() => [])

export async function remove(id: string, title: string): Promise<void> {
  if (await isEditedHere(id)) {
    history.replaceState(null, "", "#new")
    openDraft(BLANK, "new")
    await flush()
  }
  const putBack = await deleteNotebook(id)
  useDeleted.setState((others) => [{ id, title, putBack }, ...others], true)
}

export async function restore(deleted: Deleted): Promise<void> {
  await deleted.putBack()
  useDeleted.setState((all) => all.filter((each) => each !== deleted), true)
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
