export { createCache, type CacheEntry, type CacheStore, type SearchCache } from "./cache.ts"
export { createClient, type SearchClient, type SearchRecord, type SearchSource } from "./client.ts"
export { endpointSource } from "./endpoint.ts"
export type { Provider, Query, Search, SearchOptions, SearchResult } from "./query.ts"
