// Cells run outside the server's own thread, so that one that computes for ever can be ended.
import { once } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"
import { MessageChannel, SHARE_ENV, Worker } from "node:worker_threads"
import { EspalierError, messageOf, throwIfAborted } from "../../engine/errors.ts"
import { invoke, type Runner } from "../../engine/program/runner.ts"
import { Responder } from "../../engine/workspace/rpc.ts"
import { CellError } from "../../engine/workspace/run-notebook.ts"
import type { ServedNotebook, ServedRun } from "./answer.ts"
import type { FromRequest, ServedCall, ToThread } from "./cell-thread.ts"

/** A thread that takes longer to answer a ping is passed over. */
const BUSY_MS = 1000

interface CellThread {
  worker: Worker
  started: Promise<unknown>
  /** For each request that still waits for it, a function that fails the request. */
  requests: Set<(error: unknown) => void>
}

/** Requests share the first thread, and so its `globalThis`. A further one starts only while those before it are busy. */
export class CellThreads {
  readonly #served: ServedNotebook
  readonly #threads = new Set<CellThread>()

  constructor(served: ServedNotebook) {
    this.#served = served
    this.#start()
  }

  /** As `answer` does. */
  async answer({ runnerFor, search, inputs, seed, signal, log, onEvent }: ServedRun): Promise<string> {
    const thread = await this.#freeThread()
    throwIfAborted(signal)
    const { port1: port, port2 } = new MessageChannel()
    const runners = new Map<string | undefined, Runner>()
    const responder = new Responder<ServedCall>(
      async (call, options) => {
        const { method, model, request } = call
        if (method === "search") {
          const asked = request as { query: unknown; options: unknown }
          return search(asked.query, asked.options, { signal })
        }
        if (!runners.has(model)) runners.set(model, runnerFor(model))
        return invoke<string>(runners.get(model)!, call, options)
      },
      (reply) => port.postMessage(reply),
    )
    let fail!: (error: unknown) => void
    try {
      return await new Promise<string>((resolve, reject) => {
        thread.requests.add((fail = reject))
        signal.addEventListener("abort", () => reject(new EspalierError("aborted", "Stopped.")))
        port.on("message", (message: FromRequest) => {
          if (message.type === "event") onEvent?.(message.event)
          else if (message.type === "log") log(message.line)
          else if (message.type === "answer") resolve(message.json)
          else if (message.type === "failed" || message.type === "cell-failed") reject(this.#errorOf(message))
          else void responder.receive(message)
        })
        thread.worker.postMessage({ port: port2, inputs, seed, streams: Boolean(onEvent) } satisfies ToThread, [port2])
      })
    } finally {
      thread.requests.delete(fail)
      responder.cancelAll()
      port.close()
      if (signal.aborted) void this.#isFree(thread)
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#threads].map(({ worker }) => worker.terminate()))
  }

  async #freeThread(): Promise<CellThread> {
    for (const thread of this.#threads) if (await this.#isFree(thread)) return thread
    const thread = this.#start()
    await thread.started
    return thread
  }

  /** A thread that is busy though no request waits for it is ended. */
  async #isFree(thread: CellThread): Promise<boolean> {
    await thread.started.catch(() => {})
    const settled = new AbortController()
    const { signal } = settled
    const pong = ping(thread.worker, signal).then(() => true)
    // The model may have held this thread meanwhile, so an answer that is waiting gets its turn first.
    const late = sleep(BUSY_MS, false, { signal }).then(() => sleep(10, false, { signal }))
    const isFree = await Promise.race([pong, late]).catch(() => false)
    settled.abort()
    if (!isFree && thread.requests.size === 0 && this.#threads.delete(thread)) void thread.worker.terminate()
    return isFree
  }

  #start(): CellThread {
    const worker = startWorker(this.#served).setMaxListeners(0)
    const thread: CellThread = { worker, started: ping(worker), requests: new Set() }
    const end = (reason: string): void => {
      this.#threads.delete(thread)
      for (const fail of thread.requests) fail(new Error(`The thread that runs the cells ${reason}.`))
    }
    thread.started.catch(() => {})
    worker.on("error", (error) => end(`failed: ${messageOf(error)}`)).on("exit", () => end("was ended"))
    this.#threads.add(thread)
    return thread
  }

  #errorOf(message: FromRequest & { type: "failed" | "cell-failed" }): Error {
    if (message.type === "failed")
      return message.code ? new EspalierError(message.code, message.message) : new Error(message.message)
    return new CellError(this.#served.notebook.cells[message.index], message.index, message.output, undefined)
  }
}

function ping(worker: Worker, signal?: AbortSignal): Promise<unknown> {
  worker.postMessage(null satisfies ToThread)
  return once(worker, "message", { signal })
}

function startWorker(workerData: ServedNotebook): Worker {
  const options = { workerData, env: SHARE_ENV } as const
  if (import.meta.url.endsWith(".js")) return new Worker(new URL("cell-thread.js", import.meta.url), options)
  // Run from its source, the command needs tsx in each thread.
  const entry = JSON.stringify(new URL("cell-thread.ts", import.meta.url))
  const code = `import("tsx/esm/api").then(({ register }) => (register(), import(${entry})))`
  return new Worker(code, { ...options, eval: true, execArgv: [] })
}
