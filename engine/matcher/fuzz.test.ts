// Any pattern or schema is refused with a plain error, or gives an automaton that keeps its word.
import Ajv from "ajv/dist/2020.js"
import addFormats from "ajv-formats"
import fc from "fast-check"
import { expect, test } from "vitest"
import { json, Matcher, regex } from "../index.ts"
import { mutatedJson, mutatedText, unlessRefused } from "../testing/mutations.ts"
import { toyTokenizer } from "../testing/scripted.ts"
import { idsIn } from "./testing/walk-bytes.ts"

const tokenizer = toyTokenizer(['",', '"}', "ab", "12", "é"])
const choices = fc.infiniteStream(fc.noBias(fc.nat()))
const CLOSERS = Array.from('"}]', (character) => character.charCodeAt(0))

/** Takes allowed tokens at random. It gives their text if that could end within `most` of them. */
function wander(matcher: Matcher, random: Iterator<number>, most: number): string | undefined {
  const bytes: number[] = []
  for (let count = 0; count < most; count++) {
    const allowed = idsIn(matcher.mask())
    const choice = random.next().value
    if (matcher.canEnd() && (allowed.length === 0 || choice % 3 === 0)) return Buffer.from(bytes).toString()
    expect(allowed.length, `a dead end after ${Buffer.from(bytes).toString()}`).toBeGreaterThan(0)
    const closers = allowed.filter((id) => CLOSERS.includes(id))
    const from = closers.length > 0 && choice % 4 === 1 ? closers : allowed
    const id = from[(choice >>> 4) % from.length]
    expect(matcher.consume(id)).toBe(true)
    bytes.push(...tokenizer.bytes(id))
  }
  return undefined
}

const PATTERNS = [
  /^[\w.+-]+@[a-z\d-]+(\.[a-z]{2,6}){1,2}$/,
  /(?<year>\d{4})-(?:0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])/,
  /(?=.*\d)(?!.*\s)[^\W_]{4,8}\b/,
  /"(\\["\\/bfnrt]|\\u[\da-f]{4}|[^"\\\0-\x1f])*?"/, // oxlint-disable-line no-control-regex
  /[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?/,
  /\p{Lu}[\p{L}'’]{0,9}( \p{Script=Greek}|\u{1F600}|\cJ)?/u,
  /[[a-z]--[aeiou]][\q{ab|c}\d][\w&&\D]/v,
].map(({ source }) => source)
const SYNTAX =
  "( ) (?: (?= (?! (?<= (?<a> (?i: [ ] [^ - { } {2} {0,} {3,1} , * + ? | ^ $ . \\b \\B \\1 \\k<a> \\p{ \\u{ \\x \\c \\8 && --"

test("a pattern", async () => {
  const flags = fc.constantFrom("", "", "u", "v", "i", "iu", "iv", "ms")
  const law = fc.asyncProperty(
    mutatedText(PATTERNS, SYNTAX.split(" ")),
    flags,
    choices,
    async (source, flags, random) => {
      const native = attempt(() => new RegExp(source, flags))
      const text = await unlessRefused(() => wander(new Matcher(regex(native ?? source), tokenizer), random, 40))
      // JavaScript's own matcher may take exponential time over a long pattern.
      if (native && text !== undefined && source.length < 120)
        expect(text).toMatch(new RegExp(`(?:${source})(?![^])`, `${flags}y`))
    },
  )
  await fc.assert(law)
})

const SCHEMAS = [
  {
    type: "object",
    properties: {
      name: { type: "string", minLength: 1, maxLength: 4, pattern: "^[A-Z]" },
      age: { type: "integer", minimum: 0, exclusiveMaximum: 130, multipleOf: 5 },
      tags: { type: "array", items: { enum: ["a", 1, null] }, uniqueItems: true, maxItems: 3 },
    },
    required: ["name", "age"],
    additionalProperties: false,
  },
  {
    $defs: {
      tree: {
        $anchor: "tree",
        anyOf: [{ const: [] }, { type: "array", items: { $ref: "#/$defs/tree" }, maxItems: 2 }],
      },
    },
    oneOf: [
      { $ref: "#tree" },
      { type: ["number", "null"], maximum: 1.5, exclusiveMinimum: -2 },
      { type: "string", format: "date" },
    ],
  },
  {
    type: "object",
    patternProperties: { "^x": { type: "boolean" } },
    propertyNames: { maxLength: 2 },
    minProperties: 1,
    maxProperties: 2,
    dependentRequired: { x: ["y"] },
    if: { required: ["x"] },
    else: { not: { required: ["y"] } },
  },
  {
    $id: "https://example.invalid/list",
    allOf: [{ type: "array", prefixItems: [{ type: "boolean" }], minItems: 1 }],
    contains: { const: true },
    maxContains: 2,
  },
  {
    anyOf: [{ prefixItems: [{ type: "integer" }] }, { type: "object" }],
    unevaluatedItems: { type: "null" },
    unevaluatedProperties: false,
  },
].map((schema) => JSON.stringify(schema))
const JSON_SYNTAX = [
  "{",
  "}",
  "[",
  "]",
  ",",
  ":",
  "\\u",
  "1e",
  "-",
  ".",
  "9",
  "null",
  "true",
  "#",
  "/",
  "~1",
  "%",
  '"$ref":"#",',
]

test("a schema", async () => {
  const ajv = addFormats(new Ajv({ strict: false, meta: false, validateSchema: false, logger: false, allErrors: true }))
  const law = fc.asyncProperty(
    fc.oneof({ weight: 3, arbitrary: mutatedJson(SCHEMAS) }, mutatedText(SCHEMAS, JSON_SYNTAX)),
    fc.boolean(),
    choices,
    async (schema, extraKeys, random) => {
      const text = await unlessRefused(() => wander(new Matcher(json(schema, { extraKeys }), tokenizer), random, 120))
      if (text === undefined) return
      const value = JSON.parse(text)
      // Ajv reads numbers as doubles, and miscounts the items that `contains`, or `items` in a branch, evaluates.
      if (/"contains"|"items"/.test(schema) && /"unevaluatedItems"/.test(schema)) return
      // It also reads an empty list of types as any type.
      if (/"type":\s*\[\s*\]/.test(schema)) return
      if (/\d{12}|\de|multipleOf":(?!5\b)/i.test(schema + text)) return
      expect(
        attempt(() => ajv.removeSchema().validate(JSON.parse(schema), value)),
        text,
      ).not.toBe(false)
    },
  )
  await fc.assert(law)
})

function attempt<Value>(task: () => Value): Value | undefined {
  try {
    return task()
  } catch {
    return undefined
  }
}
