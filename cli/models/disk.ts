import { createHash } from "node:crypto"
import { open, readFile, rm, stat } from "node:fs/promises"
import { join } from "node:path"
import type { ModelCache } from "../../engine/models/hub/cache.ts"
import type { ModelFolder } from "../../engine/models/hub/folder.ts"
import { cacheFolder, writeWhole } from "../disk.ts"

/** Keeps each downloaded model in a folder of its own under `root`. */
export function diskCache(root = cacheFolder("models")): ModelCache {
  const folderOf = (model: string): string => {
    const name =
      new URL(model).pathname
        .replace("/resolve/main", "")
        .match(/[\w.-]+/g)
        ?.join("-") ?? "model"
    return join(root, `${name.slice(-80)}-${createHash("sha256").update(model).digest("hex").slice(0, 12)}`)
  }
  return {
    get: (model, entry) => readFile(join(folderOf(model), entry)).catch(() => undefined),
    put: (model, entry, bytes) => writeWhole(folderOf(model), entry, bytes),
    delete: (model) => rm(folderOf(model), { recursive: true, force: true }),
  }
}

export function diskFolder(path: string): ModelFolder {
  return {
    name: `The folder ${path}`,
    async open(name) {
      const file = join(path, name)
      const status = await stat(file).catch(() => undefined)
      return status?.isFile() ? { size: status.size, read: (start, end) => readRange(file, start, end) } : undefined
    },
  }
}

async function readRange(path: string, start: number, end: number): Promise<Uint8Array> {
  const file = await open(path)
  try {
    const bytes = new Uint8Array(end - start)
    for (let filled = 0; filled < bytes.length;) {
      const { bytesRead } = await file.read(bytes, filled, bytes.length - filled, start + filled)
      if (bytesRead === 0) throw new Error(`${path} changed while it was being read.`)
      filled += bytesRead
    }
    return bytes
  } finally {
    await file.close()
  }
}
