// One way of reading the text so far. Everything here is immutable, so threads share what they have in common.
import { spend } from "../budget.ts"
import { type Counts, covers } from "../counts.ts"
import type { MatchState } from "../match-state.ts"
import type { RuleCall, Loop, SpanRule, ParserStep } from "./steps.ts"

/** How far the text has come. Removing a stop lowers `length`, but `clock` counts every symbol that was read. */
export interface TextPosition {
  length: number
  clock: number
}

export interface ParserThread {
  step: ParserStep
  /** Inside a `match` step: its automaton's state. Null on arriving at a step. */
  state: MatchState | null
  scope: ThreadScope
}

/** What a thread is inside of. Loops, spans and trail go back only to the innermost rule's start. */
export interface ThreadScope {
  loops: Iteration | null
  spans: OpenSpan | null
  trail: Trail
  entry: RuleEntry | null
}

/** Its counts are those of the loops around it too. */
export interface Iteration extends Counts {
  loop: Loop
  /** The iterations before this one. */
  count: number
  /** An end token has made this the last. */
  last: boolean
  /** The text's length and the trail when it began. */
  from: number
  trail: Trail
  outer: Iteration | null
  /** Whether this loop or one around it holds a `gen` with stops. */
  hasStops: boolean
  /** The same for iterations with the same future. */
  key: string
}

export interface OpenSpan {
  rule: SpanRule
  from: TextPosition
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
  callers: { step: RuleCall; scope: ThreadScope }[]
  /** The same for entries with the same future. */
  key: string
}

/** Threads with the same key allow the same texts from here on. */
export function keyOf(step: ParserStep, state: MatchState | null, { loops, entry }: ThreadScope): string {
  return `${step.id},${state?.id ?? ""},${loops?.key ?? ""},${entry?.key ?? ""}`
}

export const mayBeDropped = ({ step }: ParserThread): boolean => step.op === "match" && step.mayBeDropped === true

export function iteration(fields: Pick<Iteration, "loop" | "count" | "last" | "from" | "trail" | "outer">): Iteration {
  const { loop, count, last, from, trail, outer } = fields
  const [least, most] = [Math.max(loop.min - count, 0), loop.max - count]
  // The first iteration has no separator.
  const mark = `${last ? "!" : "/"}${count === 0 && loop.first !== loop.again ? "^" : ""}`
  const key = `${outer?.key ?? ""}${mark}${least}-${most === Infinity ? "" : most}`
  const hasStops = loop.hasStops || outer?.hasStops === true
  // Short of the minimum, no count has all the future of another.
  const form = `${outer?.form ?? ""}${mark}${least}`
  const ranges = outer ? [...outer.ranges, least, most] : [least, most]
  return { loop, count, last, from, trail, outer, hasStops, key, form, ranges }
}

/** The threads met at one place in the text. */
export class Readings {
  readonly #byForm = new Map<string, (readonly number[])[]>()

  /** Adds a thread and gives true, unless one with the same `mark` already allows every text that it would. */
  add(step: ParserStep, state: MatchState | null, { loops, entry }: ThreadScope, mark = ""): boolean {
    const counts = state?.counts()
    const form = `${step.id},${counts?.form ?? state?.id ?? ""},${loops?.form ?? ""},${entry?.key ?? ""}${mark}`
    const outer = loops?.ranges ?? NO_RANGES
    const ranges = counts ? [...outer, ...counts.ranges] : outer
    const alike = this.#byForm.get(form)
    if (!alike) this.#byForm.set(form, [ranges])
    else {
      spend(alike.length / 8)
      if (alike.some((other) => covers(other, ranges))) return false
      alike.push(ranges)
    }
    return true
  }
}

const NO_RANGES: readonly number[] = []

export function join(earlier: Trail, later: Trail): Trail {
  return earlier && later ? { earlier, later } : (earlier ?? later)
}

/** The spans that a thread is in, innermost first. Where a rule has several callers, those of the first. */
export function* openSpans(scope: ThreadScope): Generator<OpenSpan> {
  for (const { spans } of enclosing(scope)) for (let span = spans; span; span = span.outer) yield span
}

export function closedSpans(scope: ThreadScope): ClosedSpan[] {
  const closed: ClosedSpan[] = []
  const pending = Array.from(enclosing(scope), ({ trail }) => trail)
  while (pending.length > 0) {
    const trail = pending.pop()
    if (trail && "span" in trail) closed.push(trail)
    else if (trail) pending.push(trail.later, trail.earlier)
  }
  return closed
}

function* enclosing(innermost: ThreadScope): Generator<ThreadScope> {
  for (let scope: ThreadScope | undefined = innermost; scope; scope = scope.entry?.callers[0].scope) yield scope
}

/** Makes this iteration the last of every repeat around the scope that has met its minimum. */
export function endRepeats(innermost: ThreadScope): ThreadScope {
  const copies = new Map<RuleEntry, RuleEntry>()
  const endLoops = (loops: Iteration | null): Iteration | null =>
    loops && iteration({ ...loops, last: loops.count + 1 >= loops.loop.min, outer: endLoops(loops.outer) })
  function copy(scope: ThreadScope): ThreadScope {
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
