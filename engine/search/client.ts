import { messageOf, throwIfAborted } from "../errors.ts"
import type { SearchCache } from "./cache.ts"
import { checkQuery, type Query, type SearchResult } from "./query.ts"

/** Whatever answers a search that the cache cannot. */
export type SearchSource = (query: Query, signal?: AbortSignal) => Promise<SearchResult[]>

/** What the transcript shows of a search, as plain JSON. */
export interface SearchRecord extends Query {
  /** Empty if it failed. */
  results: SearchResult[]
  cached: boolean
  /** When the provider gave these results, in milliseconds since 1970. */
  fetchedAt: number
  ms: number
  error?: string
}

interface SearchHooks {
  signal?: AbortSignal
  /** Called when each well-formed search ends, whether or not it failed. */
  onRecord?: (record: SearchRecord) => void
}

/** A `Search` whose arguments may come from untrusted code. */
export type SearchClient = (query: unknown, options?: unknown, hooks?: SearchHooks) => Promise<SearchResult[]>

export function createClient(source: SearchSource, cache?: SearchCache): SearchClient {
  return async (text, options, { signal, onRecord } = {}) => {
    const { refresh, ...query } = checkQuery(text, options)
    throwIfAborted(signal)
    const startedAt = performance.now()
    const record = (outcome: Omit<SearchRecord, keyof Query | "ms">): SearchResult[] => {
      onRecord?.({ ...query, ...outcome, ms: performance.now() - startedAt })
      return outcome.results
    }

    // Storage may be full or switched off. Searching works without it.
    const entry = refresh ? undefined : await cache?.get(query).catch(() => undefined)
    if (entry) return record({ results: entry.results, cached: true, fetchedAt: entry.fetchedAt })

    const results = await source(query, signal).catch((error: unknown) => {
      record({ results: [], cached: false, fetchedAt: Date.now(), error: messageOf(error) })
      throw error
    })
    const fetchedAt = Date.now()
    await cache?.put(query, results, fetchedAt).catch(() => undefined)
    return record({ results, cached: false, fetchedAt })
  }
}
