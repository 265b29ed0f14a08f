// Decodes files, which for a large one takes seconds.
import { readText, toUtf8 } from "../../../engine/files/index.ts"
import { previewOf } from "../../../engine/notebook/index.ts"
import { Responder, type CallMessage } from "../../../engine/workspace/index.ts"
import type { ReaderCall } from "./reader.ts"

const responder = new Responder<ReaderCall>(
  async ({ method, request: { name, content } }) =>
    method === "toUtf8" ? toUtf8(content, name) : previewOf(name, await readText(content, name)),
  (reply) => postMessage(reply),
)

addEventListener("message", ({ data }: MessageEvent<CallMessage<ReaderCall>>) => void responder.receive(data))
