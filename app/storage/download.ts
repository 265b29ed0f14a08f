import { formatNotebook } from "../../engine/notebook/format.ts"
import type { Contents } from "../share/link.ts"

export function saveFile({ notebook }: Contents): void {
  download(notebook.title, "ts", formatNotebook(notebook))
}

/** Hands the browser a file, named after `title`. */
export function download(title: string, ending: string, content: string | Blob): void {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["untitled"]
  // With a type of text, some browsers add `.txt` to the name.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }))
  Object.assign(document.createElement("a"), { href, download: `${words.join("-").slice(0, 60)}.${ending}` }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
