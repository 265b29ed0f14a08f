// Requests to other people's servers: model hubs, search providers and chat APIs. Each may be slow, cut or endless.
import { onAbort, throwIfAborted } from "../errors.ts"

export type HttpFailure = "unreachable" | "cut" | "timeout" | "too-large"

export interface HttpOptions {
  signal?: AbortSignal
  /** How long the server may stay silent. */
  silenceMs?: number
  /** How long the whole exchange may take, body included. */
  totalMs?: number
  maxBytes?: number
  /** Makes the error for a failure. A stop through `signal` does not come here: it throws "aborted". */
  explain(failure: HttpFailure, cause?: unknown): Error
}

/** Its body has to be read or discarded. */
export interface HttpResponse extends Pick<Response, "ok" | "status" | "headers"> {
  /** Leaving the loop closes the connection, which stops the server's work. */
  chunks(): AsyncGenerator<Uint8Array>
  textChunks(): AsyncGenerator<string>
  text(): Promise<string>
  discard(): void
}

/** A `fetch` of which every step can be stopped, can time out, and fails with a plain message. */
export async function request(url: URL | string, init: RequestInit, options: HttpOptions): Promise<HttpResponse> {
  const { signal, silenceMs = Infinity, totalMs = Infinity, maxBytes = Infinity } = options
  const deadline = Date.now() + totalMs
  const connection = new AbortController()
  const close = (): void => connection.abort()

  async function step<Result>(work: () => Promise<Result>, failure: HttpFailure): Promise<Result> {
    const timer = setTimeout(close, Math.min(silenceMs, deadline - Date.now(), LONGEST_TIMER_MS))
    const stopListening = onAbort(signal, close)
    try {
      throwIfAborted(signal)
      return await work()
    } catch (cause) {
      const isLate = connection.signal.aborted
      close()
      throwIfAborted(signal)
      throw options.explain(isLate ? "timeout" : failure, cause)
    } finally {
      clearTimeout(timer)
      stopListening()
    }
  }

  // A worker does not inherit the page's referrer policy, and the hub refuses some referrers, such as *.workers.dev.
  const send = (): Promise<Response> =>
    fetch(url, { ...init, referrerPolicy: "no-referrer", signal: connection.signal })
  const { ok, status, headers, body } = await step(send, "unreachable")

  async function* chunks(): AsyncGenerator<Uint8Array> {
    const reader = body?.getReader()
    let size = 0
    try {
      while (reader) {
        const { done, value } = await step(() => reader.read(), "cut")
        if (done) return
        if ((size += value.length) > maxBytes) throw options.explain("too-large")
        yield value
      }
    } finally {
      close()
    }
  }

  async function* textChunks(): AsyncGenerator<string> {
    const decoder = new TextDecoder()
    for await (const chunk of chunks()) yield decoder.decode(chunk, { stream: true })
    yield decoder.decode()
  }

  async function text(): Promise<string> {
    let whole = ""
    for await (const chunk of textChunks()) whole += chunk
    return whole
  }

  return { ok, status, headers, chunks, textChunks, text, discard: close }
}

/** Why no request to `url` can get through, where the browser is the cause. */
export function browserObstacle(url: URL): string | undefined {
  const { navigator, location } = globalThis as {
    navigator?: { onLine?: boolean; userAgent?: string }
    location?: { origin: string }
  }
  const isLoopback = ["localhost", "127.0.0.1"].includes(url.hostname)
  if (!isLoopback) return navigator?.onLine === false ? "This device is offline." : undefined
  // Chromium names WebKit too. On an iPhone every browser is WebKit, and none says "Chrome/".
  const isWebKit = /AppleWebKit(?!.*Chrome\/)/.test(navigator?.userAgent ?? "")
  if (!isWebKit || url.protocol !== "http:" || !location?.origin.startsWith("https:")) return undefined
  return "Safari does not let an HTTPS page reach an http:// address, even on this machine. Give the server HTTPS, or use another browser."
}

/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

/** The wait that a server asks for, which it gives in seconds or as a date. */
export function retryAfterSeconds(headers: Headers): number | undefined {
  const header = headers.get("Retry-After") ?? ""
  const seconds = /^\d+(\.\d+)?$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000
  return Number.isFinite(seconds) ? Math.max(0, seconds) : undefined
}
