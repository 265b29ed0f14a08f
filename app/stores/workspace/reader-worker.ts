// Decodes files, which for a large one takes seconds.
import { readText } from "../../../engine/files/index.ts"
import { previewOf } from "../../../engine/notebook/index.ts"
import { Responder, type CallMessage } from "../../../engine/workspace/index.ts"
import type { ReaderCall } from "./reader.ts"

const responder = new Responder<ReaderCall>(
  async ({ method, request: { name, content } }) => {
    const text = await readText(content, name)
    return method === "text" ? text : previewOf(name, text)
  },
  (reply) => postMessage(reply),
)

addEventListener("message", ({ data }: MessageEvent<CallMessage<ReaderCall>>) => void responder.receive(data))
