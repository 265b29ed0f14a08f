import Ajv from "ajv/dist/2020.js"
import addFormats from "ajv-formats"
import fc from "fast-check"
import { expect, test } from "vitest"
import { EspalierError } from "../../errors.ts"
import type { Tokenizer } from "../../models/tokenizer.ts"
import { toyTokenizer } from "../../testing/scripted.ts"
import { listBytes } from "../byte-set.ts"
import { maskOf } from "../masks.ts"
import { acceptsText, idsIn, slowMask, walkBytes } from "../testing/walk-bytes.ts"
import { type JsonStyle, jsonState } from "./index.ts"
import { type Json, parseJson } from "./parse.ts"
import { randomSchema, randomValue } from "./testing/random-schemas.ts"
import { randomText } from "./testing/walk.ts"

const ajv = addFormats(new Ajv({ strict: false, validateSchema: false, allErrors: true }))
// Ajv's bookkeeping for the `unevaluated` keywords, which these schemas lack, crashes on some of them.
ajv.opts.unevaluated = false
const runs = (share: number) => ({ numRuns: share * fc.readConfigureGlobal().numRuns! })
const options = fc.record({
  whitespace: fc.constantFrom("compact", "spaced", "flexible"),
  extraKeys: fc.boolean(),
  keyOrder: fc.constantFrom("schema", "any"),
})

/** Null if the schema allows nothing. Skips the run if it is refused. */
function compile(schema: unknown, settings: JsonStyle) {
  try {
    return jsonState(JSON.stringify(schema), settings)
  } catch (error) {
    if (!(error instanceof EspalierError) || error.code === "invalid-argument") throw error
    fc.pre(error.code === "empty-grammar")
    return null
  }
}

/** The compact texts of a value, with its keys in every order. */
function orderings(value: unknown): string[] {
  const joined = (parts: string[][]) =>
    parts.reduce(
      (heads, tails) => heads.flatMap((head) => tails.map((tail) => (head ? `${head},${tail}` : tail))),
      [""],
    )
  const permutations = <Item>(items: Item[]): Item[][] =>
    items.length < 2
      ? [items]
      : items.flatMap((item, at) => permutations(items.toSpliced(at, 1)).map((rest) => [item, ...rest]))
  if (Array.isArray(value)) return joined(value.map(orderings)).map((items) => `[${items}]`)
  if (value === null || typeof value !== "object") return [JSON.stringify(value)]
  const members = Object.entries(value).map(([key, member]) => orderings(member).map((text) => `"${key}":${text}`))
  return permutations(members)
    .flatMap(joined)
    .map((text) => `{${text}}`)
}

function countKeys(value: Json): number {
  const parts = value instanceof Map ? [...value.values()] : Array.isArray(value) ? value : []
  return parts.reduce<number>((sum, part) => sum + countKeys(part), value instanceof Map ? value.size : 0)
}

test("a value is accepted, in some order of its keys or in every one, exactly when Ajv accepts it", () => {
  const law = fc.property(randomSchema, fc.array(randomValue, { minLength: 30, maxLength: 30 }), (schema, values) => {
    const start = compile(schema, { whitespace: "compact", extraKeys: true })
    const unordered = compile(schema, { whitespace: "compact", extraKeys: true, keyOrder: "any" })
    const validate = ajv.compile(schema as object)
    for (const value of values) {
      const accepted = start !== null && orderings(value).some((text) => acceptsText(start, text))
      expect(accepted, JSON.stringify(value)).toBe(validate(value))
      const misjudged = orderings(value).filter(
        (text) => (unordered !== null && acceptsText(unordered, text)) !== accepted,
      )
      expect(misjudged).toEqual([])
    }
  })
  fc.assert(law, runs(1))
})

test("a random walk meets no dead end, and ends in JSON that Ajv accepts and that repeats no key", () => {
  const law = fc.property(randomSchema, options, fc.nat(), (schema, settings, seed) => {
    const start = compile(schema, settings)
    fc.pre(start !== null)
    const validate = ajv.compile(schema as object)
    for (let walk = 0; walk < 10; walk++) {
      const { text } = randomText(start!, seed + 7919 * walk)
      // Ajv takes no number from 1e21 up for a multiple of anything.
      if (/\d[eE]|\d{21}/.test(text) && JSON.stringify(schema).includes("multipleOf")) continue
      expect(validate(JSON.parse(text)), text).toBe(true)
      const colons = text.replaceAll(/"([^"\\]|\\.)*"/g, "").split(":").length - 1
      expect(countKeys(parseJson(text)), text).toBe(colons)
    }
  })
  fc.assert(law, runs(1))
})

const FORMATS = `date time date-time duration email hostname ipv4 ipv6 uuid regex
  uri uri-reference uri-template json-pointer relative-json-pointer`.split(/\s+/)

test.each(FORMATS)("random strings of format %s are valid to Ajv", (format) => {
  const schema = { type: "string", format }
  const [start, validate] = [compile(schema, { whitespace: "compact", extraKeys: false })!, ajv.compile(schema)]
  const law = fc.property(fc.nat(), (seed) => {
    const { text } = randomText(start, seed)
    expect(validate(JSON.parse(text)), text).toBe(true)
  })
  fc.assert(law, runs(0.25))
})

test("nextBytes, plainText and masks agree with next", () => {
  const PLAIN = ["a", "b", "ab", "aaa", "baba", "é", "x", " ", ",", "}", "1"]
  const PIECES = ['"', ",", ":", "}", "]", " ", "a", "1", "\\"]
  const LONG = [
    '":1,"a"',
    'a":1,"a"',
    'x":1,"x":',
    '","a"]',
    '":1}',
    '":{}}',
    '":{},',
    '":"",\n"',
    '":1,"',
    '"\n}\n',
    '" , 1 ,',
    '": t r',
    '", " a',
    " true",
    " nul",
    "\n-1",
    " ".repeat(64),
    " ".repeat(65),
  ]
  const common = [...PLAIN, ...PIECES.flatMap((a) => PIECES.flatMap((b) => [a + b, `${a}"${b}`])), ...LONG].map(
    (text) => Buffer.from(text),
  )

  const law = fc.property(randomSchema, options, fc.nat(), (schema, settings, seed) => {
    const start = compile(schema, settings)
    fc.pre(start !== null)
    const { text, states } = randomText(start!, seed, 25)
    const bytes = Buffer.from(text).subarray(0, 50)
    const tokens = [
      ...common,
      ...[...bytes.keys()].flatMap((at) => [1, 2, 4, 9].map((size) => bytes.subarray(at, at + size))),
    ]
    const tokenizer = { size: tokens.length, bytes: (id: number) => tokens[id] } as unknown as Tokenizer
    for (const state of states.slice(0, 50)) {
      expect(listBytes(state.nextBytes()).join()).toBe([...Array(256).keys()].filter((byte) => state.next(byte)).join())
      expect(idsIn(maskOf(state, tokenizer)).join()).toBe(slowMask(state, tokenizer).join())
      const plain = state.plainText()
      if (!plain) continue
      const claimed = PLAIN.filter(
        (word) => word.length <= plain.maxCharacters && (!plain.like || walkBytes(plain.like, word)),
      )
      expect(claimed).toEqual(PLAIN.filter((word) => walkBytes(state, word)))
    }
  })
  fc.assert(law, runs(0.5))
})

test("a pattern's masks are exact both far from its maxLength and near it", () => {
  const tokenizer = toyTokenizer(["ab", "aaaa", "a.", "a.a.a.a.", ".a", 'a"', "aé"])
  const schema = { type: "array", items: { pattern: "^(a+\\.bbb)+$|^[aé.]+b$", maxLength: 30 } }
  const start = compile(schema, { whitespace: "compact", extraKeys: false })!
  for (let length = 0; length < 30; length++) {
    const state = walkBytes(start, `["${"a".repeat(length)}`)!
    expect(idsIn(maskOf(state, tokenizer))).toEqual(slowMask(state, tokenizer))
  }
})

test("a number is accepted exactly when it is within its bounds and a multiple of its step", () => {
  const hundredths = fc.oneof(fc.integer({ min: -300, max: 300 }), fc.integer({ min: -1e6, max: 1e6 }))
  const step = fc.constantFrom(undefined, 1, 7, 25, 100, 1300)
  const law = fc.property(
    hundredths,
    hundredths,
    step,
    fc.boolean(),
    fc.array(hundredths),
    fc.nat(),
    (a, b, unit, open, others, seed) => {
      const [low, high] = [Math.min(a, b), Math.max(a, b)]
      const bounds = open
        ? { exclusiveMinimum: low / 100, exclusiveMaximum: high / 100 }
        : { minimum: low / 100, maximum: high / 100 }
      const start = compile(
        { type: "number", ...bounds, multipleOf: unit && unit / 100 },
        { whitespace: "compact", extraKeys: false },
      )
      for (const value of [low - 1, low, low + 1, high - 1, high, high + 1, low - (low % (unit ?? 1)), ...others]) {
        const valid = (open ? value > low && value < high : value >= low && value <= high) && value % (unit ?? 1) === 0
        expect(start !== null && acceptsText(start, String(value / 100)), String(value / 100)).toBe(valid)
      }
      for (let walk = 0; start && walk < 10; walk++) {
        const { text } = randomText(start, seed + 7919 * walk)
        const value = Number(text)
        expect(open ? value > low / 100 && value < high / 100 : value >= low / 100 && value <= high / 100, text).toBe(
          true,
        )
      }
    },
  )
  fc.assert(law, runs(1))
})
