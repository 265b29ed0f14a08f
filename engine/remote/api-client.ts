// JSON and server-sent events from an OpenAI-compatible server: its key, its rate limits and its ways of failing.
import { createParser } from "eventsource-parser"
import { EspalierError } from "../errors.ts"
import { parseJson, pick } from "../http/json.ts"
import { request, retryAfterSeconds, type Fault, type Reply } from "../http/request.ts"

const DEFAULT_TIMEOUT_MS = 120_000
const MAX_RETRIES = 3
const MAX_RETRY_WAIT_SECONDS = 30
export const MAX_REPLY_BYTES = 32 * 2 ** 20
export const CUT_SHORT = "The server's answer was cut short."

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

  constructor(status: number, detail: string, { field, hasKey }: { field?: string; hasKey: boolean }) {
    const isFull = status === 400 && /context.(length|size|window)/i.test(detail)
    const unauthorized = hasKey ? "refused the key" : "needs a key, and none is set"
    const problem = status === 401 ? unauthorized : status === 429 ? "is limiting requests" : "answered"
    super(isFull ? "context-full" : "model", `The server ${problem} (${status})${detail ? `: ${detail}` : "."}`)
    this.status = status
    this.field = field
  }
}

export async function fetchJson<Value>(
  access: Access,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Value> {
  const reply = await send(access, path, body, signal)
  return parseReply<Value>(await reply.text(), access)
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
  const decoder = new TextDecoder()
  for await (const chunk of (await send(access, path, body, signal)).chunks()) {
    parser.feed(decoder.decode(chunk, { stream: true }))
    for (const data of events.splice(0)) if (data && data !== "[DONE]") yield parseReply<Event>(data, access)
  }
}

/** Gives a successful reply, after waiting out short rate limits. */
async function send(access: Access, path: string, body?: object, signal?: AbortSignal): Promise<Reply> {
  const { key, timeoutMs = DEFAULT_TIMEOUT_MS } = access
  const url = new URL(path, access.url.replace(/\/*$/, "/"))
  const init: RequestInit = {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "Content-Type": "application/json" }), ...(key && { Authorization: `Bearer ${key}` }) },
    body: body && JSON.stringify(body),
    // The key goes to this address and to no other.
    redirect: "error",
  }
  const messages: Record<Fault, string> = {
    unreachable: `${url.host} cannot be reached, or it redirects. In a browser, it must also allow this page (CORS).`,
    timeout: `The server was silent for ${timeoutMs / 1000} seconds.`,
    cut: CUT_SHORT,
    "too-large": "The server's reply is too large.",
  }
  const explain = (fault: Fault, cause: unknown): Error =>
    new EspalierError(fault === "too-large" ? "limit" : "model", messages[fault], { cause })

  for (let retries = 0; ; retries++) {
    const reply = await request(url, init, { signal, silenceMs: timeoutMs, maxBytes: MAX_REPLY_BYTES, explain })
    if (reply.ok) return reply
    const refusal = await refusalIn(reply, access)
    const wait = reply.status === 429 ? (retryAfterSeconds(reply.headers) ?? 2 ** retries) : Infinity
    if (retries === MAX_RETRIES || wait > MAX_RETRY_WAIT_SECONDS) throw refusal
    await sleep(wait * 1000, signal)
  }
}

function parseReply<Value>(text: string, access: Access): Value {
  const json = parseJson(text)
  if (typeof json !== "object" || json === null) {
    throw new EspalierError("model", "The server's reply is not JSON. Is this the address of its API?")
  }
  if (pick(json, "error")) throw new EspalierError("model", `The server failed: ${reasonIn(json, access)}`)
  return json as Value
}

async function refusalIn(reply: Reply, access: Access): Promise<HttpError> {
  const json = parseJson(await reply.text())
  const wait = retryAfterSeconds(reply.headers)
  const detail = [reasonIn(json, access), wait ? `Try again in ${Math.ceil(wait)} seconds.` : ""].join(" ").trim()
  const field = pick(json, "error", "param")
  return new HttpError(reply.status, detail, {
    field: typeof field === "string" ? field : undefined,
    hasKey: Boolean(access.key),
  })
}

/** Where servers say what went wrong. */
const REASON_PATHS = [["error", "message"], ["error"], ["message"], ["detail"], ["0", "error", "message"]]

/** An error message reaches the cell's code, so it must not repeat the key, even in part. */
function reasonIn(json: unknown, { key }: Access): string {
  const reason = REASON_PATHS.map((path) => pick(json, ...path)).find((each) => typeof each === "string") ?? ""
  const revealsKey = (word: string): boolean => Boolean(key && (word.includes(key.slice(0, 8)) || word.includes("***")))
  return reason.replace(/\S+/g, (word) => (revealsKey(word) ? "[key]" : word)).slice(0, 500)
}

/** Ends early on a stop, which the next request then reports. */
function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms)
    signal?.addEventListener("abort", wake)
    function wake(): void {
      clearTimeout(timer)
      signal?.removeEventListener("abort", wake)
      resolve()
    }
  })
}
