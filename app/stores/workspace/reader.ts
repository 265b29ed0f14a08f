// All that the page reads as text is decoded in one worker, which starts at the first file.
import { EspalierError } from "../../../engine/index.ts"
import type { Preview } from "../../../engine/notebook/index.ts"
import { Caller, type Reply } from "../../../engine/workspace/index.ts"
import type { ArchiveContents } from "../notebook/archive.ts"

export interface ReaderCall {
  method: "toUtf8" | "preview" | "archive"
  /** `name` is for its errors. */
  request: { content: Blob; name?: string }
}

let caller: Caller<ReaderCall> | undefined

export const toUtf8 = (content: Blob, name?: string): Promise<Blob> => read("toUtf8", { content, name })
export const readText = async (content: Blob): Promise<string> => (await toUtf8(content)).text()
export const readPreview = (content: Blob, name: string): Promise<Preview> => read("preview", { content, name })
export const readArchiveFile = (content: Blob): Promise<ArchiveContents> => read("archive", { content })

function read<Result>(method: ReaderCall["method"], request: ReaderCall["request"]): Promise<Result> {
  return (caller ??= start()).call({ method, request }) as Promise<Result>
}

function start(): Caller<ReaderCall> {
  const worker = new Worker(new URL("reader-worker.ts", import.meta.url), { type: "module" })
  const started = new Caller<ReaderCall>((message) => worker.postMessage(message))
  worker.onmessage = ({ data }: MessageEvent<Reply>) => started.receive(data)
  worker.onerror = () => {
    caller = undefined
    worker.terminate()
    started.failAll(new EspalierError("unsupported", "The part of the app that reads files did not load. Try again."))
  }
  return started
}
