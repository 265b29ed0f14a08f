import { parseJson, pick } from "../http/json.ts"
import { request, retryAfterSeconds, type Fault } from "../http/request.ts"
import { SearchError } from "./query.ts"
import { tidy } from "./results.ts"

export const MAX_REPLY_BYTES = 2 * 2 ** 20
const DEFAULT_TIMEOUT_MS = 10_000

export interface CallOptions {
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

/** One request to `who`, bounded in time and size. A redirect is not followed: it could carry a key anywhere. */
export async function call(who: string, url: URL | string, options: CallOptions): Promise<JsonReply> {
  const { signal, timeoutMs = DEFAULT_TIMEOUT_MS, ...init } = options
  function explain(fault: Fault, cause: unknown): SearchError {
    if (fault === "timeout") return new SearchError(504, `${who} did not answer in ${timeoutMs / 1000} s.`)
    if (fault === "cut") return new SearchError(502, `${who} broke off its answer.`)
    if (fault === "too-large")
      return new SearchError(502, `${who} answered with more than ${MAX_REPLY_BYTES / 2 ** 20} MiB.`)
    // The error's own message may spell out the address, which is the server's business.
    const code = tidy(pick(cause, "cause", "code"), 40)
    return new SearchError(502, `${who} could not be reached${code && ` (${code})`}.`)
  }
  const terms = { signal, totalMs: timeoutMs, maxBytes: MAX_REPLY_BYTES, explain }
  const reply = await request(url, { ...init, redirect: "manual" }, terms)
  return { status: reply.status, headers: reply.headers, json: parseJson(await reply.text()) }
}

/** The JSON object of a successful reply. `reason` is what the provider said, in case it failed. */
export function bodyOf(who: string, { status, headers, json }: JsonReply, reason?: unknown): object {
  if (status === 429) throw rateLimited(who, retryAfterSeconds(headers))
  if (status !== 200) {
    const said = status >= 300 && status < 400 ? "a redirect, which is not followed." : tidy(reason, 300)
    throw new SearchError(502, `${who} answered ${status}${said ? `: ${said}` : "."}`)
  }
  if (typeof json === "object" && json !== null && !Array.isArray(json)) return json
  throw unexpectedReply(who)
}

/** A reply of another shape must not pass for one with no hits, which would be cached. */
export function asList(who: string, hits: unknown): unknown[] {
  if (Array.isArray(hits)) return hits
  throw unexpectedReply(who)
}

export function unexpectedReply(who: string): SearchError {
  return new SearchError(502, `${who} answered with something other than search results.`)
}

export function rateLimited(who: string, waitSeconds = 60): SearchError {
  const seconds = Math.max(1, Math.ceil(waitSeconds))
  return new SearchError(429, `${who} is limiting requests. Try again in ${seconds} s.`, seconds)
}
