// Search by meaning: the cosine of a query's embedding with each passage's.
import { EspalierError } from "../errors.ts"
import { folderUrl } from "../models/hub/address.ts"
import type { IndexOptions } from "./build.ts"
import { EMBEDDING_MODEL, NOT_DOWNLOADED } from "./document.ts"
import { EmbeddingCache } from "./embedding-cache.ts"
import { loadEmbeddingModel } from "./embedding-model.ts"
import { pacer } from "./pacer.ts"

const PROGRESS_STEP_BYTES = 500_000

/** Gives each passage's cosine with a query. Undefined for a query in a script that the model was not trained on. */
export type Cosines = (query: string) => Promise<Float32Array | undefined>

export async function indexMeaning(texts: string[], options: IndexOptions): Promise<Cosines> {
  const { cache, mirror, threads, signal, onProgress, confirmDownload } = options
  const { name, bytes, dimensions } = EMBEDDING_MODEL
  const url = folderUrl(name, mirror)
  let reported = -Infinity
  async function onBytes(loaded: number): Promise<void> {
    if (loaded === 0 && confirmDownload && !(await confirmDownload({ name, url, bytes }))) {
      throw new EspalierError("model", NOT_DOWNLOADED)
    }
    if (loaded - reported < PROGRESS_STEP_BYTES && loaded !== bytes) return
    onProgress?.({ phase: "download", loaded: (reported = loaded), total: Math.max(loaded, bytes) })
  }
  const embed = await loadEmbeddingModel(url, { cache, threads, signal, onBytes })

  const known = new EmbeddingCache(cache, url)
  const pause = pacer(signal)
  const vectors = new Float32Array(texts.length * dimensions)
  const missing: number[] = []
  for (const [index, text] of texts.entries()) {
    const vector = await known.get(text)
    if (vector) vectors.set(vector, index * dimensions)
    else missing.push(index)
    await pause()
  }
  for (const [done, index] of missing.entries()) {
    onProgress?.({ phase: "embed", loaded: done, total: missing.length })
    await pause()
    // The same text may have come earlier in the list.
    let vector = await known.get(texts[index])
    if (!vector) await known.put(texts[index], (vector = await embed(texts[index])))
    vectors.set(vector, index * dimensions)
  }
  if (missing.length > 0) onProgress?.({ phase: "embed", loaded: missing.length, total: missing.length })

  return async (query) => {
    if (!isMostlyLatin(query)) return undefined
    const wanted = await embed(query)
    const cosines = new Float32Array(texts.length)
    for (let index = 0, at = 0; index < cosines.length; index++) {
      let sum = 0
      for (let dimension = 0; dimension < dimensions; dimension++) sum += wanted[dimension] * vectors[at++]
      cosines[index] = sum
    }
    return cosines
  }
}

function isMostlyLatin(text: string): boolean {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0
  return 2 * count(/\p{sc=Latin}/gu) > count(/\p{L}/gu)
}
