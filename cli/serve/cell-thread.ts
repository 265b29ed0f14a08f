// The entry of a thread in which a served notebook's cells run. The model and search stay in the main thread.
import { Console } from "node:console"
import { parentPort, workerData, type MessagePort } from "node:worker_threads"
import { EspalierError, messageOf, type ErrorCode } from "../../engine/errors.ts"
import { CELL_CALLS } from "../../engine/notebook/calls.ts"
import { forwarding, RUNNER_CALLS, type Invocation } from "../../engine/program/runner.ts"
import type { StreamEvent } from "../../engine/program/text-stream.ts"
import { Caller, type CallMessage, type Reply } from "../../engine/workspace/rpc.ts"
import { CellError } from "../../engine/workspace/run-notebook.ts"
import { inert } from "../terminal.ts"
import { catchUncaught } from "../uncaught.ts"
import { answer, type ServedNotebook, type ServedRun } from "./answer.ts"

/** A request, with a port of its own. Null is a ping, which is sent back. */
export type ToThread = (Pick<ServedRun, "inputs" | "seed"> & { port: MessagePort; streams: boolean }) | null

/** A search, or a call of a model, which is named unless it is the notebook's own. */
export type ServedCall = Invocation & { model?: string }

export type FromRequest =
  | CallMessage<ServedCall>
  | { type: "event"; event: StreamEvent }
  | { type: "log"; line: string }
  | { type: "answer"; json: string }
  | ({ type: "cell-failed" } & Pick<CellError, "index" | "output">)
  | { type: "failed"; code?: ErrorCode; message: string }

globalThis.console = new Console(process.stderr)
catchUncaught((message) => console.error(inert(message)))
parentPort!.on("message", (message: ToThread) => (message ? void serve(message) : parentPort!.postMessage(null)))

async function serve({ port, streams, ...run }: NonNullable<ToThread>): Promise<void> {
  const send = (message: FromRequest): void => port.postMessage(message)
  const caller = new Caller<ServedCall>(send)
  const { search } = forwarding(CELL_CALLS, (call, options) => caller.call(call, options))
  const stop = new AbortController()
  port.on("message", (reply: Reply) => caller.receive(reply))
  port.on("close", () => {
    stop.abort()
    caller.failAll(new EspalierError("aborted", "Stopped."))
  })
  try {
    const json = await answer(workerData as ServedNotebook, {
      ...run,
      runnerFor: (model) => forwarding(RUNNER_CALLS, (call, options) => caller.call({ ...call, model }, options)),
      search: (query, options) => search({ query, options }),
      signal: stop.signal,
      log: (line) => send({ type: "log", line }),
      onEvent: streams ? (event) => send({ type: "event", event }) : undefined,
    })
    send({ type: "answer", json })
  } catch (error) {
    if (error instanceof CellError) send({ type: "cell-failed", index: error.index, output: error.output })
    else
      send({ type: "failed", code: error instanceof EspalierError ? error.code : undefined, message: messageOf(error) })
  }
}
