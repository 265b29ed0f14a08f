import { formatNotebook } from "../../../engine/notebook/format.ts"
import type { Contents } from "../notebook/contents.ts"
import { withModelNamed } from "./name-model.ts"
import { download } from "../../ui/files.ts"

export function downloadNotebook(contents: Contents): void {
  const { notebook } = withModelNamed(contents)
  download(notebook.title, "ts", formatNotebook(notebook))
}
