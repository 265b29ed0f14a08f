// `espalier/host`: a cell's `input` and `file`, for code that has left the notebook.
import { notebookFile, type FileReader, type NotebookFile } from "../files/file.ts"
import type { Input } from "./api.ts"
import { fieldFor, inputValue } from "./input.ts"

export type { Input, NotebookFile }

/** An `input` that reads from `inputs`, with a notebook's defaults, conversions and errors. */
export function inputFrom(inputs: Readonly<Record<string, unknown>>): Input {
  return ((name: string, fallback?: unknown) => {
    const given = Object.hasOwn(inputs, name) ? inputs[name] : undefined
    return inputValue(fieldFor(name, fallback, given), fallback, given)
  }) as Input
}

/** A `file` that gets its bytes from `read`. */
export function fileFrom(read: (name: string) => Promise<Uint8Array>): (name: string) => NotebookFile {
  const reader: FileReader = {
    async file({ name, asUtf8 }) {
      if (!asUtf8) return read(name)
      // The decoder is large, and most programs read no file.
      const { decodeText } = await import("../files/decode-text.ts")
      return new TextEncoder().encode(decodeText(await read(name), name))
    },
  }
  return (name) => notebookFile(name, reader)
}
