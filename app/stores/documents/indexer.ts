// The page's indexer: one worker, which starts at the first index, and the question before the model's download.
import { EspalierError } from "../../../engine/index.ts"
import { folderUrl } from "../../../engine/models/index.ts"
import type { Quote } from "../../../engine/run/index.ts"
import { Caller, Declined, EMBEDDING_MODEL, NOT_DOWNLOADED, untilAborted } from "../../../engine/workspace/index.ts"
import type { BuildHooks, Indexer, IndexProgress } from "../../../engine/workspace/index.ts"
import { isStored } from "../models/downloads.ts"
import { useModels } from "../models/store.ts"
import type { DocumentsCall, FromDocumentsWorker, QuoteSurroundings } from "./documents-worker.ts"
import { askToDownload } from "./question.ts"

/** A worker that has not heeded Stop by then is in the middle of one large file. */
const GRACE_MS = 2000

interface DocumentsWorker {
  caller: Caller<DocumentsCall>
  /** The address of the embedding model that it has loaded. */
  modelUrl?: string
  end(reason: string): void
}

let running: DocumentsWorker | undefined
const listeners = new Set<(key: string, progress: IndexProgress) => void>()

export const pageIndexer: Indexer = {
  async build(job, hooks) {
    const { signal, onProgress } = hooks
    const { mirror } = useModels.getState().settings
    const modelUrl = job.embeddings ? folderUrl(EMBEDDING_MODEL.name, mirror) : undefined
    if (modelUrl && modelUrl !== running?.modelUrl) await confirmDownload(modelUrl, hooks)

    const worker = (running ??= start())
    const listener = (key: string, progress: IndexProgress): unknown => key === job.key && onProgress(progress)
    const work = call<Awaited<ReturnType<Indexer["build"]>>>({ method: "build", request: { job, mirror } }, signal)
    const settled = work.catch(() => {})
    untilAborted(settled, signal, GRACE_MS).catch(() => worker.end("Stopped."))
    listeners.add(listener)
    const summary = await untilAborted(work, signal).finally(() => listeners.delete(listener))
    if (modelUrl && summary.passageCount > 0) worker.modelUrl = modelUrl
    return summary
  },
  search: (...request) => call({ method: "search", request }),
  text: (...request) => call({ method: "text", request }),
}

/** Up to `reach` characters on each side, from an index or else from `file`. Undefined if neither has the quote. */
export function surroundingsOf(
  quote: Quote,
  file: Blob | undefined,
  reach: number,
): Promise<QuoteSurroundings | undefined> {
  return call({ method: "surroundings", request: { quote, file, reach } })
}

async function confirmDownload(url: string, { mayAsk, signal }: BuildHooks): Promise<void> {
  if (await isStored(url)) return
  if (!mayAsk || !(await askToDownload(url, signal))) throw new Declined(NOT_DOWNLOADED)
}

function call<Result>(invocation: DocumentsCall, signal?: AbortSignal): Promise<Result> {
  return (running ??= start()).caller.call(invocation, { signal }) as Promise<Result>
}

function start(): DocumentsWorker {
  const worker = new Worker(new URL("./documents-worker.ts", import.meta.url), { type: "module", name: "documents" })
  const caller = new Caller<DocumentsCall>((message) => worker.postMessage(message))
  function end(reason: string): void {
    if (running?.caller === caller) running = undefined
    worker.terminate()
    caller.failAll(new EspalierError("unsupported", reason))
  }
  worker.onmessage = ({ data }: MessageEvent<FromDocumentsWorker>) => {
    if (data.type !== "progress") caller.receive(data)
    else for (const listener of listeners) listener(data.key, data.progress)
  }
  worker.onerror = ({ message }) => end(`Reading documents failed: ${message || "its code did not load"}. Try again.`)
  return { caller, end }
}
