import { isOverruled, originOf } from "../../../engine/run/index.ts"
import type { Entry } from "./timeline.ts"

const isSampled = ({ token }: Entry): boolean => originOf(token) === "generated"
const wasOverruled = ({ token }: Entry): boolean => isOverruled(token)

/** Each key goes in a direction, to the nearest entry that suits it. */
const MOVES: Record<string, [step: 1 | -1, suits: (entry: Entry) => boolean]> = {
  ArrowRight: [1, () => true],
  ArrowLeft: [-1, () => true],
  ArrowDown: [1, isSampled],
  ArrowUp: [-1, isSampled],
  "]": [1, wasOverruled],
  "[": [-1, wasOverruled],
}

/** Where a key moves the selection: the same entry if there is no further, undefined if the key is no move. */
export function walk(entries: Entry[], from: number | undefined, key: string): number | undefined {
  if (entries.length === 0) return undefined
  if (key === "Home") return 0
  if (key === "End") return entries.length - 1
  if (!Object.hasOwn(MOVES, key)) return undefined
  const [step, suits] = MOVES[key]
  const start = from ?? (step === 1 ? -1 : entries.length)
  for (let index = start + step; entries[index]; index += step) if (suits(entries[index])) return index
  return from
}
