import { createStore, delMany, entries, get, set } from "idb-keyval"
import { createCache, createClient, endpointSource } from "../../../engine/search/index.ts"

const store = createStore("espalier-search", "results")

// `async`, because a browser with storage switched off throws as the database opens.
export const searchCache = createCache({
  get: async (key) => get(key, store),
  set: async (key, entry) => set(key, entry, store),
  entries: async () => entries<string>(store),
  delete: async (keys) => delMany(keys, store),
})

/** The `search` of every cell: from the cache, or through the edge function beside this page. */
export const pageSearch = createClient(endpointSource(new URL("api/search", document.baseURI)), searchCache)
