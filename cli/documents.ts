// `espalier/documents` as Node sees it: the same, with a disk cache.
import { availableParallelism } from "node:os"
import { indexDocuments } from "../engine/documents/build.ts"
import type { DocumentIndex, DocumentSource, IndexOptions } from "../engine/documents/index.ts"
import { defaultThreads } from "../engine/models/cpu/runtime.ts"
import { diskCache } from "./models/disk.ts"

export * from "../engine/documents/index.ts"

/**
 * Reads Markdown, text, HTML, PDF and Word documents, to search them by words and meaning. The embedding model and
 * the embeddings are kept in ~/.cache/espalier, and HF_ENDPOINT names a mirror.
 */
export function index(documents: readonly DocumentSource[], options: IndexOptions = {}): Promise<DocumentIndex> {
  const threads = defaultThreads(availableParallelism())
  return indexDocuments(documents, options, { cache: diskCache(), mirror: process.env.HF_ENDPOINT, threads })
}
