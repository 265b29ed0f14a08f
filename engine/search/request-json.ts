import { request, retryAfterSeconds, type HttpFailure } from "../http/request.ts"
import { parseJson, pick } from "../json.ts"
import { SearchError } from "./query.ts"
import { cleanText } from "./results.ts"

export const MAX_REPLY_BYTES = 2 * 2 ** 20
const DEFAULT_TIMEOUT_MS = 10_000
/** What Node says when no name can be looked up, or there is no route. */
const NO_NETWORK = ["ENOTFOUND", "EAI_AGAIN", "ENETUNREACH", "ENETDOWN"]

export interface JsonRequestOptions {
  signal?: AbortSignal
  /** For the whole exchange, body included. */
  timeoutMs?: number
  method?: "POST"
  headers?: Record<string, string>
  body?: string
}

export interface JsonReply {
  status: number
  headers: Headers
  /** Undefined unless the body is JSON. */
  json: unknown
}

/** One request to `service`, bounded in time and size. A redirect is not followed: it could carry a key anywhere. */
export async function requestJson(service: string, url: URL | string, options: JsonRequestOptions): Promise<JsonReply> {
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS, ...init } = options
  function explain(failure: HttpFailure, cause: unknown): SearchError {
    if (failure === "timeout") return new SearchError(504, `${service} did not answer in ${timeoutMs / 1000} s.`)
    if (failure === "cut") return new SearchError(502, `${service} broke off its answer.`)
    if (failure === "too-large")
      return new SearchError(502, `${service} answered with more than ${MAX_REPLY_BYTES / 2 ** 20} MiB.`)
    if (globalThis.navigator?.onLine === false) {
      return new SearchError(502, "You are offline. Until you are back, only the searches that were saved work.")
    }
    // The error's own message may hold the address, which the page must not see.
    const code = cleanText(pick(cause, "cause", "code"), 40)
    const hint = NO_NETWORK.includes(code) ? " This machine may be offline." : ""
    return new SearchError(502, `${service} could not be reached${code && ` (${code})`}.${hint}`)
  }
  const terms = { signal, totalMs: timeoutMs, maxBytes: MAX_REPLY_BYTES, explain }
  const reply = await request(url, { ...init, redirect: "manual" }, terms)
  return { status: reply.status, headers: reply.headers, json: parseJson(await reply.text()) }
}

/** The JSON object of a successful reply. `reason` is what the provider said, in case it failed. */
export function successBody(service: string, { status, headers, json }: JsonReply, reason?: unknown): object {
  if (status === 429) throw rateLimited(service, retryAfterSeconds(headers))
  if (status !== 200) {
    const said = status >= 300 && status < 400 ? "a redirect, which is not followed." : cleanText(reason, 300)
    throw new SearchError(502, `${service} answered ${status}${said ? `: ${said}` : "."}`)
  }
  if (typeof json === "object" && json !== null && !Array.isArray(json)) return json
  throw unexpectedReply(service)
}

/** A reply of another shape must not pass for one with no hits, which would be cached. */
export function asList(service: string, hits: unknown): unknown[] {
  if (Array.isArray(hits)) return hits
  throw unexpectedReply(service)
}

export function unexpectedReply(service: string): SearchError {
  return new SearchError(502, `${service} answered with something other than search results.`)
}

export function rateLimited(service: string, waitSeconds = 60): SearchError {
  const seconds = Math.max(1, Math.ceil(waitSeconds))
  return new SearchError(429, `${service} is limiting requests. Try again in ${seconds} s.`, seconds)
}
