// What a person can do to the open notebook's files. Each throws if it cannot, and then changes nothing.
import { create } from "zustand"
import { createAttachment, findFile, withFile, type Attachment } from "../../../engine/files/index.ts"
import { EspalierError } from "../../../engine/index.ts"
import { useNotebook } from "../notebook/store.ts"
import { flush } from "../storage/session.ts"
import { workspace } from "../workspace/workspace.ts"

export interface LostFile {
  file: Attachment
  how: "Removed" | "Replaced"
}

/** What the open notebook has lost, latest first. It is held in memory alone, so that removing does free the disk. */
export const useLostFiles = create<LostFile[]>(() => [])

useNotebook.subscribe((now, before) => now.opened !== before.opened && useLostFiles.setState([], true))

/** Adds a file, or replaces the one of its name. Returns that one, if its content was another. */
export async function attach(name: string, content: Blob): Promise<LostFile | undefined> {
  const { opened } = useNotebook.getState()
  const added = await createAttachment(name, content).catch((cause: unknown) => {
    if (!(cause instanceof DOMException)) throw cause
    throw new EspalierError("invalid-argument", `${name} cannot be read. If it is a folder, drop its files.`, { cause })
  })
  if (useNotebook.getState().opened !== opened) {
    throw new EspalierError("aborted", `${name} was not attached, since another notebook opened meanwhile.`)
  }
  const replaced = put(added)
  await flush()
  return replaced
}

export function rename(file: Attachment, newName: string): void {
  const name = newName.trim().normalize()
  if (name === file.name) return
  if (findFile(editableFiles(), name)) throw new EspalierError("invalid-argument", `There is a ${name} already.`)
  workspace.setFiles(withFile(without(file), { ...file, name }))
}

export function remove(file: Attachment): void {
  workspace.setFiles(without(file))
  note({ file, how: "Removed" })
}

/** Whatever has taken its name since can be put back in turn. */
export function putBack(lost: LostFile): void {
  if (!useLostFiles.getState().includes(lost)) return
  put(lost.file)
  useLostFiles.setState((all) => all.filter((each) => each !== lost), true)
}

function put(added: Attachment): LostFile | undefined {
  const files = editableFiles()
  const old = findFile(files, added.name)
  if (old?.hash === added.hash) return undefined
  workspace.setFiles(withFile(files, added))
  return old && note({ file: old, how: "Replaced" })
}

function note(lost: LostFile): LostFile {
  useLostFiles.setState((others) => [lost, ...others], true)
  return lost
}

function without({ name }: Attachment): Attachment[] {
  return editableFiles().filter((each) => each.name !== name)
}

function editableFiles(): Attachment[] {
  if (!useNotebook.getState().readOnly) return workspace.store.getState().files
  throw new EspalierError("invalid-argument", "This notebook is open in another tab, so its files are read-only here.")
}
