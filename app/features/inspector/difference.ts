import type { Token } from "../../../engine/index.ts"
import { chainOf, threadsOf, type CellRun } from "../../../engine/run/index.ts"
import { layOut } from "../transcript/layout.ts"
import { timelineOf } from "../transcript/timeline.ts"

/** For each transcript of `run`, its first token that no transcript of `base` has after the same tokens. */
export function firstDifferences(base: CellRun, run: CellRun): Set<Token> {
  const others = readingsOf(base)
  const differences = new Set<Token>()
  for (const tokens of readingsOf(run)) {
    const shared = others.reduce((most, other) => Math.max(most, sharedLength(tokens, other)), 0)
    if (shared < tokens.length) differences.add(tokens[shared])
  }
  return differences
}

const readings = new WeakMap<CellRun, Token[][]>()

function readingsOf(run: CellRun): Token[][] {
  if (!readings.has(run)) {
    const layouts = threadsOf(run).map(({ tip }) => layOut(timelineOf(chainOf(run, tip))))
    readings.set(
      run,
      layouts.map(({ entries }) => entries.map(({ token }) => token)),
    )
  }
  return readings.get(run)!
}

function sharedLength(a: Token[], b: Token[]): number {
  const index = a.findIndex(({ id, text }, at) => b[at]?.id !== id || b[at]?.text !== text)
  return index < 0 ? a.length : index
}
