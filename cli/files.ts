// The files that a notebook's cells read: those of its folder, and those that `--file` names.
import { createReadStream } from "node:fs"
import { dirname, isAbsolute, relative, resolve, sep } from "node:path"
import { buffer } from "node:stream/consumers"
import { EspalierError, messageOf } from "../engine/errors.ts"
import { createAttachment, type Attachment } from "../engine/files/attachment.ts"
import { MAX_FILE_BYTES } from "../engine/files/problem.ts"
import { UsageError } from "./failure.ts"
import type { Arguments, Options } from "./options.ts"

export const FILE_OPTIONS = {
  file: { value: "NAME=PATH", help: "Where file(NAME) is, if not in the notebook's folder; may be repeated" },
} satisfies Options

const PROBLEMS: Record<string, string> = {
  ENOENT: "There is no such file.",
  EISDIR: "That is a folder.",
  EACCES: "You may not read it.",
}

/** Where a notebook's files are. Paths start from the working directory. */
export interface FilePlaces {
  folder: string
  /** By name, for those that are elsewhere. */
  paths?: Record<string, string>
}

/** For a command whose first argument is the notebook. A path that cannot be read is refused before any work. */
export async function filePlaces(args: Pick<Arguments<"file">, "assignments" | "positionals">): Promise<FilePlaces> {
  const paths = args.assignments("file")
  for (const path of Object.values(paths)) {
    await readAtMost(path, 0).catch((cause: unknown) => {
      throw new UsageError(`Cannot read ${path}. ${messageOf(cause)}`, { cause })
    })
  }
  return { folder: dirname(args.positionals[0]), paths }
}

/**
 * A workspace's `openFile`. No name leads out of the folder, since a served notebook may take one from a request.
 * `onRead` hears the path of each file that is read, and may throw.
 */
export function diskFiles(
  { folder, paths = {} }: FilePlaces,
  onRead?: (path: string) => void,
): (name: string) => Promise<Attachment> {
  const given = new Map(Object.entries(paths).map(([name, path]) => [resolve(folder, name), path]))
  return async (name) => {
    const inFolder = resolve(folder, name)
    const refusal = (problem: string): Error => {
      const advice = `To say where it is, use --file ${JSON.stringify(`${name}=PATH`)}.`
      return new EspalierError("invalid-argument", `Cannot read ${name}. ${problem} ${advice}`)
    }
    const within = relative(folder, inFolder)
    if (!given.has(inFolder) && (within.split(sep)[0] === ".." || isAbsolute(within))) {
      throw refusal("It is outside the notebook's folder.")
    }
    const path = given.get(inFolder) ?? inFolder
    const bytes = await readAtMost(path, MAX_FILE_BYTES).catch((cause: unknown) => {
      throw refusal(messageOf(cause))
    })
    onRead?.(path)
    return createAttachment(name, new Blob([bytes]))
  }
}

/** Stops one byte past `maxBytes`, which is enough to be refused, however large the file. Throws in plain words. */
export async function readAtMost(path: string, maxBytes: number): Promise<Buffer<ArrayBuffer>> {
  try {
    return (await buffer(createReadStream(path, { end: maxBytes }))) as Buffer<ArrayBuffer>
  } catch (cause) {
    const problem = PROBLEMS[(cause as NodeJS.ErrnoException).code ?? ""] ?? messageOf(cause)
    throw new EspalierError("invalid-argument", problem, { cause })
  }
}
