import { mkdir, rename, rm, writeFile } from "node:fs/promises"
import { homedir } from "node:os"
import { join } from "node:path"

/** Where everything that can be fetched again is kept. */
export function cacheFolder(...path: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "espalier", ...path)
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
