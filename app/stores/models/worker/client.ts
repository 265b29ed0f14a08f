import { EspalierError, throwIfAborted } from "../../../../engine/errors.ts"
import type { AppendRequest, Runner, RunOptions, ScoreRequest } from "../../../../engine/program/runner.ts"
import type { Appended, Token, TokenDelta } from "../../../../engine/program/trace.ts"
import type { LoadPlan } from "../selection.ts"
import { fromFailure, type Call, type FromWorker, type Loaded, type Progress, type ToWorker } from "./protocol.ts"

interface ClientOptions {
  /** Ends the worker. Calls under way fail with the signal's reason. */
  signal: AbortSignal
  /** The worker died or its model broke. The owner answers by aborting `signal`. */
  onBroken: (message: string) => void
}

interface PendingCall extends RunOptions {
  resolve: (value: unknown) => void
  reject: (error: unknown) => void
  /** What its deltas add up to. */
  tokens: Token[]
}

/** How long a stopped call waits for the text so far. A pass of the model may take longer, and cannot be broken off. */
const STOP_GRACE_MS = 400

const DIED = "The model's worker stopped, perhaps for lack of memory. Run again to restart it."

/** A model worker, seen from the page. */
export class WorkerClient implements Runner {
  readonly #worker = new Worker(new URL("./model-worker.ts", import.meta.url), { type: "module", name: "model" })
  readonly #options: ClientOptions
  readonly #calls = new Map<number, PendingCall>()
  #lastId = 0
  #contextLength = 0
  #onProgress?: (progress: Progress) => void

  constructor(options: ClientOptions) {
    this.#options = options
    this.#worker.addEventListener("message", ({ data }: MessageEvent<FromWorker>) => this.#receive(data))
    this.#worker.addEventListener("error", ({ message }) => {
      options.onBroken(`The model's worker failed: ${message || "its code could not be loaded"}. Run again to retry.`)
    })
    options.signal.addEventListener("abort", () => {
      this.#worker.terminate()
      for (const call of this.#calls.values()) call.reject(options.signal.reason)
    })
  }

  async load(plan: LoadPlan, onProgress: (progress: Progress) => void): Promise<Loaded> {
    this.#onProgress = onProgress
    const loaded = await this.#call<Loaded>({ method: "load", plan })
    this.#contextLength = loaded.contextLength
    return loaded
  }

  async append(request: AppendRequest, options?: RunOptions): Promise<Appended> {
    const tokens: Token[] = []
    return { ...(await this.#call<Appended>({ method: "append", request }, options, tokens)), tokens }
  }

  score(request: ScoreRequest, options?: RunOptions): Promise<number[]> {
    return this.#call({ method: "score", request }, options)
  }

  async contextLength(): Promise<number> {
    return this.#contextLength
  }

  async #call<Result>(call: Call, { signal, onTokens }: RunOptions = {}, tokens: Token[] = []): Promise<Result> {
    this.#options.signal.throwIfAborted()
    throwIfAborted(signal)
    const id = ++this.#lastId
    const stop = (): void => {
      this.#send({ id, method: "abort" })
      setTimeout(() => this.#calls.get(id)?.reject(new EspalierError("aborted", "Stopped.")), STOP_GRACE_MS)
    }
    signal?.addEventListener("abort", stop)
    try {
      return (await new Promise<unknown>((resolve, reject) => {
        this.#calls.set(id, { resolve, reject, onTokens, tokens })
        this.#send({ id, ...call })
      })) as Result
    } finally {
      this.#calls.delete(id)
      signal?.removeEventListener("abort", stop)
    }
  }

  #send(message: ToWorker): void {
    this.#worker.postMessage(message)
  }

  #receive(message: FromWorker): void {
    const { signal, onBroken } = this.#options
    const call = "id" in message ? this.#calls.get(message.id) : undefined
    switch (message.type) {
      case "alive":
        // A worker that the browser ends sends no event, but its locks come free.
        return void navigator.locks.request(message.lock, { signal }, () => onBroken(DIED)).catch(() => {})
      case "progress":
        return this.#onProgress?.(message.progress)
      case "tokens":
        return call && stream(call, message.delta)
      case "result":
        return call?.resolve(message.value)
      case "failure":
        return call?.reject(fromFailure(message.failure, call.tokens))
      case "broken":
        return onBroken(message.message)
    }
  }
}

function stream({ tokens, onTokens }: PendingCall, delta: TokenDelta): void {
  tokens.length = Math.max(0, tokens.length - delta.retract)
  for (const token of delta.tokens) tokens.push(token)
  onTokens?.(delta)
}
