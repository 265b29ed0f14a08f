// The files that the page exports, written from a terminal.
import { open, rm, writeFile } from "node:fs/promises"
import { resolve } from "node:path"
import { messageOf } from "../../engine/errors.ts"
import type { Notebook } from "../../engine/notebook/notebook.ts"
import type { CellRun } from "../../engine/run/record.ts"
import { formatTrace } from "../../engine/run/trace-file.ts"
import { UsageError } from "../failure.ts"
import type { Arguments, Options } from "../options.ts"

export const EXPORT_OPTIONS = {
  trace: { value: "FILE", help: "Write the trace of the last cell that used the model, as JSON" },
  html: { value: "FILE", help: "Write the notebook with its outputs, as one HTML page" },
} satisfies Options

type Runs = Record<string, CellRun>

const WRITERS: Record<keyof typeof EXPORT_OPTIONS, (notebook: Notebook, runs: Runs) => Promise<string>> = {
  async trace({ cells }, runs) {
    const ran = cells.flatMap(({ id }) => runs[id] ?? [])
    const run = ran.findLast(({ nodes, calls }) => nodes.length > 0 || calls) ?? ran.at(-1)
    if (!run) throw new UsageError("--trace has nothing to write: no cell has run.")
    return formatTrace(run)
  },
  html: async ({ title, cells }, runs) =>
    (await import("#standalone")).standalonePage({ title: title || "Untitled", cells, runs }),
}

/** Opens the files now, so that a bad path shows before a long run. Undefined if none is wanted. */
export async function openExports(
  args: Arguments<keyof typeof EXPORT_OPTIONS>,
  notebook: Notebook,
): Promise<((runs: Runs) => Promise<void>) | undefined> {
  const writers = new Map<keyof typeof WRITERS, (text: string) => Promise<void>>()
  for (const name of ["trace", "html"] as const) {
    if (args.has(name)) writers.set(name, await openOutput(name, args.text(name)!))
  }
  if (writers.size === 0) return undefined
  return async (runs) => {
    for (const [name, write] of writers) await write(await WRITERS[name](notebook, runs))
  }
}

/** Gives a function that replaces the file's text, once. Until then, the file keeps what it holds, or is not there. */
export async function openOutput(option: string, path: string): Promise<(text: string) => Promise<void>> {
  const isNew = await writeFile(path, "", { flag: "wx" }).then(
    () => true,
    () => false,
  )
  if (isNew) {
    await rm(path)
    const absolute = resolve(path)
    return (text) => writeFile(absolute, text)
  }
  const file = await open(path, "a").catch((cause: unknown) => {
    throw new UsageError(`--${option}: cannot write ${path}. ${messageOf(cause)}`, { cause })
  })
  return async (text) => {
    if ((await file.stat()).isFile()) await file.truncate()
    await file.writeFile(text)
    await file.close()
  }
}
