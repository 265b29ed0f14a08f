// From JavaScript's pattern syntax to terms.
import { type AST, RegExpParser } from "@eslint-community/regexpp"
import { EspalierError, messageOf } from "../../errors.ts"
import type { Pattern } from "../../grammar/nodes.ts"
import { clip } from "../../text.ts"
import { withinBudget } from "../budget.ts"
import { FOLDED_WORD_CHARACTERS, LINE_BREAKS, unite, WORD_CHARACTERS } from "./char-set.ts"
import { charactersOf, type Flags } from "./classes.ts"
import {
  after,
  ahead,
  ANYTHING,
  Before,
  behind,
  characters,
  complement,
  concat,
  EMPTY,
  repeat,
  sequence,
  type Term,
  union,
  utf16,
} from "./term.ts"

const MAX_PATTERN_LENGTH = 200_000
const MAX_NESTING = 200

/** The texts that `pattern` matches from start to end. */
export function wholeMatch(pattern: Pattern): Term {
  return translate(pattern, EMPTY)
}

/** The texts in which `pattern` finds a match anywhere. */
export function search(pattern: Pattern): Term {
  return translate(pattern, ANYTHING)
}

/** The pattern as a message shows it. */
export function showPattern({ source, flags }: Pattern): string {
  return `/${clip(source, 80)}/${flags}`
}

/**
 * What lies between an element and each end of the text, where the element is first or last in the pattern. An anchor
 * there only removes that margin, and so most patterns need no assertions at all.
 */
interface Margins {
  left?: Term
  right?: Term
}

function translate(pattern: Pattern, margin: Term): Term {
  const flags: Flags = {
    ignoreCase: pattern.flags.includes("i"),
    multiline: pattern.flags.includes("m"),
    dotAll: pattern.flags.includes("s"),
    unicode: pattern.flags.includes("v") ? "v" : pattern.flags.includes("u") ? "u" : "",
  }
  const { alternatives } = parse(pattern, flags)
  const body = withinBudget(() => ofAlternatives(alternatives, flags, { left: margin, right: margin }, 0))
  return flags.unicode ? after(Before.start, body) : utf16(after(Before.start, body))
}

function parse(pattern: Pattern, { unicode }: Flags): AST.Pattern {
  if (pattern.source.length > MAX_PATTERN_LENGTH) {
    throw new EspalierError("limit", `A regex may have ${MAX_PATTERN_LENGTH} characters, not ${pattern.source.length}.`)
  }
  try {
    const mode = { unicode: unicode === "u", unicodeSets: unicode === "v" }
    return new RegExpParser().parsePattern(pattern.source, 0, pattern.source.length, mode)
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep()
    const reason = messageOf(error).split(": ").at(-1)
    throw new EspalierError("invalid-argument", `${showPattern(pattern)} is not a valid regex: ${reason}.`)
  }
}

function ofAlternatives(alternatives: AST.Alternative[], flags: Flags, margins: Margins, depth: number): Term {
  if (depth > MAX_NESTING) throw tooDeep()
  const { left, right } = margins
  return union(
    alternatives.map(({ elements }) => {
      if (elements.length === 0) return padded(EMPTY, margins)
      const last = elements.length - 1
      const marginsAt = (index: number): Margins => ({
        left: index === 0 ? left : undefined,
        right: index === last ? right : undefined,
      })
      return sequence(elements.map((element, index) => ofElement(element, flags, marginsAt(index), depth)))
    }),
  )
}

function ofElement(element: AST.Element, flags: Flags, margins: Margins, depth: number): Term {
  switch (element.type) {
    case "CapturingGroup":
      return ofAlternatives(element.alternatives, flags, margins, depth + 1)
    case "Group":
      return ofAlternatives(element.alternatives, modified(flags, element.modifiers), margins, depth + 1)
    case "Quantifier":
      return padded(repeat(ofElement(element.element, flags, {}, depth), element.min, element.max), margins)
    case "Assertion":
      if (element.kind === "start" && margins.left && !flags.multiline) return margins.right ?? EMPTY
      if (element.kind === "end" && margins.right && !flags.multiline) return margins.left ?? EMPTY
      return padded(ofAssertion(element, flags, depth), margins)
    case "Backreference":
      throw new EspalierError("unsupported", `A backreference (${element.raw}) is not supported in a regex.`)
    default:
      return padded(characters(charactersOf(element, flags)), margins)
  }
}

function ofAssertion(assertion: AST.Assertion, flags: Flags, depth: number): Term {
  switch (assertion.kind) {
    case "start":
      return behind(Before.start | (flags.multiline ? Before.lineBreak : 0))
    case "end":
      return ahead(flags.multiline ? union([EMPTY, concat(characters(LINE_BREAKS), ANYTHING)]) : EMPTY)
    case "word": {
      const folds = flags.ignoreCase && flags.unicode !== ""
      const wordBefore = Before.word | (folds ? Before.foldedWord : 0)
      const word = concat(characters(unite([WORD_CHARACTERS, folds ? FOLDED_WORD_CHARACTERS : []])), ANYTHING)
      const [afterWord, afterOther] = assertion.negate ? [word, complement(word)] : [complement(word), word]
      return union([
        concat(behind(wordBefore), ahead(afterWord)),
        concat(behind(Before.any & ~wordBefore), ahead(afterOther)),
      ])
    }
    case "lookahead": {
      const body = ofAlternatives(assertion.alternatives, flags, { right: ANYTHING }, depth + 1)
      return ahead(assertion.negate ? complement(body) : body)
    }
    case "lookbehind":
      throw new EspalierError("unsupported", `A lookbehind (${assertion.raw}) is not supported in a regex.`)
  }
}

function padded(term: Term, { left = EMPTY, right = EMPTY }: Margins): Term {
  return concat(left, concat(term, right))
}

/** The flags inside a group such as `(?i-s:…)`. */
function modified(flags: Flags, modifiers: AST.Modifiers | null): Flags {
  if (!modifiers) return flags
  const inside = { ...flags }
  for (const name of ["ignoreCase", "multiline", "dotAll"] as const) {
    inside[name] = modifiers.add[name] || (flags[name] && !modifiers.remove?.[name])
  }
  return inside
}

function tooDeep(): EspalierError {
  return new EspalierError("limit", `A regex may nest its groups ${MAX_NESTING} deep.`)
}
