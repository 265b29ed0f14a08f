import { formatNotebook } from "../../../engine/notebook/index.ts"
import { download } from "../../ui/files.ts"
import type { Contents } from "../notebook/contents.ts"
import { withModelNamed } from "./name-model.ts"

export function downloadNotebook(contents: Contents): void {
  const { notebook } = withModelNamed(contents)
  download(notebook.title, "ts", formatNotebook(notebook))
}
