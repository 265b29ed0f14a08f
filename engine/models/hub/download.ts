import { EspalierError } from "../../errors.ts"
import { browserObstacle, request, type HttpFailure, type HttpResponse } from "../../http/request.ts"
import type { HubAccess } from "./address.ts"

/** A mirror that fetches a file on first request can take a while. */
export const SILENCE_MS = 120_000

export class UnreachableError extends EspalierError {
  constructor(url: string, cause: unknown) {
    const why = browserObstacle(new URL(url)) ?? "Check the connection."
    super("model", `Could not reach ${new URL(url).host} to download the model. ${why}`, { cause })
  }
}

export interface DownloadOptions {
  signal?: AbortSignal
  hub?: HubAccess
  maxBytes?: number
  /** Hears why, where a file counts as missing only because it was refused. */
  onRefused?: (explanation: string) => void
}

/** A file's size: undefined if there is no such file, 0 if the server does not say. */
export async function sizeAt(url: string, options: DownloadOptions = {}): Promise<number | undefined> {
  const reply = await ask(url, options, { method: "HEAD" })
  if (isMissing(reply)) return undefined
  return reply.ok ? lengthOf(reply) : 0
}

/** A file's bytes as they arrive, or undefined if there is no such file. Throws if fewer come than were announced. */
export async function download(
  url: string,
  options: DownloadOptions = {},
): Promise<AsyncIterable<Uint8Array> | undefined> {
  const reply = await ask(url, options)
  if (reply.ok && !isMissing(reply)) return wholeBody(url, reply, options)
  reply.discard()
  if (isMissing(reply)) return undefined
  throw new EspalierError("model", `The download failed: ${url} answered with status ${reply.status}.`)
}

/** Where a connection breaks or falls silent, another goes on from there, as long as each brings something. */
async function* wholeBody(url: string, first: HttpResponse, options: DownloadOptions): AsyncGenerator<Uint8Array> {
  const size = lengthOf(first)
  let received = 0
  for (let reply = first; ;) {
    const before = received
    try {
      for await (const chunk of reply.chunks()) {
        received += chunk.length
        yield chunk
      }
      if (received < size) throw failure(url, "cut")
      return
    } catch (error) {
      if (received === before || received >= size) throw error
      reply = await ask(url, options, { range: `bytes=${received}-` })
      const isSameFile = reply.headers.get("ETag") === first.headers.get("ETag")
      if (reply.status === 206 && isSameFile && lengthOf(reply) === size - received) continue
      reply.discard()
      throw error
    }
  }
}

async function ask(
  url: string,
  { signal, hub, maxBytes, onRefused }: DownloadOptions,
  { method, range }: { method?: string; range?: string } = {},
): Promise<HttpResponse> {
  // `fetch` drops this header where a redirect leads to another origin, as the hub's do for large files.
  const token = hub && url.startsWith(hub.url) ? hub.token : undefined
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(range && { Range: range }) }
  const explain = (fault: HttpFailure, cause: unknown): Error => failure(url, fault, cause)
  const reply = await request(
    url,
    { method, headers, cache: "no-store" },
    { signal, silenceMs: SILENCE_MS, maxBytes, explain },
  )
  if (reply.status === 401 || reply.status === 403) {
    reply.discard()
    const advice = token
      ? "Check the name, and that HF_TOKEN is valid and its account has accepted the model's terms."
      : "Check the name. A gated or private model needs HF_TOKEN in a terminal; in the page, load it from a folder."
    onRefused?.(`Access to ${url} was refused, with status ${reply.status}. ${advice} A proxy may also be in the way.`)
  }
  return reply
}

function failure(url: string, fault: HttpFailure, cause?: unknown): EspalierError {
  if (fault === "unreachable") return new UnreachableError(url, cause)
  if (fault === "too-large") return new EspalierError("limit", `${url} sent more than was expected.`)
  const message =
    fault === "timeout"
      ? `${url} sent nothing for ${SILENCE_MS / 1000} seconds.`
      : `The download of ${url} was cut short. Nothing of it was kept; try again.`
  return new EspalierError("model", message, { cause })
}

/** The hub says 401 for a name that it does not know, buckets say 403, and single-page hosts send their page. */
function isMissing({ ok, status, headers }: HttpResponse): boolean {
  return [401, 403, 404].includes(status) || (ok && Boolean(headers.get("Content-Type")?.startsWith("text/html")))
}

/** 0 where it is not known, as for a compressed body. */
function lengthOf({ headers }: HttpResponse): number {
  return headers.has("Content-Encoding") ? 0 : Number(headers.get("Content-Length"))
}
