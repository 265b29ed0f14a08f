import { EspalierError } from "../../errors.ts"
import type { Pattern } from "../../grammar/nodes.ts"
import type { MatchState } from "../match-state.ts"
import { single } from "./char-set.ts"
import { isEmpty } from "./moves.ts"
import { showPattern, wholeMatch } from "./parse.ts"
import { ANY_CHARACTER, ANYTHING, characters, repeat, sequence, type Term } from "./term.ts"
import { utf8State } from "./utf8-state.ts"

export { isEmpty, matches, movesOf } from "./moves.ts"
export { search, wholeMatch } from "./parse.ts"
export { ANYTHING, complement, intersection, NOTHING, type Term, union } from "./term.ts"
export { utf8State } from "./utf8-state.ts"

/** The UTF-8 of the texts that `pattern` matches whole. */
export function regexState(pattern: Pattern): MatchState {
  return utf8State(regexTerm(pattern))
}

/** The texts that `pattern` matches whole, of which there must be some. */
export function regexTerm(pattern: Pattern): Term {
  const term = wholeMatch(pattern)
  if (!isEmpty(term)) return term
  const halvesEmoji = !/[uv]/.test(pattern.flags) && /[\ud800-\udfff]/.test(pattern.source)
  const hint = halvesEmoji ? " Without the u flag, a class matches only half of an emoji." : ""
  throw new EspalierError("empty-grammar", `No text matches ${showPattern(pattern)}.${hint}`)
}

/** Any well-formed UTF-8. */
export function anyText(): MatchState {
  return utf8State(ANYTHING)
}

export function literal(text: string): Term {
  return sequence(Array.from(text, (character) => characters(single(character.codePointAt(0)!))))
}

/** The texts of `min` to `max` code points. */
export function lengthBetween(min: number, max: number): Term {
  return repeat(ANY_CHARACTER, min, max)
}
