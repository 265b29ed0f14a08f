import { EspalierError, throwIfAborted } from "../../errors.ts"

const HUB = "https://huggingface.co"
const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/
/** How long a server may stay silent. A mirror that fetches a file on first request can take a while. */
export const STALL_MILLISECONDS = 120_000

export function isHubName(name: string): boolean {
  return HUB_NAME.test(name)
}

/** The URL of the folder that holds a model's files, ending in a slash. */
export function folderUrl(model: string, mirror?: string): string {
  const name = model.trim().replace(`${HUB}/`, "").replace(/\/$/, "")
  const url = isHubName(name) ? `${(mirror || HUB).replace(/\/+$/, "")}/${name}/resolve/main` : model.trim()
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    const problem = isHubName(name)
      ? `The mirror ${JSON.stringify(mirror)} is not an http or https URL.`
      : `${JSON.stringify(model)} is neither a hub name, such as HuggingFaceTB/SmolLM2-360M-Instruct, nor a URL.`
    throw new EspalierError("invalid-argument", problem)
  }
  return url.replace(/\/*$/, "/")
}

/** A file's size: undefined if there is no such file, 0 if the server does not say. */
export async function sizeAt(url: string, signal?: AbortSignal): Promise<number | undefined> {
  const response = await new Transfer(url, signal).request("HEAD")
  if (isMissing(response)) return undefined
  return response.ok ? Number(response.headers.get("content-length")) : 0
}

/** A file's bytes as they arrive, or undefined if there is no such file. Throws if fewer come than were announced. */
export async function download(url: string, signal?: AbortSignal): Promise<AsyncIterable<Uint8Array> | undefined> {
  const transfer = new Transfer(url, signal)
  const response = await transfer.request("GET")
  if (response.ok && !isMissing(response)) return transfer.body(response)
  await response.body?.cancel().catch(() => {})
  if (isMissing(response)) return undefined
  throw new EspalierError("model", `The download failed: ${url} answered with status ${response.status}.`)
}

/** The hub says 401 for a name that it does not know, buckets say 403, and single-page hosts send their page. */
function isMissing({ ok, status, headers }: Response): boolean {
  return [401, 403, 404].includes(status) || (ok && Boolean(headers.get("content-type")?.startsWith("text/html")))
}

/** One request, every step of which can be stopped, can time out, and fails with a plain message. */
class Transfer {
  readonly #url: string
  readonly #signal: AbortSignal | undefined
  readonly #connection = new AbortController()

  constructor(url: string, signal: AbortSignal | undefined) {
    this.#url = url
    this.#signal = signal
  }

  request(method: "HEAD" | "GET"): Promise<Response> {
    const send = (): Promise<Response> =>
      fetch(this.#url, { method, signal: this.#connection.signal, cache: "no-store" })
    return this.#step(send, `Could not reach ${new URL(this.#url).host} to download the model. Check the connection.`)
  }

  async *body({ body, headers }: Response): AsyncGenerator<Uint8Array> {
    const cut = `The download of ${this.#url} was cut short. Nothing of it was kept; try again.`
    const reader = body?.getReader()
    let received = 0
    while (reader) {
      const { done, value } = await this.#step(() => reader.read(), cut)
      if (done) break
      received += value.length
      yield value
    }
    const announced = headers.has("content-encoding") ? 0 : Number(headers.get("content-length"))
    if (received < announced) throw new EspalierError("model", cut)
  }

  async #step<T>(work: () => Promise<T>, failure: string): Promise<T> {
    const close = (): void => this.#connection.abort()
    const timer = setTimeout(close, STALL_MILLISECONDS)
    this.#signal?.addEventListener("abort", close)
    try {
      throwIfAborted(this.#signal)
      return await work()
    } catch (cause) {
      const stalled = this.#connection.signal.aborted
      close()
      throwIfAborted(this.#signal)
      const message = stalled ? `${this.#url} sent nothing for ${STALL_MILLISECONDS / 1000} seconds.` : failure
      throw new EspalierError("model", message, { cause })
    } finally {
      clearTimeout(timer)
      this.#signal?.removeEventListener("abort", close)
    }
  }
}
