// The chain behind a state, and the steps that lengthen it. state.ts gives these their public face.
import { EspalierError, messageOf, throwIfAborted } from "../errors.ts"
import { contextFor, EMPTY, fold, type Snapshot } from "./fold.ts"
import { AppendError, type AppendRequest, type Runner, type RunOptions } from "./runner.ts"
import type { Seeds } from "./seeds.ts"
import { emptyAppend } from "./trace.ts"
import type { Appended, Progress, Segment, TokenDelta, TraceEvent, TraceNode } from "./trace.ts"

/** Read afresh at each step, so its owner may swap the signal and the listener between runs. */
export interface Environment {
  runner: Runner
  /** Stands in for `runner` where a call is about the state `from`. An append gives the id of the node that it makes. */
  runnerAt?: (from: Link, node?: string) => Runner
  /** Stops the append that is under way, and fails those after it. */
  signal?: AbortSignal
  /** For the spans that name no seed. Without it, they draw at random. */
  seeds?: Seeds
  onEvent?: Listener
  /** Hears how far long work has come, and `undefined` once it has ended. */
  onProgress?: (progress: Progress | undefined) => void
}

/** Hears of new states, and of tokens as they come. `link` is the new state of a `node`, or else its parent. */
export type Listener = (event: TraceEvent, link: Link) => void

export interface Link {
  readonly environment: Environment
  /** This and `node` are absent from the empty state. */
  readonly parent?: Link
  readonly node?: TraceNode
  readonly snapshot: Snapshot
  /** Tells forks apart, for their seeds. */
  readonly path: number
  /** They hear only of what is made from this link, and from those made from it. */
  readonly listeners?: readonly Listener[]
  /** The link that this one stands for, if it is a copy with other listeners. */
  readonly original?: Link
}

export function rootLink(environment: Environment): Link {
  return { environment, snapshot: EMPTY, path: 0 }
}

export function withListeners(link: Link, listeners?: readonly Listener[]): Link {
  return { ...link, listeners, original: originalOf(link) }
}

export function extend(parent: Link, segment: Segment): Link {
  return attach(parent, newId(), segment, parent.environment.seeds?.nextPath(originalOf(parent)))
}

/** What a program says of an append. The rest of the request follows from its state. */
export type Addition = Omit<AppendRequest, "context" | "sampling">

/** Runs an append. One that fails still has a link, with as much as it had made. */
export async function append(parent: Link, addition: Addition): Promise<{ link: Link; error?: EspalierError }> {
  const { signal, seeds } = parent.environment
  const [original, onEvent] = [originalOf(parent), listenerOf(parent)]
  throwIfAborted(signal)
  const id = newId()
  const path = seeds?.nextPath(original) ?? 0
  const { role, grammar } = addition
  const context = contextFor(parent.snapshot, addition)
  const request = { context, ...addition, ...(seeds && { sampling: { seed: seeds.seedAt(path) } }) }
  const onTokens = onEvent && ((delta: TokenDelta) => onEvent({ type: "tokens", id, ...delta }, original))
  onEvent?.({ type: "begin", id, parent: idOfLink(parent), ...(role && { role }) }, original)

  let segment: Appended
  let error: EspalierError | undefined
  try {
    segment = await runnerAt(parent, id).append(request, { signal, onTokens })
  } catch (cause) {
    segment = cause instanceof AppendError ? cause.segment : emptyAppend({ grammar, loose: context.loose })
    error = asRunnerError(cause, signal)
  }
  return { link: attach(parent, id, segment, path), error }
}

/** Asks the model about a state, without making a new one. */
export async function ask<Result>(
  link: Link,
  question: (runner: Runner, options: RunOptions) => Promise<Result>,
): Promise<Result> {
  const { signal } = link.environment
  throwIfAborted(signal)
  return question(runnerAt(link), { signal }).catch((cause: unknown) => Promise.reject(asRunnerError(cause, signal)))
}

/** Runs `work`, which says what share of it is done. */
export async function withProgress<Result>(
  { environment: { onProgress } }: Link,
  label: string,
  work: (report: (share: number) => void) => Result | PromiseLike<Result>,
): Promise<Result> {
  onProgress?.({ label, share: 0 })
  try {
    return await work((share) => onProgress?.({ label, share: Math.min(1, Math.max(0, share || 0)) }))
  } finally {
    onProgress?.(undefined)
  }
}

function runnerAt(link: Link, node?: string): Runner {
  return link.environment.runnerAt?.(link, node) ?? link.environment.runner
}

function attach(parent: Link, id: string, segment: Segment, path = 0): Link {
  const { environment, listeners } = parent
  const node = { id, parent: idOfLink(parent), segment }
  const link = {
    environment,
    parent: originalOf(parent),
    node,
    snapshot: fold(parent.snapshot, segment),
    path,
    listeners,
  }
  listenerOf(parent)?.({ type: "node", ...node }, link)
  return link
}

function originalOf(link: Link): Link {
  return link.original ?? link
}

function listenerOf({ environment: { onEvent }, listeners }: Link): Listener | undefined {
  if (!listeners) return onEvent
  return (event, link) => [onEvent, ...listeners].forEach((listener) => listener?.(event, link))
}

/** Always a new error: a runner may fail many appends with one, and each has a `partial` of its own. */
function asRunnerError(cause: unknown, signal: AbortSignal | undefined): EspalierError {
  if (cause instanceof EspalierError) return new EspalierError(cause.code, cause.message, { cause })
  return signal?.aborted
    ? new EspalierError("aborted", "Stopped.", { cause })
    : new EspalierError("model", messageOf(cause), { cause })
}

export function idOfLink(link: Link): string | null {
  return link.node?.id ?? null
}

// Nodes outlive the worker that made them, so each worker numbers its own under a random prefix.
const ID_PREFIX = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)
let lastId = 0

function newId(): string {
  return `${ID_PREFIX}-${(++lastId).toString(36)}`
}
