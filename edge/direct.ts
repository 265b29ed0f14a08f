// `espalier/search`: the edge function's providers without the HTTP in between, for a program that holds the keys.
import { createClient, type SearchCache, type SearchClient } from "../engine/search/index.ts"
import { searchProvider } from "./providers.ts"
import type { SearchSettings } from "./settings.ts"

export type { SearchOptions, SearchResult } from "../engine/search/index.ts"
export type { SearchSettings, SearchSettings as Settings }

/** A notebook's `search`, with its providers switched on by `settings`, such as `process.env`. */
export function directSearch(settings: SearchSettings = {}, cache?: SearchCache): SearchClient {
  return createClient((query, signal) => searchProvider(settings, query, signal), cache)
}
