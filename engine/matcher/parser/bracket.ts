// The threads of a parse with large counts, between those of two with small ones or none: see Bracket.
import type { Bracket } from "../match-state.ts"
import { iteration, type Iteration, mayBeDropped, Readings, type ParserThread } from "./threads.ts"

export function bracketOf(threads: readonly ParserThread[], rounds: number): Bracket<ParserThread[]> | undefined {
  // A stop or a lazy match commits to one thread, so that with fewer threads a parse might allow more.
  if (threads.some((thread) => thread.scope.loops?.hasStops || mayBeDropped(thread))) return undefined
  const states = threads.map(({ state }) => state?.bracket(rounds))
  if (!threads.some(({ scope }, index) => states[index] ?? isLong(scope.loops, rounds))) return undefined

  const sideOf = (side: keyof Bracket): ParserThread[] => {
    const recounted = threads.map(({ step, state, scope }, index) => ({
      step,
      state: states[index]?.[side] ?? state,
      scope: { loops: recount(scope.loops, rounds, side), spans: scope.spans, trail: scope.trail, entry: scope.entry },
    }))
    // Priority does not bear on a mask, so a thread may also give way to a later one.
    return distinct(distinct(recounted).reverse()).reverse()
  }
  return { lower: sideOf("lower"), upper: sideOf("upper") }
}

function distinct(threads: ParserThread[]): ParserThread[] {
  const readings = new Readings()
  return threads.filter(({ step, state, scope }) => readings.add(step, state, scope))
}

function isLong(loops: Iteration | null, rounds: number): boolean {
  return loops !== null && loops.ranges.some((left) => left > rounds && left < Infinity)
}

function recount(loops: Iteration | null, rounds: number, side: keyof Bracket): Iteration | null {
  if (!loops || !isLong(loops, rounds)) return loops
  const { loop, count } = loops
  const outer = recount(loops.outer, rounds, side)
  const far = count + rounds
  if (loop.min <= far && (loop.max <= far || loop.max === Infinity)) return iteration({ ...loops, outer })
  // A minimum above the maximum leaves no way out of the loop, which cuts the lower side short.
  const lower = { min: loop.min > count + 1 ? far + 1 : 0, max: far }
  return iteration({ ...loops, loop: { ...loop, ...(side === "lower" ? lower : { min: 0, max: Infinity }) }, outer })
}
