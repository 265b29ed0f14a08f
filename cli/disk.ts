import { createHash } from "node:crypto"
import { mkdir, rename, rm, writeFile } from "node:fs/promises"
import { homedir } from "node:os"
import { join } from "node:path"
import { messageOf } from "../engine/errors.ts"

/** Where everything that can be fetched again is kept. */
export function cacheFolder(...path: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "espalier", ...path)
}

/** The start of a text's SHA-256, for the name of a file or folder. */
export function digest(text: string, digits = 12): string {
  return createHash("sha256").update(text).digest("hex").slice(0, digits)
}

export type Warn = (message: string) => void

/**
 * Work goes on without a cache that cannot be written, so its users drop the error. This gives a handler for it that
 * warns the first time, and throws it on. `consequence` completes the warning.
 */
export function warnOnce(folder: string, consequence: string, warn: Warn = console.warn): (error: unknown) => never {
  let hasWarned = false
  return (error) => {
    if (!hasWarned) {
      const remedy = "XDG_CACHE_HOME sets where the cache is."
      warn(`Warning: cannot write to ${folder} (${messageOf(error)}), so ${consequence}. ${remedy}`)
    }
    hasWarned = true
    throw error
  }
}

/** Writes a file so that another process sees all of it or none. */
export async function writeWhole(
  folder: string,
  name: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
): Promise<void> {
  const partial = join(folder, `${name}.${crypto.randomUUID()}.partial`)
  await mkdir(folder, { recursive: true })
  try {
    await writeFile(partial, content)
    await rename(partial, join(folder, name))
  } finally {
    await rm(partial, { force: true })
  }
}
