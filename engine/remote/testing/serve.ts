import { text } from "node:stream/consumers"
import { expect, onTestFinished } from "vitest"
import { listenOnLoopback } from "../../testing/loopback.ts"
import { startOnServer } from "../index.ts"
import { startStandIn } from "./stand-in.ts"

/** A model on a stand-in that lasts as long as the test. `asked` has one user turn. */
export async function serve(owner, replies, settings = {}) {
  const { url, requests, close } = await startStandIn(owner, replies)
  onTestFinished(close)
  const model = await startOnServer({ url, key: "sk-secret-123456", ...settings })
  return { model, asked: model.user("Hi"), requests, url }
}

export const fails =
  (status, error, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error }))

export const failure = (pending) =>
  pending.then(
    () => expect.unreachable(),
    (error) => error,
  )

/** A reply that streams these chunks. */
export const chunks =
  (...all) =>
  (response) =>
    response.end(`${all.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`)

/** A server whose routes each give JSON, or a function that answers in its own way. Any other route is not found. */
export async function serveRoutes(routes: Record<string, (body) => unknown>) {
  const requests: { path: string; body: any }[] = []
  const { url, close } = await listenOnLoopback((request, response) => {
    void text(request).then((json) => {
      const [path, body] = [request.url!, json && JSON.parse(json)]
      requests.push({ path, body })
      const reply = routes[path] ? routes[path](body) : fails(404, "Not found.")
      if (typeof reply === "function") reply(response)
      else response.end(JSON.stringify(reply))
    })
  })
  onTestFinished(close)
  return { url, sentTo: (route) => requests.filter(({ path }) => path === route).map(({ body }) => body) }
}
