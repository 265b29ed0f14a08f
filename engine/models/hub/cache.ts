/**
 * Where downloads are kept: small entries, grouped by the URL of the model's folder. It need not be reliable, since
 * every entry is checked when it is read.
 */
export interface ModelCache {
  get(model: string, entry: string): Promise<Uint8Array<ArrayBuffer> | undefined>
  put(model: string, entry: string, bytes: Uint8Array<ArrayBuffer>): Promise<void>
  /** Removes all of a model's entries. */
  delete(model: string): Promise<void>
}

const CACHE_PREFIX = "espalier-model "

/** The browser's Cache API. Undefined where there is none, as on a page that is not served securely. */
export function browserCache(): ModelCache | undefined {
  if (typeof caches === "undefined") return undefined
  const nameOf = (model: string): string => CACHE_PREFIX + model
  return {
    async get(model, entry) {
      const response = await caches.match(model + entry, { cacheName: nameOf(model) })
      return response && new Uint8Array(await response.arrayBuffer())
    },
    put: async (model, entry, bytes) => (await caches.open(nameOf(model))).put(model + entry, new Response(bytes)),
    delete: async (model) => void (await caches.delete(nameOf(model))),
  }
}

/** The models in `browserCache()`, finished or not, with the room that each takes. */
export async function listBrowserCache(): Promise<{ model: string; bytes: number }[]> {
  const names = (await caches.keys()).filter((name) => name.startsWith(CACHE_PREFIX))
  return Promise.all(
    names.map(async (name) => {
      let bytes = 0
      for (const response of await (await caches.open(name)).matchAll()) bytes += (await response.blob()).size
      return { model: name.slice(CACHE_PREFIX.length), bytes }
    }),
  )
}
