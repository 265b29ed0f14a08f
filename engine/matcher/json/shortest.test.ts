import fc from "fast-check"
import { expect, test } from "vitest"
import { listBytes } from "../byte-set.ts"
import { shortestMatch } from "../shortest.ts"
import { acceptsText, walkBytes } from "../testing/walk-bytes.ts"
import { unspell } from "../word-trie.ts"
import { jsonState } from "./index.ts"
import { randomSchema } from "./testing/random-schemas.ts"
import { randomText } from "./testing/walk.ts"

const compile = (schema, options = {}) =>
  jsonState(JSON.stringify(schema), { whitespace: "compact", extraKeys: false, ...options })
const ending = (schema, text, options?) => unspell(shortestMatch(walkBytes(compile(schema, options), text)!)!)

/** Whether some match has fewer than `length` bytes, of those that the random schemas tell apart. */
function hasShorter(start, length) {
  const telling = new Set(Buffer.from('{}[]",:abc012-.\\né'))
  let states = new Set([start])
  for (; length > 0 && states.size < 100; length--) {
    if ([...states].some((state) => state.accepts)) return true
    const next = (state) => listBytes(state.nextBytes()).flatMap((byte) => (telling.has(byte) ? state.next(byte) : []))
    states = new Set([...states].flatMap(next))
  }
  return false
}

test("every state has an ending that matches, and no shorter one", () => {
  const options = fc.record({
    whitespace: fc.constantFrom("compact", "spaced", "flexible"),
    extraKeys: fc.boolean(),
    keyOrder: fc.constantFrom("schema", "any"),
  })
  const law = fc.property(randomSchema, options, fc.nat(), (schema, settings, seed) => {
    let start
    try {
      start = compile(schema, settings)
    } catch {
      fc.pre(false)
    }
    for (const state of randomText(start, seed, 20).states.slice(0, 30)) {
      const text = shortestMatch(state)!
      expect([...Buffer.from(text, "latin1")].reduce((at, byte) => at?.next(byte), state)?.accepts, text).toBe(true)
      expect(hasShorter(state, text.length), text).toBe(false)
    }
  })
  fc.assert(law, { numRuns: fc.readConfigureGlobal().numRuns! / 4 })
})

test("recursive schemas end by their way out", () => {
  const pair = { type: "array", prefixItems: [{ $ref: "#" }, { $ref: "#" }], minItems: 2, maxItems: 2 }
  expect(ending({ anyOf: [pair, { const: "a long leaf" }] }, "[[")).toBe('"a long leaf","a long leaf"],"a long leaf"]')
  expect(ending({ items: { $ref: "#" } }, "[".repeat(10_000))).toBe("]".repeat(10_000))
})

test("unique items and extra keys differ from those so far", () => {
  const digits = { type: "array", items: { type: "integer" }, uniqueItems: true, minItems: 12 }
  expect(ending(digits, "[3,")).toBe("0,1,2,4,5,6,7,8,9,-1,-2]")
  expect(ending({ minProperties: 3 }, '{"":1')).toBe('," ":0,"0":0}')
  expect(ending({ type: "object", not: { patternProperties: { "^x-": false } } }, '{"a')).toBe('":0,"x-":0}')
})

test("a wide object in any order has each required key once", () => {
  const keys = Array.from({ length: 1500 }, (_, index) => `key${index}`)
  const schema = { properties: Object.fromEntries(keys.map((key) => [key, { type: "null" }])), required: keys }
  const text = `{"key7":null,"ke${ending(schema, '{"key7":null,"ke', { keyOrder: "any" })}`
  expect(Object.keys(JSON.parse(text))).toHaveLength(1500)
  expect(acceptsText(compile(schema, { keyOrder: "any" }), text)).toBe(true)
})
