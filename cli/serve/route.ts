import type { IncomingMessage, RequestListener, ServerResponse } from "node:http"
import { messageOf } from "../../engine/errors.ts"
import type { SearchClient } from "../../engine/search/index.ts"
import type { Model } from "../model.ts"
import type { ServedRun } from "./answer.ts"
import { readInputs } from "./inputs.ts"
import type { Queue } from "./queue.ts"
import { HttpError, sendError, sendEvent, sendJson, statusOf } from "./reply.ts"

export interface ServedRoute {
  path: string
  /** Runs the notebook, and gives its value as JSON text. */
  answer: (run: ServedRun) => Promise<string>
  model: Pick<Model, "name" | "seed" | "runner">
  search: SearchClient
  queue: Queue
  timeoutSeconds: number
  /** The web pages that may call it. */
  origins: readonly string[]
  log: (line: string) => void
}

export const HEALTH_PATH = "/health"

export function routeListener(route: ServedRoute): RequestListener {
  return (request, response) => {
    const startedAt = performance.now()
    const [path, query] = (request.url ?? "").split("?")
    const log = (outcome: string): void => {
      if (path === HEALTH_PATH) return
      route.log(`${request.method} ${path.slice(0, 100)} ${Math.round(performance.now() - startedAt)} ms: ${outcome}`)
    }
    dispatch(route, path, new URLSearchParams(query), request, response).then(
      () => log(String(response.statusCode)),
      (error: unknown) => {
        if (response.destroyed) return log("the client left")
        sendError(response, error)
        log(`${statusOf(error)} ${messageOf(error).split("\n")[0]}`)
      },
    )
  }
}

async function dispatch(
  route: ServedRoute,
  path: string,
  query: URLSearchParams,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { method = "", headers } = request
  response.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff")
  // Any page that is open in a browser can post to loopback, but the browser says which page it is.
  if (headers.origin !== undefined) {
    if (!route.origins.includes(headers.origin))
      throw new HttpError(403, "A web page may call only with --allow-origin.")
    response.setHeader("access-control-allow-origin", headers.origin)
    response.setHeader("access-control-allow-headers", "content-type")
    if (method === "OPTIONS") return void response.writeHead(204).end()
  }

  if (path !== route.path && path !== HEALTH_PATH) throw new HttpError(404, `Nothing is here. POST to ${route.path}.`)
  const methods = path === HEALTH_PATH ? ["GET", "HEAD"] : ["POST"]
  if (!methods.includes(method)) throw new HttpError(405, `Use ${methods[0]}.`, { allow: methods.join(", ") })
  if (path === HEALTH_PATH)
    return sendJson(response, 200, { status: "ok", model: route.model.name, ...route.queue.load })

  const streams =
    ["", "1", "true"].includes(query.get("stream") ?? "0") || headers.accept?.includes("text/event-stream")
  const stop = new AbortController()
  response.on("close", () => stop.abort())
  const inputs = await readInputs(request)
  if (route.queue.isFull) throw new HttpError(503, "The queue is full. Try again shortly.", { "retry-after": "5" })

  const onEvent: ServedRun["onEvent"] = streams ? ({ type, ...data }) => sendEvent(response, type, data) : undefined
  const value = await route.queue.run(() => answerInTime(route, { inputs, onEvent }, stop), stop.signal)
  if (!streams) return sendJson(response, 200, value)
  sendEvent(response, "result", value)
  response.end()
}

async function answerInTime(
  { answer, model, search, log, timeoutSeconds }: ServedRoute,
  request: Pick<ServedRun, "inputs" | "onEvent">,
  stop: AbortController,
): Promise<unknown> {
  const { signal } = stop
  const late = new HttpError(504, `The run took longer than ${timeoutSeconds} seconds.`)
  const timer = setTimeout(() => stop.abort(late), 1000 * timeoutSeconds)
  try {
    return JSON.parse(
      await answer({ ...request, runnerFor: (name) => model.runner(name), seed: model.seed, search, signal, log }),
    )
  } catch (error) {
    throw signal.reason === late ? late : error
  } finally {
    clearTimeout(timer)
  }
}
