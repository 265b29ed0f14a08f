// Decodes files, which for a large one takes seconds.
import { readText, toUtf8 } from "../../../engine/files/index.ts"
import { previewOf } from "../../../engine/notebook/index.ts"
import { Responder, type CallMessage } from "../../../engine/workspace/index.ts"
import { readArchive } from "../notebook/archive.ts"
import type { ReaderCall } from "./reader.ts"

const READERS: Record<ReaderCall["method"], (content: Blob, name?: string) => Promise<unknown>> = {
  toUtf8,
  preview: async (content, name = "") => previewOf(name, await readText(content, name)),
  archive: async (content) => readArchive(await readText(content)),
}

const responder = new Responder<ReaderCall>(
  ({ method, request: { name, content } }) => READERS[method](content, name),
  (reply) => postMessage(reply),
)

addEventListener("message", ({ data }: MessageEvent<CallMessage<ReaderCall>>) => void responder.receive(data))
