// The shortest text that takes an automaton to a match, by an A* search over the shortcuts that its states offer.
import { spend, withinBudget } from "./budget.ts"
import { ALL_BYTES, hasByte, listBytes } from "./byte-set.ts"
import type { MatchState, Shortcut } from "./match-state.ts"
import type { ByteString } from "./word-trie.ts"

/** Among texts of one length, those that people can read come first. */
const PREFERRED = Array.from(" 0123456789abcdefghijklmnopqrstuvwxyz\n", (character) => character.charCodeAt(0))
const BYTES = [...new Set([...PREFERRED, ...listBytes(ALL_BYTES).map((byte) => (byte + 0x20) % 256)])]

interface SearchPath {
  state: MatchState
  stage: unknown
  text: ByteString
}

/** Undefined only if the shortcuts lead to no match, as those into a value that is still being measured do. */
export function shortestMatch(start: MatchState): ByteString | undefined {
  return withinBudget(() => {
    const first = { state: start, stage: start.stage(), text: "" }
    const lengths = new Map([[first.stage, 0]])
    /** By the least length of a match that goes that way. */
    const waiting = new Map([[0, [first]]])
    while (waiting.size > 0) {
      let least = Infinity
      for (const length of waiting.keys()) least = Math.min(least, length)
      // A stack, so that among ties the first is followed to its end.
      const routes = waiting.get(least)!.reverse()
      for (let route = routes.pop(); route; route = routes.pop()) {
        if (route.text.length > lengths.get(route.stage)!) continue
        if (route.state.accepts) return route.text
        const ties: SearchPath[] = []
        for (const next of onward(route, lengths)) {
          const estimate = next.text.length + next.state.minLength()
          if (estimate <= least) ties.push(next)
          else if (waiting.has(estimate)) waiting.get(estimate)!.push(next)
          else if (estimate < Infinity) waiting.set(estimate, [next])
        }
        while (ties.length > 0) routes.push(ties.pop()!)
      }
      waiting.delete(least)
    }
    return undefined
  })
}

/** The routes one shortcut further that are the shortest to their stage so far. */
function onward({ state: from, text }: SearchPath, lengths: Map<unknown, number>): SearchPath[] {
  const routes: SearchPath[] = []
  for (const [more, state] of from.shortcuts() ?? everyByte(from)) {
    spend(5)
    const stage = state.stage()
    if (lengths.get(stage)! <= text.length + more.length) continue
    lengths.set(stage, text.length + more.length)
    routes.push({ state, stage, text: text + more })
  }
  return routes
}

function everyByte(state: MatchState): Shortcut[] {
  const allowed = state.nextBytes()
  const shortcuts: Shortcut[] = []
  for (const byte of BYTES) {
    const next = hasByte(allowed, byte) && state.next(byte)
    if (next && next !== shortcuts.at(-1)?.[1]) shortcuts.push([String.fromCharCode(byte), next])
  }
  return shortcuts
}

const known = new WeakMap<MatchState, ByteString>()

/** As `shortestMatch`, for a state that is asked again and again. */
export function shortestEnding(state: MatchState): ByteString {
  if (!known.has(state)) known.set(state, shortestMatch(state)!)
  return known.get(state)!
}
