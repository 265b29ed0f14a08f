import { create } from "zustand"
import { findFile, MAX_FILES } from "../../../engine/files/index.ts"
import { filesNamedIn } from "../../../engine/notebook/index.ts"
import type { WorkspaceState } from "../../../engine/workspace/index.ts"
import { workspace } from "../workspace/workspace.ts"

/** The files that the notebook reads and lacks, as of its opening, its last run or a change of files: not as it is typed. */
export const useMissingFiles = create<string[]>(() => missingFrom(workspace.store.getState()))

workspace.store.subscribe((now, before) => {
  if (now.files !== before.files || now.busy !== before.busy) useMissingFiles.setState(missingFrom(now), true)
})

function missingFrom({ cells, files }: WorkspaceState): string[] {
  const stamps = cells.flatMap(({ run, source }) => (run?.source === source && run.files) || [])
  const read = stamps.flatMap(({ name, hash }) => (hash ? name : []))
  return [...new Set([...filesNamedIn(cells), ...read])].filter((name) => !findFile(files, name)).slice(0, MAX_FILES)
}
