// How servers fail, and which failures are worth another try.
import { EspalierError, type ErrorCode } from "../errors.ts"
import { parseJson, pick } from "../json.ts"

const MAX_RETRY_AFTER_SECONDS = 30

interface FailureFacts extends ErrorOptions {
  /** The same request may succeed later. */
  transient?: boolean
  status?: number
  /** The field of the request that the server objects to, if it says. */
  field?: string
  retryAfterSeconds?: number
}

/** A request that the server refused, or did not answer in full. */
export class ServerError extends EspalierError {
  readonly facts: Omit<FailureFacts, "cause">

  constructor(code: ErrorCode, message: string, { cause, ...facts }: FailureFacts = {}) {
    super(code, message, cause === undefined ? undefined : { cause })
    this.facts = facts
  }
}

export function cutShort(cause?: unknown): ServerError {
  return new ServerError("model", "The server's answer was cut short.", { cause, transient: true })
}

/** Whether the server refused a request with one of these statuses. */
export function hasStatus(error: unknown, ...statuses: number[]): error is ServerError {
  return error instanceof ServerError && statuses.includes(error.facts.status ?? 0)
}

/** The error for a reply's JSON. An error inside a stream comes with status 200, and may give a status of its own. */
export function errorFromReply(
  json: unknown,
  reply: { status?: number; retryAfterSeconds?: number; key?: string },
): ServerError {
  const { retryAfterSeconds, key } = reply
  const { message, field, code } = causeIn(json)
  const status = reply.status ?? statusIn(json)
  const advice = retryAfterSeconds ? `Try again in ${Math.ceil(retryAfterSeconds)} seconds.` : ""
  const detail = `${withoutKey(message, key).slice(0, 500)} ${advice}`.trim()

  // vLLM and Ollama have no code for a full context, so their words are all that tells it.
  const isFull = status === 400 && /context.(length|size|window)/i.test(`${code} ${message}`)
  const isBusy = status === 408 || (status === 429 && code !== "insufficient_quota") || (status ?? 0) >= 500
  return new ServerError(isFull ? "context-full" : "model", `${headline(status, key)}${detail ? `: ${detail}` : "."}`, {
    transient: isBusy && status !== 501 && (retryAfterSeconds ?? 0) <= MAX_RETRY_AFTER_SECONDS,
    status,
    field,
    retryAfterSeconds,
  })
}

function headline(status: number | undefined, key: string | undefined): string {
  if (status === undefined) return "The server failed"
  if (status === 401) return `The server ${key ? "refused the key" : "needs a key, and none is set"} (401)`
  return `The server ${status === 429 ? "is limiting requests" : "answered"} (${status})`
}

function statusIn(json: unknown): number | undefined {
  const code = pick(json, "error", "code") ?? pick(json, "error", "type") ?? pick(json, "status")
  if (code === "server_error") return 500
  return typeof code === "number" && code >= 400 && code < 600 ? code : undefined
}

/** Servers put the cause in `error`, at the top, or in a list's first item. */
function causeIn(json: unknown): { message: string; field?: string; code?: string } {
  const body: unknown = Array.isArray(json) ? json[0] : json
  const error = pick(body, "error") ?? body
  if (typeof error === "string") return { message: error }
  const text = (...path: string[]): string | undefined => {
    const value = pick(error, ...path)
    return typeof value === "string" ? value : undefined
  }
  const said = pick(error, "message") ?? pick(error, "detail") ?? ""
  const message = typeof said === "string" ? said : JSON.stringify(said)

  // OpenRouter passes on the provider's own reply, as JSON, as JSON in a string, or as plain text.
  const raw = pick(error, "metadata", "raw")
  if (!raw) return { message, field: text("param"), code: text("code") ?? text("type") }
  const cause = causeIn(typeof raw === "string" ? (parseJson(raw) ?? raw) : raw)
  const words = cause.message || (typeof raw === "string" ? raw : JSON.stringify(raw))
  return { ...cause, message: `${text("metadata", "provider_name") ?? message}: ${words}` }
}

/** An error message reaches the cell's code, so it must not repeat the key, even in part. */
function withoutKey(message: string, key: string | undefined): string {
  if (!key) return message
  return message.replace(/\S+/g, (word) => (word.includes(key.slice(0, 8)) || word.includes("***") ? "[key]" : word))
}
