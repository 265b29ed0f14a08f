import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js"
import { EspalierError, messageOf } from "../../errors.ts"

/** A model's files, wherever they lie. */
export interface ModelFolder {
  /** How messages refer to it. */
  readonly name: string
  /** Undefined if there is no such file. */
  open(name: string): Promise<ModelFile | undefined>
  /** By name: why files that count as missing were refused. */
  readonly refusals?: ReadonlyMap<string, string>
}

export interface ModelFile {
  readonly size: number
  read(start: number, end: number): Promise<Uint8Array>
}

/** Several times the largest tokenizer.json in use, Gemma's 33 MB. */
export const MAX_TEXT_BYTES = 200e6

/** The files of a folder that was picked in a browser. Where names repeat, the one nearest the top wins. */
export function pickedFolder(files: readonly File[]): ModelFolder {
  const depthOf = (file: File): number => ((file as { webkitRelativePath?: string }).webkitRelativePath ?? "").length
  const byName = new Map(files.toSorted((a, b) => depthOf(b) - depthOf(a)).map((file) => [file.name, file]))
  return {
    name: "The chosen folder",
    async open(name) {
      const file = byName.get(name)
      if (!file) return undefined
      return { size: file.size, read: async (start, end) => new Uint8Array(await file.slice(start, end).arrayBuffer()) }
    },
  }
}

export async function readText(folder: ModelFolder, name: string): Promise<string | undefined> {
  const file = await folder.open(name)
  if (!file) return undefined
  if (file.size > MAX_TEXT_BYTES) throw new EspalierError("limit", `${name} is larger than ${MAX_TEXT_BYTES / 1e6} MB.`)
  // Programs write these files, so a byte order mark is all the detection that they need.
  return legacyHookDecode(await file.read(0, file.size))
}

export async function readJson(folder: ModelFolder, name: string): Promise<Record<string, unknown> | undefined> {
  const text = await readText(folder, name)
  return text === undefined ? undefined : parseObject(text, name)
}

export function parseObject(text: string, fileName: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text)
    if (typeof value !== "object" || value === null || Array.isArray(value)) throw new Error("it holds no JSON object")
    return value as Record<string, unknown>
  } catch (cause) {
    throw new EspalierError("model", `${fileName} is damaged: ${messageOf(cause)}.`, { cause })
  }
}

export function missingFile(folder: Omit<ModelFolder, "open">, name: string, consequence = ""): never {
  throw new EspalierError("model", folder.refusals?.get(name) ?? `${folder.name} has no ${name}${consequence}.`)
}
