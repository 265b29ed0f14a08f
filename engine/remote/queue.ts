import PQueue from "p-queue"
import pRetry from "p-retry"
import { onAbort, throwIfAborted } from "../errors.ts"
import { hasStatus, ServerError } from "./server-error.ts"

export const DEFAULT_CONCURRENCY = 8
export const MAX_CONCURRENCY = 1000
export const DEFAULT_RETRIES = 5
/** Each wait is twice the last, and is then stretched at random by up to as much again. */
const FIRST_RETRY_MS = 250

/**
 * Bounds how many requests are open on one server, and repeats those that fail for a passing reason. A 429 halves the
 * bound, and successes raise it again, so a batch also gets through a server that takes fewer.
 */
export class RequestQueue {
  readonly concurrency: number
  readonly #queue = new PQueue()
  readonly #retries: number
  #bound = 1

  constructor(concurrency = DEFAULT_CONCURRENCY, retries = DEFAULT_RETRIES) {
    this.concurrency = concurrency
    this.#retries = retries
    this.#setBound(concurrency)
  }

  /** Runs `task` in its turn. It must make one request at a time. */
  async run<Result>(task: (signal?: AbortSignal) => Promise<Result>, shared?: AbortSignal): Promise<Result> {
    // Node warns of a leak when the waiting rows of a batch all listen to one signal.
    const signal = shared && AbortSignal.any([shared])
    const result = await this.#queue.add(() => task(signal), { signal }).finally(() => throwIfAborted(signal))
    this.#setBound(this.#bound + 1 / this.#bound)
    return result
  }

  /** Calls `request` until it succeeds, fails for good or runs out of tries. `onRetry` comes before each new try. */
  async retry<Result>(request: () => Promise<Result>, signal?: AbortSignal, onRetry?: () => void): Promise<Result> {
    const attempt = (number: number): Promise<Result> => {
      if (number > 1) onRetry?.()
      return request()
    }
    const shouldRetry = async ({ error }: { error: Error }): Promise<boolean> => {
      if (!(error instanceof ServerError && error.facts.transient)) return false
      if (hasStatus(error, 429)) this.#setBound(this.#bound / 2)
      await sleep(1000 * (error.facts.retryAfterSeconds ?? 0), signal)
      return true
    }
    const options = { retries: this.#retries, minTimeout: FIRST_RETRY_MS, maxTimeout: 30_000, randomize: true }
    return pRetry(attempt, { ...options, shouldRetry, signal }).finally(() => throwIfAborted(signal))
  }

  #setBound(bound: number): void {
    this.#bound = Math.max(1, Math.min(bound, this.concurrency))
    this.#queue.concurrency = Math.floor(this.#bound)
  }
}

/** Ends early if `signal` aborts. */
function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms)
    const stopListening = onAbort(signal, wake)
    function wake(): void {
      clearTimeout(timer)
      stopListening()
      resolve()
    }
  })
}
