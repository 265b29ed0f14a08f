import fc from "fast-check"
import { expect, test } from "vitest"
import { forLlamaCpp } from "./llama-cpp-schema.ts"

const rewritten = (pattern) => (forLlamaCpp({ pattern }) as { pattern: string }).pattern

const atom = fc.constantFrom(
  ...String.raw`a 1 \d \D \w \W \s \S . [^a] [\d"] \. \/ " \\ \n é 😀 \p{L} (?:a|1) (?<n>a|)`.split(" "),
)
const element = fc.tuple(atom, fc.constantFrom("", "", "?", "*", "+?", "{2}", "{1,}")).map((parts) => parts.join(""))
const pattern = fc
  .tuple(fc.constantFrom("", "^"), fc.array(element, { minLength: 1, maxLength: 3 }), fc.constantFrom("", "$", "|a$"))
  .map((parts) => parts.flat().join(""))
  .filter((source) => source.split("<n>").length < 3)
const text = fc.string({ unit: fc.constantFrom("a", "1", " ", '"', "\\", "\n", ".", "é", "😀"), maxLength: 4 })

test("a rewritten pattern matches a string's JSON exactly when the pattern finds a match in the string", () => {
  fc.assert(
    fc.property(pattern, fc.array(text, { minLength: 20 }), (source, texts) => {
      const written = rewritten(source)
      // All that the converter reads: classes, plain groups and greedy quantifiers.
      expect(written).toMatch(/^\^(\[(\\u[\da-f]{4}|[^\\\]])+\]|[(|)*+]|(?<=[\])])\?|\{\d+,\d*\})+\$$/)
      const [before, after] = [source, written].map((each) => new RegExp(each, "u"))
      expect(texts.map((each) => after.test(JSON.stringify(each).slice(1, -1)))).toEqual(
        texts.map((each) => before.test(each)),
      )
    }),
    { numRuns: 60 },
  )
})

test("patterns are found at any depth, data is left alone, and what the converter refuses is loosened", () => {
  const schema = {
    properties: { enum: { items: { anyOf: [{ pattern: "^(?=1)\\d{1,5000}\\b$", maxLength: 5000, minLength: 1 }] } } },
    const: { pattern: "\\d" },
  }
  expect(forLlamaCpp(schema)).toEqual({
    properties: { enum: { items: { anyOf: [{ pattern: "^([0-9]+)$", minLength: 1 }] } } },
    const: { pattern: "\\d" },
  })
})
