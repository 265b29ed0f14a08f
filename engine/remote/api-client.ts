// One request to a server's API, answered with JSON, server-sent events or lines of JSON.
import { createParser } from "eventsource-parser"
import { EspalierError } from "../errors.ts"
import { browserObstacle, request, retryAfterSeconds, type HttpFailure, type HttpResponse } from "../http/request.ts"
import { parseJson, pick } from "../json.ts"
import { cutShort, errorFromReply, hasStatus, ServerError } from "./server-error.ts"

const DEFAULT_TIMEOUT_MS = 120_000
export const MAX_REPLY_BYTES = 32 * 2 ** 20

export interface ApiAccess {
  /** The API's base address, such as `http://localhost:8080/v1`. */
  url: string
  key?: string
  /** How long the server may stay silent. Two minutes by default. */
  timeoutMs?: number
}

export async function fetchJson<Value>(
  access: ApiAccess,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Value> {
  const response = await send(access, path, body, signal)
  return parseReply<Value>(await response.text(), access)
}

/** Undefined where the server, or a gateway in front of it, does not offer this route. */
export async function fetchIfOffered<Value>(
  access: ApiAccess,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Value | undefined> {
  try {
    const response = await send(access, path, body, signal)
    return parseJson(await response.text()) as Value | undefined
  } catch (error) {
    if (hasStatus(error, 400, 401, 403, 404, 405, 501)) return undefined
    throw error
  }
}

/** The data of each server-sent event. Leaving the loop closes the connection, which stops the server's work. */
export async function* fetchEvents<Event>(
  access: ApiAccess,
  path: string,
  body: object,
  signal?: AbortSignal,
): AsyncGenerator<Event> {
  const events: string[] = []
  const parser = createParser({ onEvent: ({ data }) => events.push(data) })
  let start = ""
  for await (const text of (await send(access, path, body, signal)).textChunks()) {
    if (start.length < 2 ** 16) start += text
    parser.feed(text)
    for (const data of events.splice(0)) {
      if (data === "[DONE]") return
      if (data) yield parseReply<Event>(data, access)
    }
  }
  // OpenRouter may give status 200, and then an error in place of the stream.
  if (pick(parseJson(start), "error")) throw errorFromReply(parseJson(start), { key: access.key })
}

/** Each line of a stream of JSON lines. */
export async function* fetchLines<Line>(
  access: ApiAccess,
  path: string,
  body: object,
  signal?: AbortSignal,
): AsyncGenerator<Line> {
  let unfinished = ""
  for await (const text of (await send(access, path, body, signal)).textChunks()) {
    const lines = text.split("\n")
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop()!
    for (const line of lines) if (line.trim()) yield parseReply<Line>(line, access)
  }
  if (parseJson(unfinished)) yield parseReply<Line>(unfinished, access)
}

async function send(access: ApiAccess, path: string, body?: object, signal?: AbortSignal): Promise<HttpResponse> {
  const { key, timeoutMs = DEFAULT_TIMEOUT_MS } = access
  const url = new URL(path, access.url.replace(/\/*$/, "/"))
  const init: RequestInit = {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "Content-Type": "application/json" }), ...(key && { Authorization: `Bearer ${key}` }) },
    body: body && JSON.stringify(body),
    // The key goes to this address and to no other.
    redirect: "manual",
  }
  function explain(failure: HttpFailure, cause: unknown): Error {
    if (failure === "cut") return cutShort(cause)
    if (failure === "too-large") return new ServerError("limit", "The server's reply is too large.")
    if (failure === "timeout") return new ServerError("model", `The server was silent for ${timeoutMs / 1000} seconds.`)
    const why = browserObstacle(url) ?? "In a browser, it must also allow this page (CORS)."
    const message = `${url.host} cannot be reached. ${why}`
    return new ServerError("model", message, { cause, transient: true })
  }

  const response = await request(url, init, { signal, silenceMs: timeoutMs, maxBytes: MAX_REPLY_BYTES, explain })
  const { ok, status, headers } = response
  if (ok) return response
  const json = parseJson(await response.text())
  // A browser gives a redirect the status 0.
  if (status < 400) throw new ServerError("model", `${url.host} cannot be reached: it redirects to another address.`)
  throw errorFromReply(json, { status, retryAfterSeconds: retryAfterSeconds(headers), key })
}

function parseReply<Value>(text: string, { key }: ApiAccess): Value {
  const json = parseJson(text)
  if (typeof json !== "object" || json === null) {
    throw new EspalierError("model", "The server's reply is not JSON. Is this the address of its API?")
  }
  if (pick(json, "error")) throw errorFromReply(json, { key })
  return json as Value
}
