// `espalier/host`: a cell's `input` and `file`, for code that has left the notebook.
import { notebookFile, type NotebookFile } from "../files/file.ts"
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
  return (name) =>
    notebookFile(name, {
      fileBytes: () => read(name),
      // The decoder is large, and most programs read no file.
      fileText: async () => (await import("../files/decode-text.ts")).decodeText(await read(name), name),
    })
}
