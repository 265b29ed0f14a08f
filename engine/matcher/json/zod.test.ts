import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { z } from "zod"
import * as mini from "zod/mini"
import { z as z3 } from "zod/v3"
import { EspalierError } from "../../errors.ts"
import { json } from "../../index.ts"
import { parseCaptured } from "../../grammar/exact-json.ts"
import type { NodeOf } from "../../grammar/nodes.ts"
import { acceptsText } from "../testing/walk-bytes.ts"
import { jsonState } from "./index.ts"
import { LEAVES, randomZod } from "./testing/random-zod.ts"
import { randomText } from "./testing/walk.ts"

function compile(schema: object | string, extraKeys = false) {
  const node = json(schema, { whitespace: "compact", extraKeys }).node as NodeOf<"json">
  return { node, start: jsonState(node.schema, node) }
}

function expectPassing(schema: z.core.$ZodType, extraKeys: boolean, seeds: number[]) {
  const { node, start } = compile(schema, extraKeys)
  for (const seed of seeds) {
    const { text } = randomText(start, seed, seed % 60)
    expect(z.safeParse(schema, parseCaptured(text, undefined, node)).error?.issues, text).toBeUndefined()
  }
}

describe("what is generated passes safeParse", () => {
  const seeds = Array.from({ length: 40 }, (_, index) => index * 7919)
  test.each(LEAVES.map((leaf, index) => [index, leaf] as const))("type %i", (_, leaf) =>
    expectPassing(leaf, false, seeds),
  )

  test("for any schema made of those", () => {
    const law = fc.property(
      randomZod,
      fc.boolean(),
      fc.array(fc.nat(), { minLength: 6 }),
      (schema, extraKeys, seeds) => {
        try {
          expectPassing(schema, extraKeys, seeds)
        } catch (error) {
          // A random walk may never hit on the end of a string that has to end in a certain way.
          const isSkipped =
            error instanceof EspalierError ? error.code !== "invalid-argument" : String(error).includes("No end")
          if (!isSkipped) throw error
          fc.pre(false)
        }
      },
    )
    fc.assert(law)
  })
})

const a = z.object({ a: z.int() })
const b = z.object({ b: z.string() })
const Tree = z.object({
  get kids() {
    return z.array(Tree)
  },
})

test.each<[string, z.core.$ZodType, unknown[], unknown[]]>([
  ["the i flag", z.string().regex(/^[a-z]+$/i), ["Oslo"], ["Os lo"]],
  ["the i flag on a negated class", z.string().regex(/^[^a]+$/i), ["B😀"], ["A"]],
  ["the s flag", z.string().regex(/^a.b$/s), ["a\nb"], ["a😀b"]],
  ["the m flag", z.string().regex(/^b$/m), ["a\nb\nc"], ["ab"]],
  ["the y flag", z.string().regex(/b/y), ["ba"], ["ab"]],
  ["a pipe", z.enum(["port", "starboard"]).pipe(z.string()), ["port"], ["aft"]],
  ["a pipe that narrows", z.string().pipe(z.email()), ["a@b.cd"], ["a"]],
  ["a transform", z.string().transform((text) => text.length), ["ab"], [2]],
  [
    "a codec",
    z.codec(z.iso.date(), z.date(), { decode: (text) => new Date(text), encode: String }),
    ["2024-02-29"],
    ["a"],
  ],
  ["a preprocess", z.preprocess((value) => (value === "" ? null : value), z.int()), [3], ["3"]],
  ["a function that trims", z.preprocess((text) => String(text).trim(), z.string().min(1)), ["a b"], [" "]],
  ["a coercion", z.string().pipe(z.coerce.number<string>().int().min(7).max(120)), ["7", "99", "120"], ["6", "121", 7]],
  ["a coerced date", z.coerce.date(), ["2024-02-29", "2024-03-01T09:30:00+01:00"], ["2023-02-29", "soon", 5]],
  ["a day piped into a date", z.iso.date().pipe(z.coerce.date<string>()), ["2024-02-29"], ["2024-03-01T09:30:00Z"]],
  ["a refinement of listed values", z.enum(["a", "bb"]).refine((text) => text.length > 1), ["bb"], ["a"]],
  ["trim", z.string().trim().min(1), [" a "], [" ", ""]],
  ["an overwrite with no check after it", z.string().min(1).trim().toLowerCase(), [" ", "Oslo"], [""]],
  ["a change of case before a length", z.string().toUpperCase().max(4), ["Oslo"], ["Maße"]],
  ["a URL", z.url(), ["https://a.b/c?d#e", "mailto:a@b.c", "http://localhost:80"], ["http://", "http://a:99999"]],
  ["a web URL", z.httpUrl(), ["https://en.example.org/a"], ["ftp://a.bc", "http://localhost"]],
  [
    "a host",
    z.url({ hostname: /(^|\.)a\.org$/ }),
    ["http://a.org/", "ws://b.a.org"],
    ["http://ba.org", "http://x/.a.org"],
  ],
  ["a duration", z.iso.duration(), ["PT1H30S", "PT0.5S"], ["P"]],
  ["described sides", a.describe("A").and(b.describe("B")), [{ a: 1, b: "" }], [{ a: 1 }]],
  ["named sides", a.meta({ id: "A" }).and(b.meta({ id: "B" }).readonly()), [{ a: 1, b: "" }], [{ b: "" }]],
  ["nested sides", z.object({ x: a }).and(z.object({ x: b.nullable() })), [{ x: { a: 1, b: "" } }], [{ x: null }]],
  ["recursive sides", Tree.and(a), [{ kids: [{ kids: [] }], a: 1 }], [{ kids: [] }]],
  ["xor", z.xor([a, a.extend(b.shape)]), [{ a: 1 }], [{ a: 1, b: "" }]],
  ["numeric keys", z.record(z.int().min(5), z.null()), [{ 5: null, 10: null }], [{ 3: null }]],
  ["a default", z.object({ a: z.int().default(1) }), [{ a: 2 }], [{}]],
  ["keywords in metadata", z.array(z.int()).meta({ uniqueItems: true }), [[1, 2]], [[1, 1]]],
  ["zod/mini", mini.string().check(mini.trim(), mini.regex(/^a+$/i)), ["aA"], ["b"]],
])("%s", (_, schema, allowed, masked) => {
  const { start } = compile(schema)
  expect(allowed.filter((value) => !z.safeParse(schema, value).success)).toEqual([])
  expect([...allowed, ...masked].filter((value) => acceptsText(start, JSON.stringify(value)))).toEqual(allowed)
})

test("an ordinary schema is written as Zod writes it, which servers know", () => {
  const schema = z.object({
    name: z.string().min(1).max(30).describe("Who"),
    age: z.int().min(0).optional(),
    role: z.enum(["a", "b"]).default("a"),
    tags: z.array(z.email()).max(3),
    note: z.string().nullable(),
    pair: z.tuple([z.boolean(), z.literal(1)]),
    both: a.and(b),
    counts: z.record(z.string(), z.number()),
    tree: Tree,
  })
  expect(JSON.parse(compile(schema).node.schema)).toEqual(z.toJSONSchema(schema))
})

test.each([
  z.string().regex(/^#[\da-f]{6}$/),
  z.string().regex(/^(?=.*\d)(?=.*[A-Z]).{8,}$/),
  z.string().regex(/^\p{sc=Han}+$/u),
  z
    .string()
    .regex(/^x\w+$/)
    .length(20),
  z.string().endsWith("!").startsWith("x:"),
  z.uuid(),
  z.templateLiteral([z.int(), "px"]),
  z.object({ key: z.string().regex(/^Q\d$/) }),
])("a function is tried on what only a pattern lets through: %#", (schema: z.ZodType) => {
  expect(() => json(schema.transform((value) => BigInt(value as string)))).toThrow(/a function in it fails/)
  expect(() => json(schema.transform(() => Promise.reject(new Error("Unheard."))))).toThrow(/a function in it/)
  expectPassing(schema.transform(String), false, [1, 2, 3])
})

test.each<[object | string, RegExp]>([
  [z.object({ key: z.jwt() }), /#\/properties\/key: the format "jwt"/],
  [z.creditCard(), /"credit_card"/],
  [z.stringFormat("even", (text) => text.length % 2 === 0), /"even"/],
  [z.string().transform(Number).pipe(z.number()), /fails "a"/],
  [
    z
      .string()
      .transform((text) => text.length)
      .pipe(z.int().max(99)),
    /follow a transform/,
  ],
  [z.string().transform((text) => JSON.parse(text)), /fails "a"/],
  [
    z
      .number()
      .overwrite((value) => value * 2)
      .max(10),
    /fails/,
  ],
  [z.preprocess((value) => (value as string).split(","), z.array(z.string())), /fails/],
  [z.date(), /"date"/],
  [z.coerce.date().min(new Date(0)), /bounds of a date/],
  [z.file(), /"file"/],
  [z3.object({ a: z3.string() }), /Zod 3/],
  [{ a: z.string() }, /z\.object/],
  [{ name: { type: "string" }, description: { type: "string" } }, /map of fields/],
  ['{"age": {"type": "integer"}}', /map of fields/],
  [{ title: "string", tags: ["string"], year: "number" }, /map of type names/],
  [{ name: "a", strict: true, schema: { type: "string" } }, /wrapper.*"schema"/],
  ['{"type": "json_schema", "json_schema": {"schema": {}}}', /wrapper.*"json_schema"/],
])("refusal %#", (schema, message) => expect(() => json(schema)).toThrow(message))
