import { afterAll, expect, test } from "vitest"
import type { ModelCache } from "../models/hub/cache.ts"
import { index } from "./index.ts"
import { startEmbeddingMirror } from "./testing/mirror.ts"

const mirror = await startEmbeddingMirror()
afterAll(() => mirror.close())

const entries = new Map()
const cache: ModelCache = {
  get: async (_, entry) => entries.get(entry),
  put: async (_, entry, bytes) => void entries.set(entry, bytes),
  delete: async () => entries.clear(),
}
const options = { cache, mirror: mirror.url, threads: 1 }
const documents = [
  { name: "a.txt", text: "Dogs must be kept on a lead." },
  { name: "b.txt", text: "The annual rent is due in January." },
  { name: "c.txt", text: "Bonfires are allowed in winter." },
]

test("a download that is refused is not begun, and one that is stopped leaves nothing", async () => {
  await expect(index(documents, { ...options, confirmDownload: () => false })).rejects.toThrow("embeddings: false")
  expect(mirror.requests).toEqual([])

  const stop = new AbortController()
  const onProgress = ({ phase, loaded }) => phase === "download" && loaded > 6e6 && stop.abort()
  await expect(index(documents, { ...options, onProgress, signal: stop.signal })).rejects.toThrow("Stopped.")
  await expect.poll(() => entries.size).toBe(0)
})

test("finds a passage that shares no word with the query, and nothing for another subject", async () => {
  const docs = await index(documents, options)
  expect(await docs.search("Can I bring my puppy?", { count: 1 })).toMatchObject([{ source: "a.txt" }])
  expect(await docs.search("Who composed The Magic Flute?")).toEqual([])
})

test("only what changed is embedded again", async () => {
  async function embedded(all) {
    let count = 0
    await index(all, { ...options, onProgress: ({ phase, total }) => phase === "embed" && (count = total) })
    return count
  }
  await embedded(documents)
  expect(await embedded(documents)).toBe(0)
  expect(
    await embedded([
      { name: "a.txt", text: "Cats roam free." },
      { ...documents[1], name: "z.txt" },
    ]),
  ).toBe(1)
})
