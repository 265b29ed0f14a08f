import fc from "fast-check"
import { expect, test } from "vitest"
import { z } from "zod"
import { parseCaptured, parseExact, stringifyExact } from "./exact-json.ts"
import { json, sequence } from "./index.ts"

test("only a whole number that a double would misprint is a BigInt", () => {
  const text =
    '{"a": [1234567890123456789, -9007199254740993], "__proto__": 9007199254740993, "b": "1234567890123456789"}'
  expect(Object.values(parseExact(text) as object)).toEqual([
    [1234567890123456789n, -9007199254740993n],
    9007199254740993n,
    "1234567890123456789",
  ])
  const doubles = "[9007199254740992, 5972000000000000000000000, 0.12345678901234567890, 12345678901234567890.5]"
  expect(parseExact(doubles)).toEqual(JSON.parse(doubles))
})

test("digits survive parsing and writing", () => {
  const whole = fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n })
  const law = fc.property(whole, fc.string(), (number, key) => {
    const text = `{${JSON.stringify(key)}:[${number}]}`
    expect(stringifyExact(parseExact(text))).toBe(text)
  })
  fc.assert(law)
})

test("the capture of a Zod schema has doubles, as Zod asks", () => {
  const { node } = sequence(json(z.number(), { name: "zod" }), json({ enum: [1234567890123456789n] }, { name: "id" }))
  expect(parseCaptured("1234567890123456789", "id", node)).toBe(1234567890123456789n)
  expect(parseCaptured("1234567890123456789", "zod", node)).toBeTypeOf("number")
})
