// Recognises the terms whose plain tokens are known without a walk: see PlainText.
import {
  type CharSet,
  FIRST_ASTRAL,
  includes,
  overlaps,
  SPACES,
  subtract,
  SURROGATES,
  setOf,
  unite,
} from "./char-set.ts"
import { movesOf } from "./moves.ts"
import { asRun, characters, EMPTY, repeat, type Term } from "./term.ts"

/** The plain texts that can start a match are those of at most `maxCharacters` that can start one of `like`. */
export interface PlainRun {
  maxCharacters: number
  /** Absent if any will do. */
  like?: Term
}

const PLAIN: CharSet = subtract([0x20, FIRST_ASTRAL], unite([SURROGATES, setOf('"\\\x7f\u2028\u2029')]))

const UNSPACED: CharSet = subtract(PLAIN, SPACES)

export function plainRun(term: Term): PlainRun | undefined {
  const run = runOf(term)
  if (!run) return undefined
  if (includes(run.set, PLAIN)) return { maxCharacters: run.max }
  return { maxCharacters: run.max, like: repeat(characters(run.set), 0, Infinity) }
}

/** A length up to which every plain text can start a match. */
export function plainRoom(term: Term): number {
  const { shape } = term
  if (term.knownLength === Infinity) return 0
  if (shape.kind === "utf16") return plainRoom(shape.body)
  if (shape.kind === "concat") return plainRoom(shape.head)
  if (shape.kind === "union") return shape.terms.reduce((most, member) => Math.max(most, plainRoom(member)), 0)
  if (shape.kind !== "repeat") return 0
  const run = asRun(term) ?? widestRun(term)
  return run && includes(run.set, PLAIN) ? run.max : plainRoom(shape.item)
}

/** True only if every plain text without white space can start a match. */
export function allowsWords(term: Term): boolean {
  const { shape } = term
  if (term.knownLength === Infinity) return false
  if (shape.kind === "utf16") return allowsWords(shape.body)
  if (shape.kind === "concat")
    return allowsWords(shape.head) || (shape.head.knownLength === 0 && allowsWords(shape.tail))
  if (shape.kind === "union") return shape.terms.some(allowsWords)
  if (shape.kind !== "repeat") return false
  const run = asRun(term)
  return run ? run.max === Infinity && includes(run.set, UNSPACED) : allowsWords(shape.item)
}

/** Up to `max` characters of `set`, and no other plain text. */
interface CharacterRun {
  set: CharSet
  max: number
}

function runOf(term: Term): CharacterRun | undefined {
  if (term.knownLength === Infinity) return undefined
  const { shape } = term
  switch (shape.kind) {
    case "utf16":
      return runOf(shape.body)
    case "repeat":
      return asRun(term) ?? (shape.max === Infinity ? widestRun(term) : undefined)
    case "concat": {
      const run = runOf(shape.head)
      return run && (isEndless(run) || startsWithNoPlain(shape.tail)) ? run : undefined
    }
    case "union":
      return shape.terms.map(runOf).find((run) => run && isEndless(run))
    default:
      return undefined
  }
}

/** For a repeat such as that of a string's characters and escapes: one option may take any plain character. */
function widestRun({ shape }: Term): CharacterRun | undefined {
  if (shape.kind !== "repeat" || shape.item.shape.kind !== "union") return undefined
  const takesAny = (option: Term): boolean => option.shape.kind === "characters" && includes(option.shape.set, PLAIN)
  return shape.item.shape.terms.some(takesAny) ? { set: PLAIN, max: shape.max } : undefined
}

function isEndless({ set, max }: CharacterRun): boolean {
  return max === Infinity && includes(set, PLAIN)
}

function startsWithNoPlain(term: Term): boolean {
  if (term.looksBehind) return false
  return term === EMPTY || movesOf(term).every(({ from, to }) => !overlaps(PLAIN, [from, to + 1]))
}
