// Decodes files, which for a large one takes seconds.
import { readText } from "../../../engine/files/index.ts"
import { Responder, type CallMessage } from "../../../engine/workspace/index.ts"
import type { ReaderCall } from "./reader.ts"

const responder = new Responder<ReaderCall>(
  ({ request: { name, content } }) => readText(content, name),
  (reply) => postMessage(reply),
)

addEventListener("message", ({ data }: MessageEvent<CallMessage<ReaderCall>>) => void responder.receive(data))
