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

const PREFIX = "espalier-model "

/** The browser's Cache API. Undefined where there is none, as on a page that is not served securely. */
export function browserCache(): ModelCache | undefined {
  if (typeof caches === "undefined") return undefined
  return {
    async get(model, entry) {
      const response = await caches.match(model + entry, { cacheName: PREFIX + model })
      return response && new Uint8Array(await response.arrayBuffer())
    },
    async put(model, entry, bytes) {
      const cache = await caches.open(PREFIX + model)
      await cache.put(model + entry, new Response(bytes, { headers: { "content-length": String(bytes.length) } }))
    },
    async delete(model) {
      await caches.delete(PREFIX + model)
    },
  }
}

/** What the browser's cache holds, unfinished downloads included. */
export async function listBrowserCache(): Promise<{ model: string; bytes: number }[]> {
  const names = typeof caches === "undefined" ? [] : (await caches.keys()).filter((name) => name.startsWith(PREFIX))
  return Promise.all(
    names.map(async (name) => {
      const responses = await (await caches.open(name)).matchAll()
      const bytes = responses.reduce((sum, { headers }) => sum + Number(headers.get("content-length")), 0)
      return { model: name.slice(PREFIX.length), bytes }
    }),
  )
}
