import { formatNotebook } from "../../engine/notebook/format.ts"
import type { Contents } from "../notebook/contents.ts"
import { download } from "../ui/files.ts"

export function downloadNotebook({ notebook }: Contents): void {
  download(notebook.title, "ts", formatNotebook(notebook))
}
