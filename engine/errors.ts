/** Every cause that a program can tell apart. Codes are stable; messages may improve. */
export type ErrorCode =
  | "invalid-argument" // a value of the wrong kind, or out of range
  | "unknown-variable"
  | "unsupported" // a regex feature, schema keyword or grammar that cannot be enforced here
  | "empty-grammar" // no text at all matches
  | "limit" // a size, depth or budget of work was passed
  | "unspellable" // the vocabulary has no token for a character
  | "max-tokens" // a constrained span could not finish
  | "context-full"
  | "aborted"
  | "model" // a model could not be fetched, loaded or run
  | "search" // a search was refused, or its provider failed

/** An error whose message is meant for the person who wrote the program. */
export class EspalierError extends Error {
  override readonly name: string = "EspalierError"
  readonly code: ErrorCode
  /** Where an append failed: the state as far as it had come. */
  declare partial?: unknown

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new EspalierError("aborted", "Stopped.")
}

const abortListeners = new WeakMap<AbortSignal, Set<() => unknown>>()

/**
 * Gives a function that takes the listener off again. A signal gets one listener of its own, however many rows wait on
 * it: Node takes more than ten for a leak, and warns.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => unknown): () => void {
  if (!signal) return () => {}
  const listeners = abortListeners.get(signal) ?? new Set()
  if (!abortListeners.has(signal)) signal.addEventListener("abort", () => listeners.forEach((each) => each()))
  abortListeners.set(signal, listeners.add(listener))
  return () => listeners.delete(listener)
}

/** Waits for work that may not heed `signal`, and gives up on it `graceMs` after an abort. */
export function untilAborted<Value>(work: Promise<Value>, signal?: AbortSignal, graceMs = 0): Promise<Value> {
  return new Promise((resolve, reject) => {
    const giveUp = (): unknown => setTimeout(reject, graceMs, new EspalierError("aborted", "Stopped."))
    if (signal?.aborted) giveUp()
    void work.then(resolve, reject).finally(onAbort(signal, giveUp))
  })
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
