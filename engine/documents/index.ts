// `espalier/documents`: search over one's own files, and quotes that point at their source.
import { browserCache } from "../models/hub/cache.ts"
import { indexDocuments, type IndexOptions } from "./build.ts"
import type { DocumentIndex, DocumentSource } from "./document.ts"

export { quote, type Quote, type QuoteOptions } from "../grammar/index.ts"
export type { DocumentProblem, IndexProgress, Passage, RetrievalOptions } from "./document.ts"
export type { DocumentIndex, DocumentSource, IndexOptions }

/** Reads Markdown, text, HTML, PDF and Word documents, to search them by words and meaning. */
export function index(documents: readonly DocumentSource[], options: IndexOptions = {}): Promise<DocumentIndex> {
  return indexDocuments(documents, options, { cache: browserCache() })
}
