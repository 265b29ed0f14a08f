// A term with large counts, between two with small ones or none: see Bracket.
import type { Bracket } from "../match-state.ts"
import { SHORT_TOKEN } from "../plain-tokens.ts"
import { after, concat, CUT, factorsOf, repeat, sequence, type Term, union, utf16 } from "./term.ts"

export function bracketOf(term: Term, rounds: number): Bracket<Term> | undefined {
  if (!term.isCounted) return undefined
  const lower = recount(term, rounds, "lower")
  return lower === term ? undefined : { lower, upper: recount(term, rounds, "upper") }
}

function recount(term: Term, rounds: number, side: keyof Bracket): Term {
  const { shape } = term
  if (!term.isCounted) return term
  if (shape.kind === "utf16") return utf16(recount(shape.body, rounds, side))
  if (shape.kind === "after") return after(shape.before, recount(shape.body, rounds, side))
  if (shape.kind === "union") return union(shape.terms.map((member) => recount(member, rounds, side)))
  // Only a term that is sure to have a match can be cut short.
  if (term.knownLength === Infinity) return term

  const factors = factorsOf(term)
  let changed = false
  for (const [index, { shape: factor }] of factors.entries()) {
    if (factor.kind !== "repeat") continue
    const { item, min, max } = factor
    const kept = roundsKept(item, rounds)
    if (min <= kept && (max <= kept || max === Infinity)) continue
    changed = true
    if (side === "upper") factors[index] = repeat(item, item.maxLength === 1 ? Math.min(min, kept) : 0, Infinity)
    else if (min <= (item.maxLength === 1 ? kept : 0)) factors[index] = repeat(item, min, kept)
    else return concat(sequence([...factors.slice(0, index), repeat(item, kept, kept)]), CUT)
  }
  return changed ? sequence(factors) : term
}

/** The round that is under way comes before the repeat. Items of bounded length keep enough rounds to hold a token. */
function roundsKept({ maxLength }: Term, rounds: number): number {
  return Math.max(rounds - 1, maxLength === Infinity ? 1 : 1 + Math.ceil(SHORT_TOKEN / (maxLength || 1)))
}
