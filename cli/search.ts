import { readdir, readFile, rm } from "node:fs/promises"
import { join } from "node:path"
import { directSearch, type SearchSettings } from "../edge/direct.ts"
import { createCache, type CacheStore, type SearchClient } from "../engine/search/index.ts"
import { cacheFolder, digest, warnOnce, writeWhole, type Warn } from "./disk.ts"

const KEY_DIGITS = 24

/** The edge function's providers, called directly, with a cache on disk. `warn` is told if that cannot be written. */
export function diskSearch(settings: SearchSettings, warn?: Warn): SearchClient {
  // The same query means something else to another wiki or instance.
  const folder = cacheFolder("search", digest([settings.WIKIPEDIA_API_URL, settings.SEARXNG_URL].join(), KEY_DIGITS))
  return directSearch(settings, createCache(fileStore(folder, warn)))
}

/** One file of `[key, entry]` for each search. */
function fileStore(folder: string, warn?: Warn): CacheStore {
  const onWriteError = warnOnce(folder, "searches are not kept", warn)
  const nameOf = (key: string): string => `${digest(key, KEY_DIGITS)}.json`
  const remove = (name: string): Promise<void> => rm(join(folder, name), { force: true })
  const read = async (name: string): Promise<[string, unknown] | undefined> => {
    try {
      const [key, entry] = JSON.parse(await readFile(join(folder, name), "utf8")) as [string, unknown]
      if (nameOf(key) === name) return [key, entry]
    } catch {
      // Missing or damaged: a miss either way.
    }
    return undefined
  }
  return {
    get: async (key) => (await read(nameOf(key)))?.[1],
    set: (key, entry) => writeWhole(folder, nameOf(key), JSON.stringify([key, entry])).catch(onWriteError),
    async entries() {
      const entries: [string, unknown][] = []
      for (const name of (await readdir(folder)).filter((name) => name.endsWith(".json"))) {
        const entry = await read(name)
        if (entry) entries.push(entry)
        else await remove(name)
      }
      return entries
    },
    async delete(keys) {
      await Promise.all(keys.map(nameOf).map(remove))
    },
  }
}
