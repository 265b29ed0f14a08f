// Answers one run's calls about documents, and writes them down. An index follows from its documents alone, so it is
// made only when the run's record lacks an answer, and made again if the host has let it go.
import { fromBase64 } from "@exodus/bytes/base64.js"
import { sha256 } from "@noble/hashes/sha2.js"
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js"
import type { DocumentCalls, SentDocument } from "../documents/cell-index.ts"
import type { IndexJob, Indexer, IndexProgress, IndexSummary, NamedContent } from "../documents/document.ts"
import { pacer } from "../documents/pacer.ts"
import { EspalierError } from "../errors.ts"
import { createAttachment, type Attachment } from "../files/attachment.ts"
import type { OutputBody } from "../run/record.ts"
import type { Replay } from "../run/replay.ts"
import { Declined } from "./host.ts"

/** A run keeps retrievals until they hold this many passages. Later ones work, and are not shown. */
const MAX_KEPT = 1000
const HASHED_AT_ONCE = 500_000

export interface DocumentsRun {
  loadIndexer: () => Promise<Indexer>
  /** By key, the indexes that this run and the runs above it have asked for. */
  jobs: Map<string, IndexJob>
  replay?: Replay
  /** Whether the person may be asked about a download. */
  mayAsk: boolean
  signal: AbortSignal
  openFile: (name: string) => Promise<Attachment>
  /** Returns a function that replaces the output. */
  add: (output: OutputBody) => (replacement: OutputBody) => void
  /** The person would not download the embedding model, or wait for an index. */
  onCalledOff: (error: unknown) => void
}

export function documentCalls(run: DocumentsRun): DocumentCalls {
  const { loadIndexer, jobs, replay, mayAsk, signal } = run
  let kept = 0

  async function build(job: IndexJob, recorded?: IndexSummary): Promise<IndexSummary> {
    const output = { type: "index", key: job.key, embeddings: job.embeddings } as const
    const update = run.add({ ...output, progress: { phase: "read", loaded: 0, total: job.documents.length } })
    const onProgress = (progress: IndexProgress): void => update({ ...output, progress })
    let summary = recorded
    try {
      return (summary ??= await (await loadIndexer()).build(job, { signal, onProgress, mayAsk }))
    } catch (error) {
      if (error instanceof Declined || signal.aborted) run.onCalledOff(error)
      throw error
    } finally {
      update({ ...output, summary })
    }
  }

  /** `ask` gives undefined while the indexer does not hold the index. */
  async function fromIndex<Answer>(
    key: string,
    ask: (indexer: Indexer) => Promise<Answer | undefined>,
  ): Promise<Answer> {
    const job = jobs.get(key)
    if (!job) throw new EspalierError("invalid-argument", "This index is from an earlier run. Run its cell again.")
    for (;;) {
      const answer = await ask(await loadIndexer())
      if (answer !== undefined) return answer
      await build(job)
    }
  }

  async function contentOf({ name, text, base64 }: SentDocument): Promise<NamedContent> {
    if (base64 !== undefined) return { ...(await createAttachment(name, new Blob([fromBase64(base64)]))), name }
    return text === undefined ? { ...(await run.openFile(name)), name } : { name, content: text }
  }

  return {
    async index({ documents: sent, embeddings }) {
      const documents: NamedContent[] = []
      for (const document of sent) documents.push(await contentOf(document))
      const key = await keyOf(documents, embeddings, signal)
      const job = { key, documents, embeddings }
      jobs.set(key, job)
      return { key, summary: await build(job, replay?.index(key)) }
    },
    async retrieve(request) {
      const { key, query, ...options } = request
      const passages = replay?.retrieval(request) ?? (await fromIndex(key, (each) => each.search(key, query, options)))
      if (kept < MAX_KEPT) run.add({ type: "retrieval", ...request, passages })
      kept += Math.max(1, passages.length)
      return passages
    },
    documentText: ({ key, source }) => fromIndex(key, (indexer) => indexer.text(key, source)),
  }
}

/** A SHA-256 of all that an index is made from. */
async function keyOf(documents: NamedContent[], embeddings: boolean, signal: AbortSignal): Promise<string> {
  const [hasher, pause] = [sha256.create(), pacer(signal)]
  for (const { name, content, hash } of documents) {
    const text = typeof content === "string" ? content : ""
    for (let at = 0; at <= text.length; at += HASHED_AT_ONCE) {
      hasher.update(utf8ToBytes(JSON.stringify([embeddings, name, hash, text.slice(at, at + HASHED_AT_ONCE)])))
      await pause()
    }
  }
  return bytesToHex(hasher.digest())
}
