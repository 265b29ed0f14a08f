import { describe, expect, test } from "vitest"
import { z } from "zod"
import { listBytes } from "../byte-set.ts"
import { acceptsText, walkBytes } from "../testing/walk-bytes.ts"
import { type JsonStyle, jsonState } from "./index.ts"

function compile(schema: unknown, options: Partial<JsonStyle> = {}) {
  const text = typeof schema === "string" ? schema : JSON.stringify(schema)
  return jsonState(text, { whitespace: "compact", extraKeys: true, ...options })
}

/** `good` and `bad` are texts, parted by " | ". */
function check(schema: unknown, good: string, bad: string, options?: Partial<JsonStyle>) {
  const start = compile(schema, options)
  expect([...good.split(" | "), ...bad.split(" | ")].filter((text) => acceptsText(start, text))).toEqual(
    good.split(" | "),
  )
}

function allowedAfter(schema: unknown, prefix: string, options?: Partial<JsonStyle>) {
  return String.fromCharCode(...listBytes(walkBytes(compile(schema, options), prefix)!.nextBytes()))
}

function refusal(code: string, message: string | RegExp = "") {
  return expect.objectContaining({ code, message: expect.stringMatching(message) })
}

const INTEGER = { type: "integer" }
const STRING = { type: "string" }
const PAIR = { type: "object", properties: { a: INTEGER, b: { type: "array" } }, required: ["a"] }

describe("whitespace", () => {
  test("compact has none", () => check(PAIR, '{"a":1,"b":[1,2]}', '{"a": 1} | { "a":1}'))
  test("spaced has one space after each comma and colon", () =>
    check(PAIR, '{"a": 1, "b": [1, 2]} | {"a": 1, "b": []}', '{"a":1} | {"a":  1} | {"a": 1 }', {
      whitespace: "spaced",
    }))
  test("flexible has up to 64 characters between tokens, and none around the value", () =>
    check(
      PAIR,
      `{"a":1} | {\r\n\t"a" : 1 , "b":[ ]\n} | {${" ".repeat(64)}"a":1}`,
      ` {"a":1} | {"a":1}\n | {${" ".repeat(65)}"a":1}`,
      { whitespace: "flexible" },
    ))
})

describe("keys", () => {
  test("declared keys come in order, integer-like ones too", () =>
    check('{"properties":{"b":{},"2":{},"1":{}}}', '{"b":0,"2":0,"1":0} | {"1":0}', '{"1":0,"2":0} | {"2":0,"b":0}'))
  test("in any order, each comes at most once, and the required ones before the brace", () => {
    const any = { keyOrder: "any" } as const
    check(PAIR, '{"b":[],"a":1} | {"x":0,"a":1,"b":[]}', '{"b":[]} | {"a":1,"b":[],"a":1} | {"x":0,"a":1,"x":0}', any)
    expect(allowedAfter(PAIR, '{"b":[],"', { ...any, extraKeys: false })).toBe("a")
    expect(allowedAfter(PAIR, '{"b":[],"a":1', { ...any, extraKeys: false })).toBe("0123456789}")
    expect(allowedAfter({ ...PAIR, maxProperties: 2 }, '{"x":0,"', any)).toBe("a")
  })
  test("subschemas add their keys where the document has them", () => {
    const [base, own] = [{ allOf: [{ properties: { a: {} } }] }, { properties: { b: {} } }]
    check({ ...base, ...own }, '{"a":0,"b":0}', '{"b":0,"a":0}')
    check({ ...own, ...base }, '{"b":0,"a":0}', '{"a":0,"b":0}')
  })
  test("a required key is forced, declared or not", () => {
    expect(allowedAfter(PAIR, '{"')).toBe("a")
    expect(allowedAfter({ required: ["x", "y"] }, '{"')).toBe("xy")
  })
  test("no key comes twice, in any spelling", () =>
    check(
      PAIR,
      '{"a":1,"x":1,"xy":2,"ab":3}',
      '{"a":1,"a":1} | {"a":1,"x":1,"x":1} | {"a":1,"\\u0061":"s"} | {"a":1,"x":1,"\\u0078":1}',
    ))
  test("names of JavaScript's own are ordinary", () =>
    check(
      '{"properties":{"__proto__":{"type":"null"}},"required":["toString"]}',
      '{"__proto__":null,"toString":1}',
      '{} | {"__proto__":1,"toString":1}',
    ))
  test("without extraKeys, an object has other keys only if it declares none or speaks of others", () => {
    const closed = { extraKeys: false }
    check(PAIR, '{"a":1}', '{"a":1,"x":1}', closed)
    check({ ...PAIR, required: ["x"] }, '{"x":1}', '{"x":1,"y":1}', closed)
    check({ ...PAIR, patternProperties: { "^x": INTEGER } }, '{"a":1,"x1":1}', '{"a":1,"y":1}', closed)
    check({ ...PAIR, additionalProperties: STRING }, '{"a":1,"x":""}', '{"a":1,"x":1}', closed)
    check({ type: "object" }, '{"x":{"y":1}}', "[]", closed)
    expect(() => compile({ ...PAIR, minProperties: 3 }, closed)).toThrow(refusal("empty-grammar", "extraKeys"))
  })
  test("a key is not begun that could only be a repeat", () => {
    const schema = { propertyNames: { enum: ["ab", "cd"] } }
    expect(allowedAfter(schema, '{"ab":1,"')).toBe("c")
    expect(allowedAfter(schema, '{"ab":1,"cd":null')).toBe("}")
  })
  test("a key is not skipped that minProperties needs", () =>
    expect(
      allowedAfter({ properties: { a: {}, b: {}, c: {} }, additionalProperties: false, minProperties: 2 }, '{"'),
    ).toBe("ab"))
})

describe("strings", () => {
  test("escapes spell whole characters", () =>
    check(STRING, '"\\u00e9\\n\\/" | "\\ud83d\\uDE00" | "😀"', '"\\ud83d" | "\\ude00" | "\\x41" | "\n"'))
  test("length counts characters", () =>
    check({ minLength: 2, maxLength: 2 }, '"😀é" | "\\ud83d\\ude00\\t"', '"😀" | "\\ud83d\\ude00" | "abc"'))
  test("a pattern is searched for in the string's value", () =>
    check({ pattern: 'a"\\n' }, '"a\\"\\n" | "xa\\"\\nx"', '"a" | "a\\"\\\\n"'))
  test("a pattern and a length are met together", () =>
    expect(allowedAfter({ pattern: "^(a|bb|cccc)$", minLength: 2, maxLength: 3 }, '"')).toBe("b"))
  test.each([
    ["^\\_\\-\\:.$", '"_-:😀"', '"_-:ab"'],
    ["^[\\w-.]+$", '"a-.b"', '"a,b"'],
    ["^{a}$", '"{a}"', '"a"'],
    ["(?i)^ab$", '"aB"', '"ac"'],
    ["\\Aab\\Z", '"ab"', '"AabZ"'],
    ["^(?!x)\\p{L}$", '"é"', '"x"'],
  ])("the pattern %s is read as it was meant", (pattern, good, bad) => check({ pattern }, good, bad))
  test("dates know their months", () =>
    check({ format: "date" }, '"2024-02-29" | "2000-02-29"', '"1900-02-29" | "2023-02-29" | "2024-04-31"'))
  test("an unknown format is an annotation", () => check({ type: "string", format: "colour" }, '"x"', "1"))
})

describe("numbers", () => {
  test("follow JSON's grammar", () =>
    check({ type: "number" }, "0 | -0.0 | 1.50 | 1e-06 | 2.5E+300", "01 | 1. | .5 | +1 | - | 1e | 1e309"))
  test("integers have no point or exponent", () => check(INTEGER, "0 | -12", "1.0 | 1e2"))
  test("multiples are exact", () => check({ multipleOf: 0.01 }, "0.07 | 19.99 | 5", "0.071"))
  test("bounds are exact past doubles", () =>
    check('{"type":"integer","maximum":9223372036854775807}', "9223372036854775807", "9223372036854775808"))
  test("draft 4's exclusive bounds are flags", () =>
    check({ minimum: 1, exclusiveMinimum: true, maximum: 2, exclusiveMaximum: false }, "1.5 | 2", "1 | 2.1"))
  test("no number rounds onto a value that is ruled out", () => {
    check({ exclusiveMaximum: 1 }, "0.999999999999", "0.99999999999999999999")
    check({ exclusiveMinimum: 0 }, "1e-300", "1e-400")
    check({ not: INTEGER }, "1.5", "1.0 | 1.00000000000000000001")
  })
  test("digits are not begun that only an exponent could bring into range", () =>
    expect(allowedAfter({ type: "integer", minimum: 18, maximum: 120 }, "1")).toBe("01289"))
  test("listed numbers keep the schema's spelling", () =>
    check('{"enum":[1.50,1e3,2]}', "1.50 | 1.5 | 1e3 | 1000 | 2.0", "1 | 15"))
})

describe("arrays", () => {
  test("tuples, in both spellings", () => {
    check({ items: [INTEGER, STRING], additionalItems: false }, '[] | [1,""]', '[""] | [1,"",1]')
    check({ prefixItems: [INTEGER], items: STRING }, '[1,"",""]', "[1,1]")
  })
  test("unique items differ in value, whatever their spelling", () =>
    check(
      { uniqueItems: true },
      '[1,10,1.5,"1",[1]] | [{"a":1},{"a":1,"b":2}]',
      '[1,1.0] | [0,-0] | ["a","\\u0061"] | [[1],[ 1 ]] | [{"a":1,"b":2},{"b":2,"a":1}]',
      { whitespace: "flexible" },
    ))
  test("an item is not begun that could only be a repeat", () => {
    const schema = {
      uniqueItems: true,
      items: { type: "object", properties: { on: { type: "boolean" } }, required: ["on"] },
    }
    expect(allowedAfter(schema, '[{"on":true},{"on":', { extraKeys: false })).toBe("f")
    expect(allowedAfter(schema, '[{"on":true},{"on":false}', { extraKeys: false })).toBe("]")
  })
  test("the values of an array that holds itself can be counted", () =>
    check(
      { type: ["array", "boolean"], items: { $ref: "#" }, uniqueItems: true, minItems: 2 },
      "[true,[true,false]]",
      "[true,true]",
    ))
  test("the last place is kept for what must be contained", () =>
    expect(allowedAfter({ contains: { const: 7 }, maxItems: 2 }, "[1,")).toBe("7"))
})

describe("combinations", () => {
  test("oneOf rules out what two branches share", () => {
    check({ oneOf: [{ multipleOf: 2 }, { multipleOf: 3 }] }, "4 | 9", '6 | 5 | "s"')
    check(
      { properties: { a: {}, b: {} }, oneOf: [{ required: ["a"] }, { required: ["b"] }] },
      '{"a":1} | {"b":1}',
      '{} | {"a":1,"b":1}',
    )
  })
  test("a oneOf of many open objects stays exact for ordinary values, wherever it is used", () => {
    const branch = (key: string) => ({
      properties: { [key]: INTEGER, [`${key}1`]: STRING, [`${key}2`]: STRING },
      required: [key],
    })
    const many = { type: "object", oneOf: Array.from("abcdefghijkl", branch) }
    check(many, '{"a":1} | {"l":1,"l2":""} | {"a":1,"b":""}', '{} | {"a":1,"b":1}')
    const spoilt = { const: { a: 1, b: 1, b1: 0, c: 1, c1: 0, d: 1, d1: 0, e: 1, e1: 0, f: 1, f2: 0 } }
    check({ properties: { x: { allOf: [spoilt, { not: many }] } } }, "{}", `{"x":${JSON.stringify(spoilt.const)}}`)
  })
  test("dependencies of both kinds", () =>
    check(
      { dependencies: { a: ["b"], c: { maxProperties: 1 } } },
      '{"a":1,"b":1} | {"b":1} | {"c":1} | 5',
      '{"a":1} | {"b":1,"c":1}',
    ))
  test("if, then and else", () =>
    check('{"if":{"type":"string"},"then":{"minLength":2},"else":{"const":0}}', '"ab" | 0', '"a" | 1'))
  test("unevaluatedProperties sees the branches that match", () =>
    check(
      { anyOf: [{ properties: { a: INTEGER } }, { properties: { b: INTEGER } }], unevaluatedProperties: false },
      '{"a":1} | {"a":1,"b":2}',
      '{"a":1,"b":""} | {"c":1}',
    ))
  test("unevaluatedItems sees prefixes and what is contained", () =>
    check(
      { allOf: [{ prefixItems: [{}] }], contains: STRING, unevaluatedItems: { const: 0 } },
      '[5,"s",0]',
      '[5,"s",5]',
    ))
  test("Zod's schemas", () => {
    const schema = z.object({ to: z.email(), age: z.int().min(0).optional(), kind: z.enum(["a", "b"]).nullable() })
    check(z.toJSONSchema(schema), '{"to":"a@b.cd","age":3,"kind":null}', '{"to":"a@b","kind":"a"} | {"to":"a@b.cd"}')
  })
})

describe("references", () => {
  test.each([
    ["an escaped pointer", { $ref: "#/$defs/a~1b%20c", $defs: { "a/b c": INTEGER } }],
    ["a pointer outside the definitions", { $ref: "#/shared/0", shared: [INTEGER] }],
    ["an anchor", { $ref: "#n", $defs: { x: { $anchor: "n", ...INTEGER } } }],
    ["a draft 4 anchor", { $ref: "#n", definitions: { x: { id: "#n", ...INTEGER } } }],
    ["a relative id", { $id: "http://example.com/a/root", $ref: "../n", $defs: { x: { $id: "/n", ...INTEGER } } }],
    [
      "the document's own address",
      { id: "urn:x:root#", $ref: "urn:x:root#/definitions/n", definitions: { n: INTEGER } },
    ],
    ["the root from inside an id", { allOf: [{ $id: "part", $ref: "#/$defs/n" }], $defs: { n: INTEGER } }],
    [
      "an id, and its twin under an unknown keyword",
      { $ref: "n", notes: { $id: "n", ...STRING }, $defs: { n: { $id: "n", ...INTEGER } } },
    ],
    [
      "a draft 7 reference beside an id",
      {
        $schema: "http://json-schema.org/draft-07/schema#",
        allOf: [{ $id: "sub/", $ref: "n" }],
        definitions: { a: { $id: "sub/n", ...STRING }, b: { $id: "n", ...INTEGER } },
      },
    ],
    ["a loop with a way out", { anyOf: [{ $ref: "#" }, INTEGER] }],
  ])("%s", (_, schema) => check(schema, "1", '"s"'))
  test("a dynamic reference takes the outermost anchor", () => {
    const list = { $id: "list", items: { $dynamicRef: "#item" }, $defs: { item: { $dynamicAnchor: "item" } } }
    check({ $ref: "list", $defs: { list, item: { $dynamicAnchor: "item", ...INTEGER } } }, "[1]", '["s"]')
  })
  test("a branch with no way out is never entered", () =>
    expect(
      allowedAfter(
        {
          properties: { a: { $ref: "#/$defs/loop" }, b: {} },
          additionalProperties: false,
          $defs: { loop: { type: "array", minItems: 1, items: { $ref: "#/$defs/loop" } } },
        },
        '{"',
      ),
    ).toBe("b"))
  test("an ambiguous union nests without doubling", () => {
    const branch = (key: string) => ({ type: "object", properties: { next: { $ref: "#" }, [key]: INTEGER } })
    const deep = `${'{"next":'.repeat(300)}{}${"}".repeat(300)}`
    check({ anyOf: [branch("a"), branch("b")] }, deep, deep.slice(0, -1))
  })
})

test("a state knows its place in the schema", () => {
  const schema = { properties: { age: { $ref: "#/$defs/age" }, "a/b": { enum: ["x"] } }, $defs: { age: INTEGER } }
  const paths = ['{"ag', '{"age":', '{"age":1', '{"a/b":"'].map((text) => walkBytes(compile(schema), text)!.path())
  expect(paths).toEqual(["#", "#/properties/age", "#/$defs/age", "#/properties/a~1b"])
})

describe("refusals", () => {
  test.each([
    [{ items: { $ref: "https://example.com/s" } }, "unsupported", /"\$ref" at #\/items.*nothing is fetched/],
    [{ $ref: "#/$defs/gone" }, "unsupported", /"\$ref" at #.*not in the schema/],
    [{ properties: { a: { pattern: "(a)\\1" } } }, "unsupported", '"pattern" at #/properties/a'],
    [{ not: { uniqueItems: true } }, "unsupported", '"uniqueItems" at #/not'],
    [{ not: { format: "regex" } }, "unsupported", '"format" at #/not'],
    [{ $schema: "http://json-schema.org/draft-03/schema#", divisibleBy: 2 }, "unsupported", "divisibleBy"],
    [{ pattern: "(" }, "invalid-argument", '"pattern" at #'],
    [{ items: { type: "text" } }, "invalid-argument", '"type" at #/items'],
    [{ minLength: -1 }, "invalid-argument", "minLength"],
    [{ multipleOf: 0 }, "invalid-argument", "multipleOf"],
    [{ properties: { a: "string" } }, "invalid-argument", "#/properties/a"],
    ['{\n"type": string}', "invalid-argument", "line 2, column 9"],
    [false, "empty-grammar", ""],
    [{ $ref: "#" }, "empty-grammar", ""],
    [{ type: "object", properties: { a: { enum: [] } }, required: ["a"] }, "empty-grammar", "#/properties/a"],
    [{ type: "object", properties: { a: { $ref: "#" } }, required: ["a"] }, "empty-grammar", "no way out"],
    [{ type: "integer", minimum: 1, maximum: 6, multipleOf: 7 }, "empty-grammar", ""],
    [{ type: "array", items: { type: "boolean" }, uniqueItems: true, minItems: 3 }, "empty-grammar", ""],
  ])("%j is %s", (schema, code, message) => expect(() => compile(schema)).toThrow(refusal(code, message)))
})

describe("limits", () => {
  const times = <Item>(length: number, make: (index: number) => Item) =>
    Array.from({ length }, (_, index) => make(index))

  test("huge counts cost nothing", () => {
    check({ maxLength: 1e15, maxItems: 1e15, maxProperties: 1e15 }, '"a" | [1] | {"a":1}', "x")
    expect(allowedAfter({ type: "array", items: INTEGER, minItems: 1e9, uniqueItems: true }, "[0")).toBe(",")
    expect(allowedAfter({ minLength: 1e9 }, '"a')).not.toContain('"')
    expect(allowedAfter({ minProperties: 1e9 }, '{"a":null')).toBe(",")
  })
  test("long lists work", () => {
    check({ type: "string", enum: times(100_000, (index) => `v${index}`) }, '"v99999"', '"v100000"')
    check({ oneOf: times(5000, (index) => ({ const: index, title: "t" })) }, "4999", "5000")
    check(
      { properties: Object.fromEntries(times(10_000, (index) => [`k${index}`, INTEGER])) },
      '{"k9999":1}',
      '{"k9":""}',
    )
  })
  test("JSON nests up to 1,000 deep", () => {
    const nest = (depth: number) => `${'{"items":'.repeat(depth)}{}${"}".repeat(depth)}`
    check(nest(1000), "[[]]", "[")
    expect(() => compile(nest(1001))).toThrow(refusal("limit", "1000"))
  })
  test("a chain of references is followed only so far", () => {
    const chain = (length: number) => ({
      $ref: "#/d/0",
      d: [...times(length, (index) => ({ $ref: `#/d/${index + 1}` })), INTEGER],
    })
    check(chain(250), "1", "[]")
    expect(() => compile(chain(301))).toThrow(refusal("limit", "too deeply"))
  })
  test("values nest freely, but unique arrays only 300 deep", () => {
    expect(walkBytes(compile({}), "[".repeat(5000))).not.toBeNull()
    const unique = compile({ uniqueItems: true, items: { $ref: "#" } })
    expect(walkBytes(unique, "[".repeat(290))).not.toBeNull()
    expect(() => walkBytes(unique, "[".repeat(302))).toThrow(refusal("limit", "too deeply"))
  })
  test("numbers have up to 400 digits", () => {
    check('{"maximum":1e400}', "1", "x")
    expect(() => compile('{"maximum":1e401}')).toThrow(refusal("limit", "400"))
  })
  test("cases that multiply are refused", () => {
    const allOf = times(40, (index) => ({ anyOf: [{ required: [`a${index}`] }, { required: [`b${index}`] }] }))
    expect(() => compile({ allOf })).toThrow(refusal("limit", "too many cases"))
    expect(() => compile({ anyOf: times(10_001, (index) => ({ const: index })) })).toThrow(
      refusal("limit", "too many cases"),
    )
  })
})
