// Reads, embeds and searches documents, away from the page's thread. The page may end it at any time.
import { browserCache } from "../../../engine/models/index.ts"
import type { Quote } from "../../../engine/run/index.ts"
import { IndexPool, readDocument, Responder } from "../../../engine/workspace/index.ts"
import type {
  CallMessage,
  Indexer,
  IndexJob,
  IndexProgress,
  Reply,
  RunOptions,
} from "../../../engine/workspace/index.ts"

/** The text on either side of a quote. */
export interface QuoteSurroundings {
  before: string
  after: string
}

export type DocumentsCall =
  | { method: "build"; request: { job: IndexJob; mirror?: string } }
  | { method: "search"; request: Parameters<Indexer["search"]> }
  | { method: "text"; request: Parameters<Indexer["text"]> }
  | { method: "surroundings"; request: { quote: Quote; file?: Blob; reach: number } }

export type FromDocumentsWorker = Reply | { type: "progress"; key: string; progress: IndexProgress }

const pool = new IndexPool({ cache: browserCache() })
const responder = new Responder(answer, send)

addEventListener("message", ({ data }: MessageEvent<CallMessage<DocumentsCall>>) => void responder.receive(data))

function answer({ method, request }: DocumentsCall, { signal }: RunOptions): Promise<unknown> {
  if (method === "search") return pool.search(...request)
  if (method === "text") return pool.text(...request)
  if (method === "surroundings") return surroundingsOf(request.quote, request.file, request.reach)
  const { job, mirror } = request
  const onProgress = (progress: IndexProgress): void => send({ type: "progress", key: job.key, progress })
  return pool.build(job, { signal, mirror, onProgress })
}

/** Undefined unless a document of that name has the quote at its place. */
async function surroundingsOf(
  quote: Quote,
  file: Blob | undefined,
  reach: number,
): Promise<QuoteSurroundings | undefined> {
  const { source, start, end } = quote
  const hasQuote = (text: string): boolean => text.slice(start, end) === quote.text
  const held = (await pool.textsOf(source)).find(hasQuote)
  const text = held ?? (file && (await readDocument({ name: source, content: file })).text)
  if (text === undefined || !hasQuote(text)) return undefined
  return { before: text.slice(Math.max(0, start - reach), start), after: text.slice(end, end + reach) }
}

function send(message: FromDocumentsWorker): void {
  postMessage(message)
}
