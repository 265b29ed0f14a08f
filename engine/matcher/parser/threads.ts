// One way of reading the text so far. Everything here is immutable, so threads share what they have in common.
import type { MatchState } from "../match-state.ts"
import type { Call, Loop, SpanRule, Step } from "./steps.ts"

/** How far the text has come. Removing a stop lowers `length`, but `clock` counts every letter that was read. */
export interface Position {
  length: number
  clock: number
}

export interface Thread {
  step: Step
  /** Inside a `match` step: its automaton's state. Null on arriving at a step. */
  state: MatchState | null
  scope: Scope
}

/** What a thread is inside of. Loops, spans and trail go back only to the innermost rule's start. */
export interface Scope {
  loops: Iteration | null
  spans: OpenSpan | null
  trail: Trail
  entry: RuleEntry | null
}

export interface Iteration {
  loop: Loop
  /** The iterations before this one. */
  count: number
  /** An end token has made this the last. */
  last: boolean
  /** The text's length and the trail when it began. */
  from: number
  trail: Trail
  outer: Iteration | null
  /** The same for iterations with the same future. */
  key: string
}

export interface OpenSpan {
  rule: SpanRule
  from: Position
  outer: OpenSpan | null
}

export interface ClosedSpan {
  span: OpenSpan
  to: number
}

/** The spans that have closed, in order, as a tree that is cheap to extend and to join. */
export type Trail = null | ClosedSpan | { earlier: Trail; later: Trail }

/**
 * A rule, entered at one place in the text. All who call it there share the entry, as in an Earley parser, which is
 * what makes left recursion end and keeps ambiguity polynomial.
 */
export interface RuleEntry {
  /** The first is never the rule's own left recursion. */
  callers: { step: Call; scope: Scope }[]
  /** The same for entries with the same future. */
  key: string
}

/** Threads with the same key allow the same texts from here on. */
export function keyOf(step: Step, state: MatchState | null, { loops, entry }: Scope): string {
  return `${step.id},${state?.id ?? ""},${loops?.key ?? ""},${entry?.key ?? ""}`
}

export function iteration(fields: Omit<Iteration, "key">): Iteration {
  const { loop, count, last, outer } = fields
  // Without a bound, counts past the minimum are alike, except that the first iteration has no separator.
  const distinct =
    loop.max === Infinity ? Math.min(count, Math.max(loop.min, loop.first === loop.again ? 0 : 1)) : count
  return { ...fields, key: `${outer?.key ?? ""}${last ? "!" : "/"}${distinct}` }
}

export function join(earlier: Trail, later: Trail): Trail {
  return earlier && later ? { earlier, later } : (earlier ?? later)
}

/** The spans that a thread is in, innermost first. Where a rule has several callers, those of the first. */
export function* openSpans(scope: Scope): Generator<OpenSpan> {
  for (const { spans } of enclosing(scope)) for (let span = spans; span; span = span.outer) yield span
}

export function closedSpans(scope: Scope): ClosedSpan[] {
  const closed: ClosedSpan[] = []
  const pending = Array.from(enclosing(scope), ({ trail }) => trail)
  while (pending.length > 0) {
    const trail = pending.pop()
    if (trail && "span" in trail) closed.push(trail)
    else if (trail) pending.push(trail.later, trail.earlier)
  }
  return closed
}

function* enclosing(innermost: Scope): Generator<Scope> {
  for (let scope: Scope | undefined = innermost; scope; scope = scope.entry?.callers[0].scope) yield scope
}

/** Makes this iteration the last of every repeat around the scope that has met its minimum. */
export function endRepeats(innermost: Scope): Scope {
  const copies = new Map<RuleEntry, RuleEntry>()
  const endLoops = (loops: Iteration | null): Iteration | null =>
    loops && iteration({ ...loops, last: loops.count + 1 >= loops.loop.min, outer: endLoops(loops.outer) })
  function copy(scope: Scope): Scope {
    const { entry } = scope
    if (entry && !copies.has(entry)) copies.set(entry, { callers: [], key: entry.key.replace(/!?$/, "!") })
    return { ...scope, loops: endLoops(scope.loops), entry: entry && copies.get(entry)! }
  }

  const ended = copy(innermost)
  // The map grows as it is walked, until every entry that can be reached is copied.
  for (const [entry, { callers }] of copies) {
    for (const { step, scope } of entry.callers) callers.push({ step, scope: copy(scope) })
  }
  return ended
}
