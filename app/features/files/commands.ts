// The ways into a notebook's files. Their code loads at first use.
import { lazy } from "react"
import { closeDialog, showDialog } from "../../ui/dialog-host.tsx"

const FilesPanel = lazy(async () => ({ default: (await import("./files-panel.tsx")).FilesPanel }))

export const showFiles = (): void => showDialog(FilesPanel)

/** An open dialog would hide what comes of it. */
export function onDrop(files: File[]): void {
  closeDialog()
  void import("./take-dropped.ts").then(({ takeDropped }) => takeDropped(files))
}
