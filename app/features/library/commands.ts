// The commands for notebooks and files. Their dialogs and readers load at first use.
import { lazy } from "react"
import { currentContents } from "../../stores/storage/autosave.ts"
import { downloadNotebook } from "../../stores/storage/download.ts"
import type { Report } from "../../stores/storage/files.ts"
import { useSession } from "../../stores/storage/session.ts"
import { showDialog } from "../../ui/dialog-host.tsx"
import { toast } from "../../ui/toast.tsx"

const Library = lazy(async () => ({ default: (await import("./library.tsx")).Library }))
const ShareDialog = lazy(async () => ({ default: (await import("../share/share-dialog.tsx")).ShareDialog }))
const EmbedDialog = lazy(async () => ({ default: (await import("../share/embed-dialog.tsx")).EmbedDialog }))
const ModuleDialog = lazy(async () => ({ default: (await import("../share/module-dialog.tsx")).ModuleDialog }))
const loadFiles = (): Promise<typeof import("../../stores/storage/files.ts")> => import("../../stores/storage/files.ts")

export const showLibrary = (): void => showDialog(Library)
export const share = (): void => showDialog(ShareDialog)
export const embed = (): void => showDialog(EmbedDialog)
export const showModule = (): void => showDialog(ModuleDialog)
export const newNotebook = (): void => location.assign("#new")
export const downloadOpenNotebook = (): void => downloadNotebook(currentContents())

export async function chooseAndOpen(): Promise<void> {
  announce(await (await loadFiles()).importFiles())
}

export function announce({ opened, done, problem }: Report): void {
  if (problem) useSession.setState({ problem })
  if (done) toast(done, opened ? {} : { action: { label: "Show", run: showLibrary } })
}
