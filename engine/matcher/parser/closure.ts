import { EspalierError } from "../../errors.ts"
import { spend } from "../budget.ts"
import type { RuleCall, Loop, ParserStep } from "./steps.ts"
import { iteration, join, keyOf, Readings } from "./threads.ts"
import type { Iteration, OpenSpan, TextPosition, RuleEntry, ThreadScope, ParserThread, Trail } from "./threads.ts"

/** The most steps that the parser takes between two symbols. */
const MAX_PARSER_STEPS = 200_000

export interface Closure {
  /** The threads that wait for a symbol or have accepted, by priority: earlier options, then longer earlier spans. */
  threads: ParserThread[]
  /** For each span that can close here, the thread just after it. */
  exits: [OpenSpan, ParserThread][]
}

/** Follows the seeds through every step that reads nothing. A thread ends if an earlier one has all its future. */
export function closure(seeds: readonly ParserThread[], at: TextPosition): Closure {
  return new Expansion(seeds, at)
}

class Expansion implements Closure {
  readonly threads: ParserThread[] = []
  readonly exits: [OpenSpan, ParserThread][] = []
  readonly #at: TextPosition
  /** A stack, so that a thread is followed to its ends before any of lower priority: the preferred is pushed last. */
  readonly #pending: ParserThread[]
  readonly #seen = new Readings()
  #entries?: Map<ParserStep, RuleEntry>
  /** The trails of the rules that have returned. For one entered here, it matched nothing. */
  #returned?: Map<RuleEntry, Trail>

  constructor(seeds: readonly ParserThread[], at: TextPosition) {
    this.#at = at
    this.#pending = seeds.toReversed()
    for (let steps = 0; this.#pending.length > 0; steps++) {
      if (steps > MAX_PARSER_STEPS) {
        throw new EspalierError("limit", "The grammar is too ambiguous: the text can be read in too many ways at once.")
      }
      spend(10)
      this.#follow(this.#pending.pop()!)
    }
    if (this.#entries) nameEntries([...this.#entries.values()])
  }

  #follow(thread: ParserThread): void {
    const { step, scope } = thread
    // Scopes are written out, because V8 takes many times longer over a spread.
    const { loops, trail, entry } = scope
    if (step.op === "open") {
      const spans = { rule: step.span, from: this.#at, outer: scope.spans }
      return this.#go(step.next, { loops, spans, trail, entry })
    }
    if (step.op === "close") {
      const span = scope.spans!
      this.#go(step.next, { loops, spans: span.outer, trail: join(trail, { span, to: this.#at.length }), entry })
      return void this.exits.push([span, this.#pending.at(-1)!])
    }
    if (step.op === "iterated") return this.#iterated(loops!, scope)

    const state = step.op === "match" ? (thread.state ?? step.start) : null
    // An iteration that has read nothing may not go round, so it must not stand in for one that may.
    if (!this.#seen.add(step, state, scope, this.#emptyIterations(scope))) return

    switch (step.op) {
      case "match":
        if (step.lazy && state!.accepts) return this.#go(step.next, scope)
        if (state!.nextBytes().some(Boolean) || step.stopTokens) this.threads.push({ step, state, scope })
        if (state!.accepts && !step.stopTokens) this.#go(step.next, scope)
        return
      case "fork":
        return step.options.toReversed().forEach((option) => this.#go(option, scope))
      case "loop":
        return this.#iterate(step, 0, scope)
      case "call":
        return this.#call(step, scope)
      case "return":
        ;(this.#returned ??= new Map()).set(entry!, trail)
        return entry!.callers.toReversed().forEach((caller) => this.#resume(caller.step, caller.scope, trail))
      default:
        this.threads.push(thread)
    }
  }

  #go(step: ParserStep, scope: ThreadScope): void {
    this.#pending.push({ step, state: null, scope })
  }

  #iterate(loop: Loop, count: number, scope: ThreadScope): void {
    if (count >= loop.min) this.#go(loop.next, scope)
    if (count >= loop.max) return
    const loops = iteration({ loop, count, last: false, from: this.#at.length, trail: scope.trail, outer: scope.loops })
    this.#go(count === 0 ? loop.first : loop.again, {
      loops,
      spans: scope.spans,
      trail: scope.trail,
      entry: scope.entry,
    })
  }

  #iterated({ loop, count, last, from, trail, outer }: Iteration, inside: ThreadScope): void {
    const scope = { loops: outer, spans: inside.spans, trail: inside.trail, entry: inside.entry }
    const leadsToSeparator = count === 0 && loop.first !== loop.again
    // An empty iteration that was not needed ends the repeat, and leaves no capture.
    if (from === this.#at.length && count >= loop.min && !leadsToSeparator) this.#go(loop.next, { ...scope, trail })
    else if (last) this.#go(loop.next, scope)
    else this.#iterate(loop, count + 1, scope)
  }

  #emptyIterations({ loops }: ThreadScope): string {
    let marks = ""
    for (; loops?.from === this.#at.length; loops = loops.outer) marks += "'"
    return marks
  }

  #call(step: RuleCall, scope: ThreadScope): void {
    this.#entries ??= new Map()
    const known = this.#entries.get(step.rule)
    if (known) {
      known.callers.push({ step, scope })
      if (this.#returned?.has(known)) this.#resume(step, scope, this.#returned.get(known)!)
      return
    }
    const entry: RuleEntry = { callers: [{ step, scope }], key: `new${step.rule.id}` }
    this.#entries.set(step.rule, entry)
    this.#go(step.rule, { loops: null, spans: null, trail: null, entry })
  }

  #resume(step: RuleCall, { loops, spans, trail: earlier, entry }: ThreadScope, trail: Trail): void {
    this.#go(step.next, { loops, spans, trail: join(earlier, trail), entry })
  }
}

const MAX_ENTRY_NAME_CHARACTERS = 4_000_000
const entryNames = new Map<string, number>()
let entryNameCharacters = 0
let namesGiven = 0

/**
 * Names the entries made at one place by their callers, so that the same nesting reached twice has the same key and
 * its masks are reused. They are named together because they may call each other.
 */
function nameEntries(entries: RuleEntry[]): void {
  const content = entries.map(({ callers }) => callers.map(({ step, scope }) => keyOf(step, null, scope))).join(";")
  if (!entryNames.has(content)) {
    if (entryNameCharacters > MAX_ENTRY_NAME_CHARACTERS) {
      entryNames.clear()
      entryNameCharacters = 0
    }
    entryNames.set(content, namesGiven++)
    entryNameCharacters += content.length + 50
  }
  entries.forEach((entry, index) => (entry.key = `${entryNames.get(content)}.${index}`))
}
