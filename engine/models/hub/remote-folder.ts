import type { ModelCache } from "./cache.ts"
import type { ModelFolder } from "./folder.ts"
import { download } from "./download.ts"
import { DamagedCache, StoredModel } from "./stored-model.ts"

export interface RemoteOptions {
  cache?: ModelCache
  signal?: AbortSignal
  /** Called with the count of bytes downloaded so far, and with 0 before the first request. */
  onBytes?: (loaded: number) => void | Promise<void>
  /** The URLs, by name, of files that are kept with the folder's but published apart from them. */
  elsewhere?: ReadonlyMap<string, string>
}

/**
 * Runs `work` on the folder at `url`: on the cached copy if that proves sound, or else on one that downloads each
 * file as it is opened. `work` calls `keep` once it has opened and checked all that it needs; without that, nothing
 * stays in the cache.
 */
export async function withRemoteFolder<T>(
  url: string,
  { cache, signal, onBytes, elsewhere }: RemoteOptions,
  work: (folder: ModelFolder, keep: () => Promise<void>) => Promise<T>,
): Promise<T> {
  const forget = async (): Promise<void> => cache?.delete(url).catch(() => {})

  const cached = await StoredModel.find(url, cache)
  try {
    if (cached) return await work({ name: url, open: async (name) => cached.open(name) }, async () => {})
  } catch (error) {
    if (!(error instanceof DamagedCache)) throw error
    await forget()
  }

  let loaded = 0
  async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      await onBytes?.((loaded += chunk.length))
      yield chunk
    }
  }
  const stored = new StoredModel(url, cache)
  const open: ModelFolder["open"] = async (name) => {
    const chunks = await download(elsewhere?.get(name) ?? url + name, signal)
    if (chunks) await stored.add(name, counted(chunks))
    return stored.open(name)
  }

  try {
    await onBytes?.(0)
    return await work({ name: url, open }, () => stored.commit())
  } catch (error) {
    if (error instanceof DamagedCache) await forget()
    throw error
  } finally {
    // The cache is asked, since another tab or process may have finished the same download meanwhile.
    if (!(await StoredModel.find(url, cache))) await forget()
  }
}
