import type { IncomingMessage } from "node:http"
import { messageOf } from "../../engine/errors.ts"
import { HttpError } from "./reply.ts"

export const MAX_BODY_BYTES = 1 << 20
export const MAX_DEPTH = 100

/** A request's body, which is a JSON object or nothing, whatever its Content-Type says. */
export async function readInputs(request: IncomingMessage): Promise<Record<string, unknown>> {
  const body = await readBody(request)
  let inputs: unknown
  try {
    inputs = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body).trim() || "{}")
  } catch (error) {
    throw new HttpError(400, `The body is not JSON in UTF-8: ${messageOf(error)}`)
  }
  if (!isContainer(inputs) || Array.isArray(inputs))
    throw new HttpError(400, "The body must be a JSON object of inputs.")

  for (let depth = 1, level = [inputs]; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw new HttpError(413, `The body nests deeper than ${MAX_DEPTH} levels.`)
    level = level.flatMap((container) => Object.values(container).filter(isContainer))
  }
  return inputs
}

/** Past the limit the rest is read and dropped, so that a client that is still sending gets to see its answer. */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new HttpError(413, `The body is larger than ${MAX_BODY_BYTES} bytes.`))
    const chunks: Buffer[] = []
    let size = 0
    if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) refuse()
    request.on("data", (chunk: Buffer) => ((size += chunk.length) > MAX_BODY_BYTES ? refuse() : chunks.push(chunk)))
    request.on("end", () => resolve(Buffer.concat(chunks)))
    request.on("error", reject)
  })
}

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null
}
