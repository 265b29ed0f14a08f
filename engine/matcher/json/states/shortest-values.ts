// The shortest value of each schema. Schemas refer to one another, so they are measured in rounds until none improves.
import { shortestMatch } from "../../shortest.ts"
import type { ByteString } from "../../word-trie.ts"
import { nested } from "../budget.ts"
import type { MatchState } from "../../match-state.ts"

const shortest = new WeakMap<object, ByteString>()
const settled = new WeakSet<object>()
let round: { visited: Set<object>; improved: boolean } | undefined

/** `kind` names the values that `start` matches. Undefined inside a round that has not found one of them yet. */
export function shortestValue(kind: object, start: () => MatchState, path: string): ByteString | undefined {
  function measure(): void {
    round!.visited.add(kind)
    const text = nested(path, () => shortestMatch(start()))
    if (text === undefined || text.length >= (shortest.get(kind)?.length ?? Infinity)) return
    shortest.set(kind, text)
    round!.improved = true
  }

  if (settled.has(kind) || round?.visited.has(kind)) return shortest.get(kind)
  if (round) measure()
  else {
    try {
      do {
        round = { visited: new Set(), improved: false }
        measure()
      } while (round.improved)
      for (const visited of round.visited) settled.add(visited)
    } finally {
      round = undefined
    }
  }
  return shortest.get(kind)
}
