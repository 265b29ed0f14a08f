import type { ServerResponse } from "node:http"
import { codeOf, describeFailure, isBadInput } from "../failure.ts"
import { inert } from "../terminal.ts"

/** A request that is turned away with this status. */
export class HttpError extends Error {
  readonly status: number
  readonly headers: Record<string, string>

  constructor(status: number, message: string, headers: Record<string, string> = {}) {
    super(message)
    this.status = status
    this.headers = headers
  }
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { "content-type": "application/json; charset=utf-8" }).end(`${serialize(value)}\n`)
}

/** A server-sent event. The headers go with the first, so a run that fails before it still gets its status. */
export function sendEvent(response: ServerResponse, name: string, value: unknown): void {
  if (response.writableEnded) return
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" })
  response.write(`event: ${name}\ndata: ${serialize(value)}\n\n`)
}

export function sendError(response: ServerResponse, error: unknown): void {
  const body = { error: describeFailure(error).message, code: codeOf(error) }
  if (response.headersSent) {
    sendEvent(response, "error", { ...body, status: statusOf(error) })
    response.end()
  } else {
    if (error instanceof HttpError) response.setHeaders(new Headers(error.headers))
    sendJson(response, statusOf(error), body)
  }
}

export function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status
  if (isBadInput(error) || codeOf(error) === "unspellable") return 400
  return codeOf(error) === "context-full" ? 413 : 500
}

/** Much of it will be read through curl, in a terminal. */
function serialize(value: unknown): string {
  return inert(JSON.stringify(value))
}
