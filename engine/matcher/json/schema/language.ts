// Sets of strings, as the regex engine's terms.

import { EspalierError } from "../../../errors.ts"
import {
  complement,
  intersection,
  isEmpty,
  lengthBetween,
  literal,
  movesOf,
  search,
  type Term,
  union,
  ANYTHING,
} from "../../regex/index.ts"
import { spend, unsupported } from "../budget.ts"
import { dialectOf } from "./dialect.ts"

/** How many states of an automaton are explored for facts that only serve speed. */
const MAX_EXPLORED = 600

const endless = new WeakMap<Term, boolean>()
const completions = new WeakMap<Term, number>()

/** The strings in which a schema's pattern finds a match. */
export function patternLanguage(source: string, keyword: string, path: string): Term {
  try {
    const language = search(dialectOf(source))
    // A pattern that is too hard is refused now, where its place is known.
    isEmpty(language)
    return language
  } catch (error) {
    if (!(error instanceof EspalierError)) throw error
    if (error.code === "unsupported") throw unsupported(keyword, path, error.message.replace(/\.$/, ""))
    throw new EspalierError(error.code, `"${keyword}" at ${path}: ${error.message}`)
  }
}

/** The intersection, where undefined stands for all strings. */
export function common(a: Term | undefined, b: Term | undefined): Term | undefined {
  return a && b ? intersection([a, b]) : (a ?? b)
}

export function wordsLanguage(words: readonly string[]): Term {
  return union(words.map(literal))
}

export function outside(languages: readonly Term[]): Term {
  return complement(union(languages))
}

/** The strings of `language` with `min` to `max` characters. */
export function sized(language: Term = ANYTHING, min: number, max: number): Term {
  const [low, high] = [language.minLength >= min ? 0 : min, language.maxLength <= max ? Infinity : max]
  return intersection([language, lengthBetween(low, high)])
}

/** How many strings the language has, counting no further than `enough`. */
export function countStrings(language: Term, enough: number): number {
  let complete = 0
  // The prefixes of one length, by what may follow them. Each leads to a string of its own.
  let prefixes = new Map(isEmpty(language) ? [] : [[language, 1]])
  while (prefixes.size > 0) {
    const longer = new Map<Term, number>()
    let unfinished = 0
    for (const [rest, count] of prefixes) {
      if (rest.accepts) complete += count
      for (const { from, to, target } of movesOf(rest)) {
        spend(1)
        longer.set(target, (longer.get(target) ?? 0) + count * (to - from + 1))
        unfinished += count * (to - from + 1)
      }
    }
    if (complete + unfinished >= enough) return enough
    prefixes = longer
  }
  return complete
}

/** True only if every prefix of the language's strings starts infinitely many of them. */
export function isEndless(language: Term): boolean {
  if (!endless.has(language))
    endless.set(language, statesOf(language)?.every((term) => movesOf(term).length > 0) ?? false)
  return endless.get(language)!
}

/** No prefix of the language's strings needs more characters than this to become one. */
export function longestCompletion(language: Term): number {
  if (!completions.has(language)) {
    const states = statesOf(language)
    let waiting = new Set(states?.filter((term) => !term.accepts))
    let length = states ? 0 : Infinity
    for (; waiting.size > 0 && length < MAX_EXPLORED; length++) {
      const before = waiting
      waiting = new Set([...before].filter((term) => movesOf(term).every(({ target }) => before.has(target))))
    }
    completions.set(language, length)
  }
  return completions.get(language)!
}

/** Undefined if there are too many. */
function statesOf(language: Term): Term[] | undefined {
  const reached = new Set([language])
  for (const term of reached) {
    for (const { target } of movesOf(term)) reached.add(target)
    if (reached.size > MAX_EXPLORED) return undefined
  }
  return [...reached]
}
