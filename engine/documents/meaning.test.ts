import { readFileSync } from "node:fs"
import { afterAll, expect, test } from "vitest"
import { folderUrl } from "../models/hub/address.ts"
import type { ModelCache } from "../models/hub/cache.ts"
import { EMBEDDING_MODEL } from "./document.ts"
import { EmbeddingCache } from "./embedding-cache.ts"
import { loadEmbeddingModel } from "./embedding-model.ts"
import { index } from "./index.ts"
import { startEmbeddingMirror } from "./testing/mirror.ts"

const mirror = await startEmbeddingMirror()
afterAll(() => mirror.close())

const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url))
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

// The reference is sentence-transformers 5.3.0 on PyTorch, with sentence-transformers/all-MiniLM-L6-v2.
test("embeddings agree with the reference model's, also when they are made side by side", async () => {
  const embed = await loadEmbeddingModel(folderUrl(EMBEDDING_MODEL.name, mirror.url), options)
  const reference = JSON.parse(sample("reference-embeddings.json").toString())
  const vectors = await Promise.all(reference.map(({ text }) => embed(text)))
  for (const [at, { vector }] of reference.entries()) {
    expect(vector.reduce((sum, value, index) => sum + value * vectors[at][index], 0)).toBeCloseTo(1, 3)
  }
})

test("embeddings that were stored in the first format are read", async () => {
  const name = "embeddings-v1.08"
  const stored = { ...cache, get: async (_, entry) => (entry === name ? sample(name) : undefined) }
  const [{ text, vector }] = JSON.parse(sample("reference-embeddings.json").toString())
  expect([...(await new EmbeddingCache(stored, "").get(text))!]).toEqual(
    vector.map((value) => expect.closeTo(value, 3)),
  )
})
