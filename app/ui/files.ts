// Files in and out, through the browser's own dialogs.

type Picker = Partial<Pick<HTMLInputElement, "accept" | "multiple" | "webkitdirectory">>

/** Asks the person for files, or for a folder's. Cancelling gives none. */
export function chooseFiles(picker: Picker): Promise<File[]> {
  return new Promise((resolve) => {
    const input = Object.assign(document.createElement("input"), { type: "file", ...picker })
    input.addEventListener("change", () => resolve([...(input.files ?? [])]))
    input.addEventListener("cancel", () => resolve([]))
    input.click()
  })
}

/** Hands the browser a file, named after `title`. */
export function download(title: string, ending: string, content: string | Blob): void {
  downloadAs(fileNameOf(title, ending), content)
}

export function fileNameOf(title: string, ending: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["untitled"]
  return `${words.join("-").slice(0, 60)}.${ending}`
}

export function downloadAs(name: string, content: string | Blob): void {
  // With a type of text, some browsers add `.txt` to the name.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }))
  Object.assign(document.createElement("a"), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
