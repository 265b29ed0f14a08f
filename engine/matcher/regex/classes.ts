// The characters that one element of a pattern matches. Unicode's tables are read from JavaScript's own regex engine.
import type { AST } from "@eslint-community/regexpp"
import { EspalierError } from "../../errors.ts"
import { spend } from "../budget.ts"
import { StateTable } from "../state-table.ts"
import {
  ALL_CHARACTERS,
  type CharSet,
  CODE_POINT_END,
  DIGITS,
  FIRST_ASTRAL,
  invert,
  LINE_BREAKS,
  single,
  SPACES,
  subtract,
  SURROGATES,
  unite,
  WORD_CHARACTERS,
} from "./char-set.ts"

export interface Flags {
  ignoreCase: boolean
  multiline: boolean
  dotAll: boolean
  unicode: "" | "u" | "v"
}

type CharacterElement = AST.Character | AST.CharacterSet | AST.CharacterClass | AST.ExpressionCharacterClass

/** No character past this one has a case. */
const CASED_END = 0x20000
const ASTRAL: CharSet = [FIRST_ASTRAL, CODE_POINT_END]
const ESCAPES = { digit: DIGITS, space: SPACES, word: WORD_CHARACTERS }

const known = new StateTable<string, CharSet>()

/** Code points under the flags `u` and `v`, and otherwise UTF-16 units. */
export function charactersOf(element: CharacterElement, flags: Flags): CharSet {
  const set = codePointsOf(element, flags)
  return flags.unicode || (set.at(-1) ?? 0) <= FIRST_ASTRAL ? set : subtract(set, ASTRAL)
}

function codePointsOf(element: CharacterElement, flags: Flags): CharSet {
  const exact = caseSensitive(element, flags)
  if (!flags.ignoreCase || (element.type === "CharacterSet" && element.kind === "any")) return exact
  const source = element.type === "Character" ? escape(element.value, flags) : element.raw
  return remember(`${source}/i${flags.unicode}`, () => {
    const cased = scan("[\\p{Changes_When_Casemapped}\\p{Changes_When_Casefolded}]", "u", [0, CASED_END])
    const readable = flags.unicode ? cased : subtract(cased, ASTRAL)
    return unite([subtract(exact, readable), scan(source, `i${flags.unicode}`, readable)])
  })
}

function caseSensitive(element: CharacterElement | AST.CharacterClassElement, flags: Flags): CharSet {
  switch (element.type) {
    case "Character":
      return single(element.value)
    case "CharacterClassRange":
      return [element.min.value, element.max.value + 1]
    case "CharacterClass": {
      const set = unite(element.elements.map((member) => caseSensitive(member, flags)))
      return element.negate ? invert(set) : set
    }
    case "ExpressionCharacterClass": {
      const set = ofExpression(element.expression, flags)
      return element.negate ? invert(set) : set
    }
    case "CharacterSet":
      if (element.kind === "any") return flags.dotAll ? ALL_CHARACTERS : invert(LINE_BREAKS)
      if (element.kind !== "property") return element.negate ? invert(ESCAPES[element.kind]) : ESCAPES[element.kind]
      if (!element.strings) return scan(element.raw, "u", ALL_CHARACTERS)
  }
  throw new EspalierError("unsupported", `A class of strings (${element.raw}) is not supported. Use alternatives.`)
}

function ofExpression(node: AST.ClassIntersection | AST.ClassSubtraction | AST.ClassSetOperand, flags: Flags): CharSet {
  if (node.type !== "ClassIntersection" && node.type !== "ClassSubtraction") return caseSensitive(node, flags)
  const right = ofExpression(node.right, flags)
  return subtract(ofExpression(node.left, flags), node.type === "ClassSubtraction" ? right : invert(right))
}

function escape(codePoint: number, flags: Flags): string {
  const hex = codePoint.toString(16).padStart(4, "0")
  return flags.unicode ? `\\u{${hex}}` : `\\u${hex}`
}

/** The characters of `among` that `source` matches by itself. No text holds a surrogate, so those are left out. */
function scan(source: string, flags: string, among: CharSet): CharSet {
  return remember(`${source}/${flags}/${among.length}/${among.at(-1)}`, () => {
    const runs = new RegExp(`(?:${source}){1,4096}`, `g${flags}`)
    const candidates = subtract(among, SURROGATES)
    const found: CharSet[] = []
    for (let at = 0; at < candidates.length; at += 2) {
      for (let from = candidates[at]; from < candidates[at + 1]; from += 4096) {
        const end = Math.min(from + 4096, candidates[at + 1])
        spend(4 + (end - from) / 8)
        for (const [run] of textOfRange(from, end).matchAll(runs)) {
          const last = run.codePointAt(run.length - 2) ?? 0
          found.push([run.codePointAt(0)!, (last >= FIRST_ASTRAL ? last : run.charCodeAt(run.length - 1)) + 1])
        }
      }
    }
    return unite(found)
  })
}

function textOfRange(from: number, end: number): string {
  const codePoints: number[] = []
  for (let codePoint = from; codePoint < end; codePoint++) codePoints.push(codePoint)
  return String.fromCodePoint(...codePoints)
}

function remember(key: string, find: () => CharSet): CharSet {
  const remembered = known.get(key)
  if (remembered) return remembered
  const set = find()
  return known.add(key, set, 128 + 2 * key.length + 8 * set.length)
}
