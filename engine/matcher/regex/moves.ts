// Terms as an automaton over code points with no dead ends.
import { spend, withinBudget } from "../budget.ts"
import { reserve } from "../state-table.ts"
import { CODE_POINT_END, FIRST_HIGH_SURROGATE, SURROGATE_END } from "./char-set.ts"
import { derivativesOf, eachStretch } from "./derivatives.ts"
import { type Move, NOTHING, type Term } from "./term.ts"

/** The code points on each side of the surrogates. */
const SCALAR_VALUES = [
  [0, FIRST_HIGH_SURROGATE],
  [SURROGATE_END, CODE_POINT_END],
]

/** The ways on from `term` that can end in a match, in order of code point. */
export function movesOf(term: Term): readonly Move[] {
  return (term.moves ??= withinBudget(() => {
    const moves = allMoves(term).filter((move) => !isEmpty(move.target))
    reserve(64 + 56 * moves.length)
    return moves
  }))
}

/** The index of the first move that reaches `codePoint` or lies past it; the length if there is none. */
export function firstMove(moves: readonly Move[], codePoint: number): number {
  let low = 0
  for (let high = moves.length; low < high;) {
    const middle = (low + high) >>> 1
    if (moves[middle].to < codePoint) low = middle + 1
    else high = middle
  }
  return low
}

/** What is left to match after `codePoint`, or null if no match goes that way. */
function step(term: Term, codePoint: number): Term | null {
  const moves = movesOf(term)
  const index = firstMove(moves, codePoint)
  return index < moves.length && moves[index].from <= codePoint ? moves[index].target : null
}

export function matches(term: Term, text: string): boolean {
  let rest: Term | null = term
  for (const character of text) {
    rest = step(rest, character.codePointAt(0)!)
    if (!rest) return false
  }
  return rest.accepts
}

/** Whether no well-formed text matches. Throws "limit" if that takes too long to find out. */
export function isEmpty(term: Term): boolean {
  return !(knownLive(term) ?? withinBudget(() => findMatch(term)))
}

function knownLive(term: Term): boolean | undefined {
  return term.knownLength < Infinity || term.accepts || term.live
}

/** Searches breadth first, but follows at once any move that brings the shortest possible match nearer. */
function findMatch(start: Term): boolean {
  const cameFrom = new Map<Term, Term | undefined>([[start, undefined]])
  const nearer = [start]
  const others: Term[] = []
  for (let waiting = 0; nearer.length > 0 || waiting < others.length;) {
    const term = nearer.pop() ?? others[waiting++]
    spend(80)
    for (const { target } of allMoves(term)) {
      const live = knownLive(target)
      if (live) {
        for (let onPath: Term | undefined = term; onPath; onPath = cameFrom.get(onPath)) onPath.live = true
        return true
      }
      if (live === false || cameFrom.has(target)) continue
      cameFrom.set(target, term)
      ;(target.minLength < term.minLength ? nearer : others).push(target)
    }
  }
  for (const term of cameFrom.keys()) term.live = false
  return false
}

function allMoves(term: Term): Move[] {
  const moves: Move[] = []
  const derivatives = derivativesOf(term)
  for (const [start, limit] of SCALAR_VALUES) {
    eachStretch(derivatives, start, limit, (from, end, target) => {
      if (target !== NOTHING) moves.push({ from, to: end - 1, target })
    })
  }
  spend(moves.length)
  return moves
}
