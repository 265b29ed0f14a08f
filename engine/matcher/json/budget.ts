// Combining schemas can take exponential time and unbounded depth. Both are bounded here, with errors that say where.

import { EspalierError } from "../../errors.ts"
import { spend as spendUnits, withinBudget } from "../budget.ts"

const MAX_DEPTH = 300
/** A step, such as copying one property, in the matcher's units of work. */
const STEP = 3

let depth = 0

/** Runs one level of a recursive computation. */
export function nested<Result>(path: string, compute: () => Result, steps = 6): Result {
  if (depth === MAX_DEPTH) throw new EspalierError("limit", `The schema nests too deeply at ${shorten(path)}.`)
  depth++
  try {
    spend(steps, path)
    return depth === 1 ? withinBudget(compute) : compute()
  } finally {
    depth--
  }
}

export function spend(steps: number, path = "#"): void {
  try {
    spendUnits(steps * STEP)
  } catch {
    throw tooComplex(path)
  }
}

export function tooComplex(path: string): EspalierError {
  return new EspalierError("limit", `The schema has too many cases to tell apart at ${shorten(path)}.`)
}

export function unsupported(keyword: string, path: string, reason: string): EspalierError {
  return new EspalierError("unsupported", `Cannot enforce "${keyword}" at ${shorten(path)}: ${reason}.`)
}

export function malformed(keyword: string, path: string, expected: string): EspalierError {
  return new EspalierError("invalid-argument", `"${keyword}" at ${shorten(path)} must be ${expected}.`)
}

function shorten(path: string): string {
  return path.length > 300 ? `${path.slice(0, 150)}…${path.slice(-150)}` : path
}
