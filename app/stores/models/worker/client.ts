import { Caller, forwarding, type CallsOf } from "../../../../engine/workspace/index.ts"
import { WORKER_CALLS, type FromWorker, type LoadingProgress } from "./protocol.ts"

interface WorkerOptions {
  /** Ends the worker. Calls under way fail with the signal's reason. */
  signal: AbortSignal
  onProgress: (progress: LoadingProgress) => void
  onOverflow: () => void
  /** The worker died or its model broke. The owner answers by aborting `signal`. */
  onBroken: (message: string) => void
}

/** A model worker, seen from the page. Once `load` has answered, it is a runner. */
export type ModelWorker = CallsOf<typeof WORKER_CALLS>

const DIED = "The model's worker stopped, perhaps for lack of memory. Run again to restart it."

export function startModelWorker({ signal, onProgress, onOverflow, onBroken }: WorkerOptions): ModelWorker {
  const worker = new Worker(new URL("./model-worker.ts", import.meta.url), { type: "module", name: "model" })
  const caller = new Caller((message) => worker.postMessage(message))

  worker.addEventListener("message", ({ data }: MessageEvent<FromWorker>) => {
    if (data.type === "progress") onProgress(data.progress)
    else if (data.type === "overflow") onOverflow()
    else if (data.type === "broken") onBroken(data.message)
    // A worker that the browser ends sends no event, but its locks come free.
    else if (data.type === "alive") navigator.locks.request(data.lock, { signal }, () => onBroken(DIED)).catch(() => {})
    else caller.receive(data)
  })
  worker.addEventListener("error", ({ message }) => {
    onBroken(`The model's worker failed: ${message || "its code could not be loaded"}. Run again to retry.`)
  })
  signal.addEventListener("abort", () => {
    worker.terminate()
    caller.failAll(signal.reason)
  })
  return forwarding(WORKER_CALLS, async (call, options) => {
    signal.throwIfAborted()
    return await caller.call(call, options)
  })
}
