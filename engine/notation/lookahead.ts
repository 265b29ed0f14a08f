// Lark lets a lookahead read on past the end of its terminal. Here it stops there, so the two must come to the same.
import type { GrammarNode, Pattern } from "../grammar/nodes.ts"
import { spend, withinBudget } from "../matcher/budget.ts"
import { unite } from "../matcher/regex/char-set.ts"
import { conditionToEnd, derivativesOf } from "../matcher/regex/derivatives.ts"
import {
  ANYTHING,
  complement,
  intersection,
  isEmpty,
  literal,
  movesOf,
  type Term,
  union,
} from "../matcher/regex/index.ts"
import { characters, concat } from "../matcher/regex/term.ts"
import { termOf } from "../matcher/rules/terms.ts"

/** Whether the text of one of the `followers` can change what a lookahead in the terminal says. */
export function looksInto(terminal: Pattern, followers: GrammarNode[]): boolean {
  const next = union(followers.map(textsFrom))
  return withinBudget(() => {
    const states = new Set([termOf(terminal)])
    for (const state of states) {
      spend(80)
      const condition = conditionToEnd(state)
      // Where the terminal can take the next character too, Lark does not end it here for the sake of a lookahead.
      const otherwise = state.accepts ? [complement(condition)] : [condition, complement(startingAs(state))]
      if (!isEmpty(intersection([next, ...otherwise]))) return true
      for (const target of derivativesOf(state).targets) if (target.looksAhead) states.add(target)
    }
    return false
  })
}

export function mayBeEmpty(leaf: GrammarNode): boolean {
  if (leaf.kind === "literal") return leaf.text === ""
  return leaf.kind === "regex" && termOf(leaf.pattern).accepts
}

/** At least all the texts that start with one of the leaf's. */
function textsFrom(leaf: GrammarNode): Term {
  if (leaf.kind === "regex") return startingAs(termOf(leaf.pattern))
  if (leaf.kind !== "literal") return ANYTHING
  return leaf.text === "" ? union([]) : concat(literal(leaf.text), ANYTHING)
}

/** The texts whose first character is one that the term can start with. */
function startingAs(term: Term): Term {
  return concat(characters(unite(movesOf(term).map(({ from, to }) => [from, to + 1]))), ANYTHING)
}
