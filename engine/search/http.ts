import { throwIfAborted } from "../errors.ts"
import { SearchError } from "./query.ts"
import { pick, tidy } from "./results.ts"

export const MAX_REPLY_BYTES = 2 * 1024 * 1024
const DEFAULT_TIMEOUT_MS = 10_000

export interface CallOptions {
  signal?: AbortSignal
  /** For the whole exchange, body included. */
  timeoutMs?: number
  headers?: Record<string, string>
}

export interface Reply {
  status: number
  headers: Headers
  /** Undefined unless the body is JSON. */
  json: unknown
}

/** One request to `who`, bounded in time and size. A redirect is not followed: it could carry a key anywhere. */
export async function call(
  who: string,
  url: URL | string,
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS, ...init }: CallOptions & Pick<RequestInit, "method" | "body">,
): Promise<Reply> {
  throwIfAborted(signal)
  const controller = new AbortController()
  const abort = (): void => controller.abort()
  const timer = setTimeout(abort, timeoutMs)
  signal?.addEventListener("abort", abort)
  try {
    const response = await fetch(url, { ...init, redirect: "manual", signal: controller.signal })
    return { status: response.status, headers: response.headers, json: parseJson(await readBody(who, response)) }
  } catch (error) {
    throwIfAborted(signal)
    if (error instanceof SearchError) throw error
    if (controller.signal.aborted) throw new SearchError(504, `${who} did not answer in ${timeoutMs / 1000} s.`)
    // The error's own message may spell out the address, which is the server's business.
    const code = tidy(pick(error, "cause", "code"), 40)
    throw new SearchError(502, `${who} could not be reached${code && ` (${code})`}.`)
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener("abort", abort)
  }
}

/** The JSON object of a successful reply. `reason` is what the provider said, in case it failed. */
export function bodyOf(who: string, { status, headers, json }: Reply, reason?: unknown): object {
  if (status === 429) throw rateLimited(who, headers)
  if (status !== 200) {
    const said = tidy(reason, 300)
    throw new SearchError(502, `${who} answered ${status}${said ? `: ${said}` : "."}`)
  }
  if (typeof json === "object" && json !== null && !Array.isArray(json)) return json
  throw unexpectedReply(who)
}

export function unexpectedReply(who: string): SearchError {
  return new SearchError(502, `${who} answered with something other than search results.`)
}

export function rateLimited(who: string, headers: Headers): SearchError {
  // Retry-After is a number of seconds, or a date.
  const header = headers.get("Retry-After") ?? ""
  const wait = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000
  const seconds = Number.isFinite(wait) ? Math.max(1, Math.ceil(wait)) : 60
  return new SearchError(429, `${who} is limiting requests. Try again in ${seconds} s.`, seconds)
}

async function readBody(who: string, response: Response): Promise<string> {
  const reader = response.body?.getReader()
  const decoder = new TextDecoder()
  let text = ""
  let size = 0
  while (reader) {
    const { done, value } = await reader.read()
    if (done) break
    size += value.length
    if (size > MAX_REPLY_BYTES) {
      await reader.cancel()
      throw new SearchError(502, `${who} answered with more than ${MAX_REPLY_BYTES / 1024 / 1024} MiB.`)
    }
    text += decoder.decode(value, { stream: true })
  }
  return text
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
