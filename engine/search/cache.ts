import { listAt, pick } from "../json.ts"
import { isProvider, PROVIDERS, type Query, type SearchResult } from "./query.ts"

const CACHE_VERSION = 1
export const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000
export const MAX_ENTRIES = 500
/** In characters of JSON. */
export const MAX_CACHE_SIZE = 5_000_000

export interface CacheEntry extends Query {
  version: typeof CACHE_VERSION
  results: SearchResult[]
  /** In milliseconds since 1970. */
  fetchedAt: number
}

/** Where entries are kept: IndexedDB in the page, files in the terminal. */
export interface CacheStore {
  get(key: string): Promise<unknown>
  set(key: string, entry: CacheEntry): Promise<void>
  entries(): Promise<[string, unknown][]>
  delete(keys: string[]): Promise<void>
}

export interface SearchCache {
  get(query: Query): Promise<CacheEntry | undefined>
  /** Keeps the results if the provider allows it, and drops the oldest entries beyond the limits. */
  put(query: Query, results: SearchResult[], fetchedAt: number): Promise<void>
  /** Newest first. */
  list(): Promise<CacheEntry[]>
  clear(): Promise<void>
}

export function createCache(store: CacheStore): SearchCache {
  return {
    async get(query) {
      const entry = await store.get(keyOf(query))
      return isFresh(entry) ? entry : undefined
    },
    async put({ provider, query, count }, results, fetchedAt) {
      if (!PROVIDERS[provider].storable) return
      const entry: CacheEntry = { version: CACHE_VERSION, provider, query, count, results, fetchedAt }
      await store.set(keyOf(entry), entry)
      await prune(store)
    },
    list: () => prune(store),
    clear: async () => store.delete((await store.entries()).map(([key]) => key)),
  }
}

export function sizeOf(entry: CacheEntry): number {
  return JSON.stringify(entry).length
}

export function keyOf({ provider, query, count }: Query): string {
  return `${provider} ${count} ${query}`
}

/** Deletes what is stale, unreadable or beyond the limits, and returns the rest, newest first. */
async function prune(store: CacheStore): Promise<CacheEntry[]> {
  const stored = await store.entries()
  let size = 0
  const kept = stored
    .map(([, entry]) => entry)
    .filter(isFresh)
    .sort((a, b) => b.fetchedAt - a.fetchedAt)
    .filter((entry, index) => index < MAX_ENTRIES && (size += sizeOf(entry)) <= MAX_CACHE_SIZE)
  const keptKeys = new Set(kept.map(keyOf))
  await store.delete(stored.map(([key]) => key).filter((key) => !keptKeys.has(key)))
  return kept
}

/** An entry that is damaged, or of another version, is only a miss. */
function isFresh(entry: unknown): entry is CacheEntry {
  const isResult = (result: unknown): boolean =>
    ["title", "url", "snippet"].every((key) => typeof pick(result, key) === "string")
  return (
    pick(entry, "version") === CACHE_VERSION &&
    Date.now() - Number(pick(entry, "fetchedAt")) <= MAX_AGE_MS &&
    isProvider(pick(entry, "provider")) &&
    typeof pick(entry, "query") === "string" &&
    Array.isArray(pick(entry, "results")) &&
    listAt(entry, "results").every(isResult)
  )
}
