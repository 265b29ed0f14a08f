import { EspalierError, throwIfAborted } from "../../engine/errors.ts"

/** Lets so many jobs run at once, and so many more wait, first come first served. */
export class Queue {
  readonly #concurrency: number
  readonly #capacity: number
  readonly #waiting = new Set<() => void>()
  #running = 0

  constructor(concurrency: number, capacity: number) {
    this.#concurrency = concurrency
    this.#capacity = capacity
  }

  get load(): { running: number; waiting: number } {
    return { running: this.#running, waiting: this.#waiting.size }
  }

  get isFull(): boolean {
    return this.#running === this.#concurrency && this.#waiting.size >= this.#capacity
  }

  /** A job that is aborted while it waits gives up its place at once. */
  async run<Result>(job: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    throwIfAborted(signal)
    if (this.#running < this.#concurrency) this.#running++
    else await this.#turn(signal)
    try {
      return await job()
    } finally {
      const [next] = this.#waiting
      if (this.#waiting.delete(next)) next()
      else this.#running--
    }
  }

  #turn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.add(resolve)
      signal.addEventListener("abort", () => {
        if (this.#waiting.delete(resolve)) reject(new EspalierError("aborted", "Stopped."))
      })
    })
  }
}
