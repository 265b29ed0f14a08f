// Files that are dropped on the page.
import { useEffect } from "react"

type Take = (files: File[]) => void

let diverted: Take | undefined

/** Call once. The listeners capture, so that an editor under the pointer does not take the file for text. */
export function acceptDrops(take: Take): void {
  function onDrag(event: DragEvent): void {
    const { type, dataTransfer } = event
    if (!dataTransfer?.types.includes("Files")) return
    event.preventDefault()
    event.stopPropagation()
    document.body.toggleAttribute("data-dropping", type === "dragover" && !diverted)
    if (type === "drop") (diverted ?? take)([...dataTransfer.files])
  }
  for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, { capture: true })
}

/** While the component shows, every dropped file goes to `take`. */
export function useDrops(take: Take): void {
  useEffect(() => {
    diverted = take
    return () => (diverted = undefined)
  })
}
