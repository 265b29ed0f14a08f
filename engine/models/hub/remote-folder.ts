import type { ModelCache } from "./cache.ts"
import type { ModelFile, ModelFolder } from "./folder.ts"
import { download, type DownloadOptions } from "./download.ts"
import { DamagedCache, StoredModel } from "./stored-model.ts"

export interface RemoteOptions extends Pick<DownloadOptions, "signal" | "hub"> {
  cache?: ModelCache
  /** Called with the count of bytes downloaded so far, and with 0 before the first request. Never for a cached copy. */
  onBytes?: (loaded: number) => void | Promise<void>
}

export interface RemoteFolder extends ModelFolder {
  /** A file that is published apart from the folder's, and kept with them as `name`. A cached copy may gain one. */
  openFrom(url: string, name: string): Promise<ModelFile | undefined>
}

/**
 * Runs `work` on the folder at `url`: on the cached copy if that proves sound, or else on one that downloads each
 * file when it is first opened. `work` calls `keep` once it has opened and checked all that it needs; without that,
 * nothing new stays in the cache.
 */
export async function withRemoteFolder<T>(
  url: string,
  { cache, onBytes, ...access }: RemoteOptions,
  work: (folder: RemoteFolder, keep: () => Promise<void>) => Promise<T>,
): Promise<T> {
  const forget = async (): Promise<void> => cache?.delete(url).catch(() => {})

  let loaded = 0
  async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      await onBytes?.((loaded += chunk.length))
      yield chunk
    }
  }

  function workOn(stored: StoredModel, { isComplete }: { isComplete: boolean }): Promise<T> {
    let hasGrown = false
    const refusals = new Map<string, string>()
    const openFrom: RemoteFolder["openFrom"] = async (address, name) => {
      const onRefused = (why: string): void => void refusals.set(name, why)
      const chunks = stored.open(name) ? undefined : await download(address, { ...access, onRefused })
      if (chunks) await stored.add(name, isComplete ? chunks : counted(chunks))
      hasGrown ||= chunks !== undefined
      return stored.open(name)
    }
    const open: ModelFolder["open"] = async (name) => (isComplete ? stored.open(name) : openFrom(url + name, name))
    return work({ name: url, open, openFrom, refusals }, async () => (hasGrown ? stored.commit() : undefined))
  }

  const cached = await StoredModel.find(url, cache)
  try {
    if (cached) return await workOn(cached, { isComplete: true })
  } catch (error) {
    if (!(error instanceof DamagedCache)) throw error
    await forget()
  }

  try {
    await onBytes?.(0)
    return await workOn(new StoredModel(url, cache), { isComplete: false })
  } catch (error) {
    if (error instanceof DamagedCache) await forget()
    throw error
  } finally {
    // The cache is asked, since another tab or process may have finished the same download meanwhile.
    if (!(await StoredModel.find(url, cache))) await forget()
  }
}
