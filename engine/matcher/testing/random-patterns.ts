import fc from "fast-check"
import type { Pattern } from "../../grammar/nodes.ts"

/** Few enough that random texts match often, and with every kind of trouble: case, line breaks, UTF-8 and UTF-16. */
export const ALPHABET = ["a", "b", "A", "k", "1", " ", "\n", '"', "é", "É", "\u212a", "日", "😀", "😁"]

const LITERALS = ["a", "a", "b", "k", "1", " ", "\\n", '"', "é", "日", "😀", "\\ud83d", "\\ude00"]
const CLASSES = String.raw`. \d \w \W \s \S [ab] [^a] [^"] [a-z] [😀é] [^😀] [^] [] \p{Lu} \P{L}`.split(" ")
const ATOMS = [...LITERALS, ...CLASSES]
const QUANTIFIERS = ["*", "+", "?", "{2}", "{0,2}", "{2,3}", "{2,}", "*?", "{0}"]

function source(depth: number): fc.Arbitrary<string> {
  const atom = fc.constantFrom(...ATOMS)
  if (depth === 0) return atom
  const inner = source(depth - 1)
  return fc.oneof(
    atom,
    fc.constantFrom("^", "$", "\\b", "\\B", ""),
    { weight: 3, arbitrary: fc.tuple(inner, inner).map((parts) => parts.join("")) },
    { weight: 2, arbitrary: fc.tuple(inner, inner).map(([a, b]) => `(${a}|${b})`) },
    { weight: 2, arbitrary: fc.tuple(inner, fc.constantFrom(...QUANTIFIERS)).map(([a, times]) => `(?:${a})${times}`) },
    { weight: 2, arbitrary: fc.tuple(atom, fc.constantFrom(...QUANTIFIERS)).map((parts) => parts.join("")) },
    fc.tuple(fc.constantFrom("=", "!"), inner).map(([sign, a]) => `(?${sign}${a})`),
  )
}

export const randomPattern: fc.Arbitrary<Pattern> = fc.record({
  source: source(4),
  flags: fc.subarray(["i", "m", "s", "u"]).map((flags) => flags.join("")),
})

export function randomText(maxLength: number): fc.Arbitrary<string> {
  return fc.string({ unit: fc.constantFrom(...ALPHABET), maxLength })
}
