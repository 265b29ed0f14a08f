import { randomUUID } from "node:crypto"
import { existsSync } from "node:fs"
import { open, readdir, readFile, rm, stat } from "node:fs/promises"
import { hostname } from "node:os"
import { join } from "node:path"
import type { ModelCache } from "../../engine/models/hub/cache.ts"
import type { ModelFolder } from "../../engine/models/hub/folder.ts"
import { cacheFolder, digest, warnOnce, writeWhole, type Warn } from "../disk.ts"

/** The entry that completes a download. */
const MANIFEST = "manifest.json"
/** A download renews its lease with each part, so one this old has been abandoned. */
const LEASE_MS = 30 * 60_000

/**
 * Keeps each downloaded model in a folder of its own under `root`. Processes share it: a download holds a lease on
 * its folder, and while it does, no other deletes the parts. `warn` is told if the cache cannot be written.
 */
export function diskCache(root = cacheFolder("models"), warn?: Warn): ModelCache {
  const lease = `${digest(hostname())}-${process.pid}-${randomUUID()}.lease`
  const onWriteError = warnOnce(root, "the model stays in memory and will be downloaded again", warn)
  const folderOf = (model: string): string => {
    const name =
      new URL(model).pathname
        .replace("/resolve/main", "")
        .match(/[\w.-]+/g)
        ?.join("-") ?? "model"
    return join(root, `${name.slice(-80)}-${digest(model)}`)
  }

  async function put(folder: string, entry: string, bytes: Uint8Array): Promise<void> {
    // What is added to a complete model, such as its embeddings, is no download.
    if (!existsSync(join(folder, MANIFEST))) await writeWhole(folder, lease, "")
    await writeWhole(folder, entry, bytes)
    if (entry === MANIFEST) await rm(join(folder, lease), { force: true })
  }

  async function remove(folder: string): Promise<void> {
    for (const name of [MANIFEST, lease]) await rm(join(folder, name), { force: true })
    const leases = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(".lease"))
    const held = await Promise.all(leases.map((name) => isHeld(folder, name)))
    if (!held.includes(true)) await rm(folder, { recursive: true, force: true })
  }

  return {
    get: (model, entry) => readFile(join(folderOf(model), entry)).catch(() => undefined),
    put: (model, entry, bytes) => put(folderOf(model), entry, bytes).catch(onWriteError),
    delete: (model) => remove(folderOf(model)),
  }
}

/** Whether a lease is recent and, if it was taken on this machine, its process still runs. */
async function isHeld(folder: string, lease: string): Promise<boolean> {
  const status = await stat(join(folder, lease)).catch(() => undefined)
  if (!status || Date.now() - status.mtimeMs > LEASE_MS) return false
  const [host, pid] = lease.split("-")
  try {
    // Signal 0 sends nothing. It only asks whether the process exists.
    return host !== digest(hostname()) || process.kill(Number(pid), 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM"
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
