// The chain behind a state, and the steps that lengthen it. state.ts gives these their public face.
import { EspalierError, messageOf, throwIfAborted } from "../errors.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { contextOf, EMPTY, fold, type Snapshot } from "./fold.ts"
import { AppendError, type Runner } from "./runner.ts"
import type { Appended, Role, Segment, TokenDelta, TraceEvent, TraceNode } from "./trace.ts"

/** Read afresh at each step, so its owner may swap the signal and the listener between runs. */
export interface Environment {
  runner: Runner
  /** Stops the append that is under way, and fails those after it. */
  signal?: AbortSignal
  /** Hears of every new state, and of tokens as they come. */
  onEvent?: (event: TraceEvent) => void
}

export interface Link {
  readonly environment: Environment
  /** This and `node` are absent from the empty state. */
  readonly parent?: Link
  readonly node?: TraceNode
  readonly snapshot: Snapshot
}

export function rootLink(environment: Environment): Link {
  return { environment, snapshot: EMPTY }
}

/** The link for a node that exists already. Nobody is told. */
export function attach(parent: Link, node: TraceNode): Link {
  return { environment: parent.environment, parent, node, snapshot: fold(parent.snapshot, node.segment) }
}

export function extend(parent: Link, segment: Segment): Link {
  const node = { id: newId(), parent: idOfLink(parent), segment }
  parent.environment.onEvent?.({ type: "node", ...node })
  return attach(parent, node)
}

/** Runs an append. One that fails still has a link, with as much as it had made. */
export async function append(
  parent: Link,
  role: Role | undefined,
  grammar: GrammarNode,
): Promise<{ link: Link; error?: EspalierError }> {
  const { runner, signal, onEvent } = parent.environment
  throwIfAborted(signal)
  const place = { id: newId(), parent: idOfLink(parent) }
  const opens = role && { role }
  const context = contextOf(parent.snapshot)
  const onTokens = onEvent && ((delta: TokenDelta) => onEvent({ type: "tokens", id: place.id, ...delta }))
  onEvent?.({ type: "begin", ...place, ...opens })

  let segment: Appended
  let error: EspalierError | undefined
  try {
    segment = await runner.append({ context, grammar, ...opens }, { signal, onTokens })
  } catch (cause) {
    segment = cause instanceof AppendError ? cause.segment : nothingAppended(parent, grammar)
    error = asRunnerError(cause, signal)
  }
  onEvent?.({ type: "node", ...place, segment })
  return { link: attach(parent, { ...place, segment }), error }
}

/** Always a new error: a runner may fail many appends with one, and each has a `partial` of its own. */
export function asRunnerError(cause: unknown, signal: AbortSignal | undefined): EspalierError {
  if (cause instanceof EspalierError) return new EspalierError(cause.code, cause.message, { cause })
  return signal?.aborted
    ? new EspalierError("aborted", "Stopped.", { cause })
    : new EspalierError("model", messageOf(cause), { cause })
}

export function idOfLink(link: Link): string | null {
  return link.node?.id ?? null
}

function nothingAppended(parent: Link, grammar: GrammarNode): Appended {
  const { loose } = parent.snapshot.transcript
  const stats = { forwardPasses: 0, cachedTokens: 0, ms: 0, matcherMs: 0 }
  return { kind: "append", grammar, text: "", retract: 0, tokens: [], spans: [], dropped: [], loose, stats }
}

// Nodes outlive the worker that made them, so each worker numbers its own under a random prefix.
const ID_PREFIX = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)
let lastId = 0

function newId(): string {
  return `${ID_PREFIX}-${(++lastId).toString(36)}`
}
