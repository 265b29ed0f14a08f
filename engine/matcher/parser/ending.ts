// The shortest way for a parse to end, for a span that has to close at its budget.
import { shortestEnding } from "../shortest.ts"
import type { InputSymbol, ParserStep } from "./steps.ts"
import { suffixLeft } from "./stops.ts"
import type { RuleEntry, ParserThread, ThreadScope } from "./threads.ts"

/** What it costs to end a `gen` without its stop: no text, but more than nothing, so that no route goes round. */
const INTERRUPTION = 2 ** -20

/** How many symbols it takes from a step to the end of its iteration, rule or grammar. */
const stepLengths = new WeakMap<ParserStep, number>()
/** How many it takes from a rule's return to the end of the grammar. */
const entryLengths = new WeakMap<RuleEntry, number>()

/** The thread nearest to the end, and what finishes its step. No symbols stand for a `gen` that is to be ended here. */
export function nearestEnding(threads: readonly ParserThread[]): { thread: ParserThread; symbols: InputSymbol[] } {
  let nearest: { thread: ParserThread; length: number } | undefined
  for (const thread of threads) {
    const { step, state, scope } = thread
    if (step.op !== "control" && step.op !== "match") continue
    // What follows an automaton that has matched is among the threads already.
    if (step.op === "match" && state!.accepts && !step.stopTokens) continue
    const length =
      (symbolsOf(thread).length || INTERRUPTION) + lengthWithin(step.next, scope) + lengthAfter(scope.entry)
    if (!nearest || length < nearest.length) nearest = { thread, length }
  }
  return { thread: nearest!.thread, symbols: symbolsOf(nearest!.thread) }
}

function symbolsOf(thread: ParserThread): InputSymbol[] {
  if (thread.step.op === "control") return [thread.step.token]
  return Array.from(suffixLeft(thread) || shortestEnding(thread.state!), (byte) => byte.charCodeAt(0))
}

/** To the end of the innermost rule. */
function lengthWithin(step: ParserStep, scope: ThreadScope): number {
  let length = lengthFrom(step)
  for (let { loops } = scope; loops; loops = loops.outer) {
    const { loop, count, last } = loops
    if (!last && count + 1 < loop.min) length += (loop.min - count - 1) * lengthFrom(loop.again)
    length += lengthFrom(loop.next)
  }
  return length
}

function lengthAfter(entry: RuleEntry | null): number {
  if (!entry) return 0
  const outer = ({ callers }: RuleEntry): RuleEntry[] => callers.flatMap(({ scope }) => scope.entry ?? [])
  const through = ({ step, scope }: RuleEntry["callers"][number]): number =>
    lengthWithin(step.next, scope) + (scope.entry ? entryLengths.get(scope.entry)! : 0)
  return settle(entry, entryLengths, outer, ({ callers }) => least(callers.map(through)))
}

function lengthFrom(step: ParserStep): number {
  return settle(step, stepLengths, successors, measure)
}

function successors(step: ParserStep): ParserStep[] {
  if (step.op === "fork") return step.options
  if (step.op === "call") return [step.rule, step.next]
  if (step.op === "loop" && step.min > 0) return [step.first, step.again, step.next]
  return "next" in step ? [step.next] : []
}

function measure(step: ParserStep): number {
  const lengths = successors(step).map((next) => stepLengths.get(next)!)
  const total = lengths.reduce((sum, length) => sum + length, 0)
  switch (step.op) {
    case "fork":
      return least(lengths)
    case "match":
      return (shortestEnding(step.start).length || (step.stopTokens ? INTERRUPTION : 0)) + total
    case "control":
      return 1 + total
    case "loop":
      return step.min === 0 ? total : lengths[0] + (step.min > 1 ? (step.min - 1) * lengths[1] : 0) + lengths[2]
    default:
      return total
  }
}

/** The least lengths in a graph that may have cycles: each node starts at Infinity, and is measured until none falls. */
export function settle<Node extends object>(
  start: Node,
  lengths: WeakMap<Node, number>,
  needs: (node: Node) => Node[],
  lengthOf: (node: Node) => number,
): number {
  if (lengths.has(start)) return lengths.get(start)!
  const neededBy = new Map<Node, Node[]>([[start, []]])
  for (const node of neededBy.keys()) {
    lengths.set(node, Infinity)
    for (const other of needs(node)) {
      if (neededBy.has(other)) neededBy.get(other)!.push(node)
      else if (!lengths.has(other)) neededBy.set(other, [node])
    }
  }
  const pending = new Set([...neededBy.keys()].reverse())
  for (const node of pending) {
    pending.delete(node)
    const length = lengthOf(node)
    if (length >= lengths.get(node)!) continue
    lengths.set(node, length)
    for (const other of neededBy.get(node)!) pending.add(other)
  }
  return lengths.get(start)!
}

function least(lengths: number[]): number {
  return lengths.reduce((a, b) => Math.min(a, b), Infinity)
}
