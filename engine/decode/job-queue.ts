/** After a job, the queue waits for the same program's next one: this share of the program's time, up to the limit. */
const WAIT_SHARE = 0.25
const MAX_WAIT_MS = 100
/** After this many waits with no new job, the programs seem to have one step each. */
const MAX_IDLE_WAITS = 2
/** The oldest job runs after being passed over this often, so that an endless program cannot starve the others. */
export const MAX_PASSES = 500

type QueuedJob = () => Promise<void>

/**
 * Runs jobs one at a time, depth first: those that came in since the last one began go before older ones. So a program
 * takes all its steps while its context is in the KV cache, however many others wait.
 */
export class JobQueue {
  /** Oldest first. A batch holds the jobs that came in together, its next job last. */
  readonly #batches: QueuedJob[][] = []
  #incoming: QueuedJob[] = []
  #isRunning = false
  /** The time of the latest jobs that each followed the one before, and so seem to be one program's. */
  #programMs = 0
  #idleWaits = 0
  #passes = 0
  #wake?: () => void

  add<Result>(job: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#incoming.push(() => Promise.resolve().then(job).then(resolve, reject))
      this.#idleWaits = 0
      this.#wake?.()
      if (!this.#isRunning) void this.#run()
    })
  }

  async #run(): Promise<void> {
    this.#isRunning = true
    for (let job = this.#next(); job; job = this.#next()) {
      const started = performance.now()
      await job()
      this.#programMs += performance.now() - started
      const othersWait = this.#batches.length > 0 || this.#incoming.length > 0
      const goesOn = othersWait && this.#idleWaits++ < MAX_IDLE_WAITS && (await this.#waitForJob())
      if (!goesOn) this.#programMs = 0
    }
    this.#isRunning = false
  }

  #next(): QueuedJob | undefined {
    const batches = this.#batches
    this.#closeBatch()
    const index = ++this.#passes > MAX_PASSES ? 0 : batches.length - 1
    if (index <= 0) this.#passes = 0
    const job = batches.at(index)?.pop()
    if (batches.at(index)?.length === 0) batches.splice(index, 1)
    return job
  }

  #closeBatch(): void {
    if (this.#incoming.length > 0) this.#batches.push(this.#incoming.reverse())
    this.#incoming = []
  }

  /** False if none came in time. */
  async #waitForJob(): Promise<boolean> {
    this.#closeBatch()
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, Math.min(this.#programMs * WAIT_SHARE, MAX_WAIT_MS))
      this.#wake = (): void => resolve(clearTimeout(timer))
    })
    this.#wake = undefined
    return this.#incoming.length > 0
  }
}
