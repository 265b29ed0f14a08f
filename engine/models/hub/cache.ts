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

/** The browser's Cache API. Undefined where there is none, as on a page that is not served securely. */
export function browserCache(): ModelCache | undefined {
  if (typeof caches === "undefined") return undefined
  const nameOf = (model: string): string => `espalier-model ${model}`
  return {
    async get(model, entry) {
      const response = await caches.match(model + entry, { cacheName: nameOf(model) })
      return response && new Uint8Array(await response.arrayBuffer())
    },
    put: async (model, entry, bytes) => (await caches.open(nameOf(model))).put(model + entry, new Response(bytes)),
    delete: async (model) => void (await caches.delete(nameOf(model))),
  }
}
