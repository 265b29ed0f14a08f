// What `index` gives a cell: a handle on an index that the host makes and holds.
import { toBase64 } from "@exodus/bytes/base64.js"
import * as v from "valibot"
import { isNotebookFile } from "../files/file.ts"
import { checkSettings, FLAG } from "../grammar/options.ts"
import type { CallsOf, CallTable } from "../program/runner.ts"
import { id, text } from "../schema.ts"
import { checkDocuments, checkLimit, checkRetrieval, contentOf, MAX_CHARACTERS, MAX_DOCUMENTS } from "./document.ts"
import { indexSummary, passage, type DocumentIndex, type DocumentSource } from "./document.ts"

/** With neither `text` nor `base64`, it is the notebook's file of that name. */
export type SentDocument = v.InferOutput<typeof sentDocument>
const sentDocument = v.object({ name: text, text: v.optional(text), base64: v.optional(text) })

export const DOCUMENT_CALLS = {
  index: {
    request: v.object({
      documents: v.pipe(v.array(sentDocument), v.maxLength(MAX_DOCUMENTS)),
      embeddings: v.boolean(),
    }),
    result: v.object({ key: id, summary: indexSummary }),
  },
  retrieve: {
    request: v.object({ key: id, query: text, count: v.number(), minScore: v.number() }),
    result: v.array(passage),
  },
  documentText: { request: v.object({ key: id, source: text }), result: text },
} satisfies CallTable

export type DocumentCalls = CallsOf<typeof DOCUMENT_CALLS>

export async function cellIndex(
  host: DocumentCalls,
  sources: readonly DocumentSource[],
  options: { embeddings?: boolean } = {},
): Promise<DocumentIndex> {
  checkDocuments(sources)
  checkSettings("index", options, { embeddings: FLAG })
  const documents = await Promise.all(sources.map(toSent))
  const length = documents.reduce((sum, { text, base64 }) => sum + (text ?? base64 ?? "").length, 0)
  checkLimit(length, MAX_CHARACTERS, "characters")
  const { key, summary } = await host.index({ documents, embeddings: options.embeddings ?? true })
  return {
    ...structuredClone(summary),
    // The host's record keeps what it gave, whatever the cell does to its copy.
    search: async (query, settings) =>
      structuredClone(await host.retrieve({ key, query, ...checkRetrieval(query, settings) })),
    text: async (source) => await host.documentText({ key, source: String(source) }),
  }
}

async function toSent(source: DocumentSource): Promise<SentDocument> {
  if (isNotebookFile(source)) return { name: source.name }
  const { name, content } = await contentOf(source)
  if (typeof content === "string") return { name, text: content }
  return { name, base64: toBase64(new Uint8Array(await content.arrayBuffer())) }
}
