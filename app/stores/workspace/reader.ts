// All that the page reads as text is decoded in one worker, which starts at the first file.
import { EspalierError } from "../../../engine/index.ts"
import type { Preview } from "../../../engine/notebook/index.ts"
import { Caller, type Reply } from "../../../engine/workspace/index.ts"

export interface ReaderCall {
  method: "toUtf8" | "preview"
  request: { name: string; content: Blob }
}

let caller: Caller<ReaderCall> | undefined

/** `name` is for its errors. */
export function toUtf8(content: Blob, name: string): Promise<Blob> {
  return (caller ??= start()).call({ method: "toUtf8", request: { name, content } }) as Promise<Blob>
}

export async function readText(content: Blob): Promise<string> {
  return (await toUtf8(content, "This")).text()
}

export function readPreview(content: Blob, name: string): Promise<Preview> {
  return (caller ??= start()).call({ method: "preview", request: { name, content } }) as Promise<Preview>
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
