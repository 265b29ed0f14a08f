import { createClient, type SearchClient } from "../engine/search/client.ts"
import { searchProvider } from "./providers.ts"
import type { Settings } from "./settings.ts"

/** The edge function's providers without the HTTP in between, for a program that holds the keys itself. */
export function directSearch(settings: Settings): SearchClient {
  return createClient((query, signal) => searchProvider(settings, query, signal))
}
