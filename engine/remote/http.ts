import { createParser } from "eventsource-parser"
import { EspalierError, messageOf, throwIfAborted } from "../errors.ts"

const DEFAULT_TIMEOUT_MS = 120_000
const MAX_RETRIES = 3
const MAX_RETRY_WAIT_SECONDS = 30
export const MAX_REPLY_BYTES = 32 * 2 ** 20

export interface Access {
  /** The API's base address, such as `http://localhost:8080/v1`. */
  url: string
  key?: string
  /** How long the server may stay silent. Two minutes by default. */
  timeoutMs?: number
}

/** The server refused a request. */
export class HttpError extends EspalierError {
  readonly status: number
  /** The field of the request that it objects to, if it says. */
  readonly field?: string

  constructor(status: number, detail: string, field?: string) {
    const isFull = status === 400 && /context.(length|size|window)/i.test(detail)
    const problem = status === 401 ? "refused the key" : status === 429 ? "is limiting requests" : "answered"
    super(isFull ? "context-full" : "model", `The server ${problem} (${status})${detail ? `: ${detail}` : "."}`)
    this.status = status
    this.field = field
  }
}

export async function fetchJson<Reply>(
  access: Access,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Reply> {
  let text = ""
  for await (const chunk of fetchText(access, path, body, signal)) text += chunk
  return parseReply<Reply>(text, access)
}

/** The data of each server-sent event. Leaving the loop closes the connection, which stops the server's work. */
export async function* fetchEvents<Event>(
  access: Access,
  path: string,
  body: object,
  signal?: AbortSignal,
): AsyncGenerator<Event> {
  const events: string[] = []
  const parser = createParser({ onEvent: ({ data }) => events.push(data) })
  for await (const chunk of fetchText(access, path, body, signal)) {
    parser.feed(chunk)
    for (const data of events.splice(0)) if (data !== "[DONE]") yield parseReply<Event>(data, access)
  }
}

async function* fetchText(access: Access, path: string, body?: object, signal?: AbortSignal): AsyncGenerator<string> {
  const { key, timeoutMs = DEFAULT_TIMEOUT_MS } = access
  const url = new URL(path, access.url.replace(/\/*$/, "/"))
  const connection = new AbortController()
  const close = (): void => connection.abort()
  async function inTime<Result>(work: Promise<Result>, failure: string): Promise<Result> {
    const timer = setTimeout(close, timeoutMs)
    try {
      return await work
    } catch (cause) {
      throwIfAborted(signal)
      const silence = `The server was silent for ${timeoutMs / 1000} seconds.`
      throw new EspalierError("model", connection.signal.aborted ? silence : failure, { cause })
    } finally {
      clearTimeout(timer)
    }
  }

  async function* read(response: Response): AsyncGenerator<string> {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader()
    for (let size = 0; reader;) {
      const { done, value } = await inTime(reader.read(), CUT_SHORT)
      if (done) return
      if ((size += value.length) > MAX_REPLY_BYTES) throw new EspalierError("limit", "The server's reply is too large.")
      yield value
    }
  }

  throwIfAborted(signal)
  signal?.addEventListener("abort", close)
  try {
    for (let retries = 0; ; retries++) {
      const request = fetch(url, {
        method: body ? "POST" : "GET",
        headers: {
          ...(body && { "Content-Type": "application/json" }),
          ...(key && { Authorization: `Bearer ${key}` }),
        },
        body: body && JSON.stringify(body),
        // The key goes to this address and to no other.
        redirect: "error",
        signal: connection.signal,
      })
      const response = await inTime(
        request,
        `${url.host} cannot be reached. In a browser, it must also allow this page (CORS).`,
      )
      if (response.ok) return yield* read(response)

      let text = ""
      for await (const chunk of read(response)) text += chunk
      const wait = response.status === 429 ? (retryAfter(response) ?? 2 ** retries) : Infinity
      if (retries === MAX_RETRIES || wait > MAX_RETRY_WAIT_SECONDS) throw refusal(response, text, access)
      await sleep(wait * 1000, connection.signal)
    }
  } finally {
    signal?.removeEventListener("abort", close)
    close()
  }
}

export const CUT_SHORT = "The server's answer was cut short."

interface ErrorReply {
  error?: string | { message?: string; param?: string }
  message?: string
}

function parseReply<Reply>(text: string, access: Access): Reply {
  const reply = parseObject(text)
  if (!reply) throw new EspalierError("model", "The server's reply is not JSON. Is this the address of its API?")
  if (reply.error) throw new EspalierError("model", `The server failed: ${detailOf(reply, access)}`)
  return reply as Reply
}

function refusal(response: Response, text: string, access: Access): HttpError {
  const reply = parseObject(text) ?? {}
  const wait = retryAfter(response)
  const detail = [detailOf(reply, access), wait ? `Try again in ${Math.ceil(wait)} seconds.` : ""].join(" ").trim()
  return new HttpError(response.status, detail, typeof reply.error === "object" ? reply.error?.param : undefined)
}

/** An error message reaches the cell's code, so it must not repeat the key, even in part. */
function detailOf({ error, message }: ErrorReply, { key }: Access): string {
  const detail = messageOf((typeof error === "object" ? error?.message : error) ?? message ?? "")
  const revealsKey = (word: string): boolean =>
    Boolean(key) && (word.includes(key!.slice(0, 8)) || word.includes("***"))
  return detail.replace(/\S+/g, (word) => (revealsKey(word) ? "[key]" : word)).slice(0, 500)
}

function parseObject(text: string): ErrorReply | undefined {
  try {
    const value: unknown = JSON.parse(text)
    return value && typeof value === "object" ? value : undefined
  } catch {
    return undefined
  }
}

/** In seconds. The header may also be a date. */
function retryAfter({ headers }: Response): number | undefined {
  const header = headers.get("Retry-After")
  const seconds = Number.isFinite(Number(header)) ? Number(header) : (Date.parse(header!) - Date.now()) / 1000
  return header && Number.isFinite(seconds) ? Math.max(0, seconds) : undefined
}

function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms)
    signal.addEventListener("abort", () => resolve(clearTimeout(timer)))
  })
}
