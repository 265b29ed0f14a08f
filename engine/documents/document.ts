// What goes into an index and what comes out of it, with the checks and limits that the library and cells share.
import * as v from "valibot"
import { EspalierError } from "../errors.ts"
import type { SourceText } from "../grammar/nodes.ts"
import { check, checkSettings, fail, TEXT, type OptionRule } from "../grammar/options.ts"
import { count, number, text } from "../schema.ts"

export const EMBEDDING_MODEL = { name: "Xenova/all-MiniLM-L6-v2", bytes: 91_099_267, dimensions: 384 }
/** How long a stopped download has to remove its parts. */
export const CLEAN_UP_MS = 500
export const NOT_DOWNLOADED =
  "The embedding model was not downloaded. With { embeddings: false }, index() searches by words alone and needs none."

export const MAX_DOCUMENTS = 20_000
/** Of all documents together. */
export const MAX_CHARACTERS = 30_000_000
export const MAX_PASSAGES = 100_000
const MAX_QUERY_CHARACTERS = 10_000
const MAX_COUNT = 1000
const DEFAULT_COUNT = 5

/** A notebook's `file(…)`, a browser's `File`, or a name with text or bytes. The name's ending tells the format. */
export type DocumentSource = { name: string } & (
  { text: string } | { bytes: Uint8Array | (() => Promise<Uint8Array>) } | Blob
)

export interface NamedContent {
  name: string
  content: string | Blob
  /** A file's SHA-256, where that is known. */
  hash?: string
}

/** A stretch of a document that a search found. */
export interface Passage extends SourceText {
  /** `text` is the source's text from `start` to `end`. */
  end: number
  /** Higher is better: near 0 for little in common with the query, and about 1 for all of its words and meaning. */
  score: number
}

export const passage: v.GenericSchema<unknown, Passage> = v.object({
  source: text,
  page: v.optional(count),
  start: count,
  end: count,
  text,
  score: number,
})

export interface RetrievalOptions {
  /** The most passages to give: 5 by default. */
  count?: number
  /** Leaves out the passages that score less. */
  minScore?: number
}

/** A document that gave no text, or not all of its text. */
export interface DocumentProblem {
  source: string
  /** It names the document and the cause. */
  message: string
}

export interface IndexSummary {
  /** The names of the documents that were read. */
  sources: string[]
  passageCount: number
  /** The documents that were left out, in whole or in part, each with the cause. */
  problems: DocumentProblem[]
}

export const indexSummary: v.GenericSchema<unknown, IndexSummary> = v.object({
  sources: v.array(text),
  passageCount: count,
  problems: v.array(v.object({ source: text, message: text })),
})

export interface DocumentIndex extends Readonly<IndexSummary> {
  /**
   * The passages that suit the query, best first. There are none if nothing is like it in words or in meaning.
   * @example const passages = await docs.search("When is the rent due?", { count: 3 })
   */
  search(query: string, options?: RetrievalOptions): Promise<Passage[]>
  /** The text in which `start` and `end` count. Of HTML, PDF and Word it is the text that was extracted. */
  text(source: string): Promise<string>
}

/** In documents, in bytes of the embedding model, and then in passages. */
export interface IndexProgress {
  phase: "read" | "download" | "embed"
  loaded: number
  total: number
}

/** An index that a cell has asked for. `key` is a hash of the rest. */
export interface IndexJob {
  key: string
  documents: NamedContent[]
  embeddings: boolean
}

export interface BuildHooks {
  signal: AbortSignal
  onProgress: (progress: IndexProgress) => void
  /** Whether the person may be asked about a download. If not, there is none. */
  mayAsk: boolean
}

/** Makes and holds the indexes of cells. It may let any go, and then answers undefined until that is built again. */
export interface Indexer {
  build(job: IndexJob, hooks: BuildHooks): Promise<IndexSummary>
  search(key: string, query: string, options: RetrievalOptions): Promise<Passage[] | undefined>
  text(key: string, source: string): Promise<string | undefined>
}

const SHAPES = 'file("handbook.pdf"), { name, text } or { name, bytes }'

export function checkDocuments(documents: readonly DocumentSource[]): void {
  check(documents, [`a list of documents such as ${SHAPES}`, Array.isArray], "The first argument of index()")
  checkLimit(documents.length, MAX_DOCUMENTS, "documents")
  const names = new Set<string>()
  for (const [at, document] of documents.entries()) {
    const { name, text, bytes } = Object(document) as Record<string, unknown>
    const hasContent = typeof text === "string" || bytes instanceof Uint8Array || typeof bytes === "function"
    if (typeof name !== "string" || !name || !(hasContent || document instanceof Blob)) {
      fail(`Document ${at + 1} of index() must be ${SHAPES}.`)
    }
    if (names.has(name)) fail(`Two documents are named ${name}, so a quote could not say which it is from.`)
    names.add(name)
  }
}

export async function contentOf(document: DocumentSource): Promise<NamedContent> {
  const { name } = document
  if ("text" in document && typeof document.text === "string") return { name, content: document.text }
  if (document instanceof Blob) return { name, content: document }
  const given = document as Extract<DocumentSource, { bytes: unknown }>
  const bytes = typeof given.bytes === "function" ? await given.bytes() : given.bytes
  return { name, content: new Blob([bytes as Uint8Array<ArrayBuffer>]) }
}

const RETRIEVAL_RULES: Record<keyof RetrievalOptions, OptionRule> = {
  count: [
    `a whole number from 1 to ${MAX_COUNT}`,
    (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_COUNT,
  ],
  minScore: ["a number", Number.isFinite],
}

/** Gives the options with their defaults. */
export function checkRetrieval(query: string, options: RetrievalOptions = {}): Required<RetrievalOptions> {
  check(query, TEXT, "The query of search()")
  if (query.length > MAX_QUERY_CHARACTERS) {
    throw new EspalierError("limit", `A query has ${MAX_QUERY_CHARACTERS.toLocaleString("en")} characters at most.`)
  }
  checkSettings("search", options, RETRIEVAL_RULES)
  return { count: options.count ?? DEFAULT_COUNT, minScore: options.minScore ?? 0 }
}

export function checkLimit(count: number, limit: number, what: string): void {
  if (count > limit) throw new EspalierError("limit", `An index takes ${limit.toLocaleString("en")} ${what} at most.`)
}

export function unknownSource(source: unknown): never {
  fail(`The index has no document named ${JSON.stringify(source)}.`)
}
