// Small schemas and values over the same few keys, strings and numbers, so that keywords collide.
import fc from "fast-check"

const key = fc.constantFrom("a", "b", "ab", "é")
const string = fc.constantFrom("", "a", "b", "ab", "ba", "é", "a\n", '"', "😀")
const number = fc.constantFrom(-2, -0.5, 0, 0.25, 1, 1.5, 2, 3, 6, 12, 100)
const count = fc.integer({ min: 0, max: 3 })
const pattern = fc.constantFrom("^a", "b$", "^[ab]+$", "^(a|ab)$", "é", "^.?$", '^[a\\n"]{2}')
const type = fc.constantFrom("null", "boolean", "integer", "number", "string", "array", "object")
const keys = fc.uniqueArray(key, { maxLength: 2 })
const plain = { noNullPrototype: true }

function values(depth: number): fc.Arbitrary<unknown> {
  const leaves = [string, number, fc.constantFrom(null, true, false)]
  if (depth === 0) return fc.oneof(...leaves)
  const inner = values(depth - 1)
  const containers = [fc.array(inner, { maxLength: 3 }), fc.dictionary(key, inner, { maxKeys: depth + 1, ...plain })]
  return fc.oneof(...leaves, ...containers, ...containers)
}

export const randomValue = values(2)

function schemas(depth: number): fc.Arbitrary<unknown> {
  const one = (name: string, value: fc.Arbitrary<unknown>) => value.map((each) => ({ [name]: each }))
  const some = (names: string[], value: fc.Arbitrary<unknown>) =>
    fc.tuple(fc.constantFrom(...names), value).map(([name, each]) => ({ [name]: each }))
  const keywords: fc.Arbitrary<object>[] = [
    one("type", type),
    one("type", fc.constantFrom("array", "object")),
    one("type", fc.uniqueArray(type, { minLength: 1, maxLength: 3 })),
    one("enum", fc.uniqueArray(values(1), { minLength: 1, maxLength: 4, selector: (value) => JSON.stringify(value) })),
    some(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], number),
    one("multipleOf", fc.constantFrom(0.5, 2, 3)),
    some(["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"], count),
    one("pattern", pattern),
    one("required", keys),
    one("uniqueItems", fc.constant(true)),
    one("dependentRequired", fc.dictionary(key, keys, { maxKeys: 2, ...plain })),
  ]
  if (depth > 0) {
    const inner = schemas(depth - 1)
    const child = fc.oneof({ weight: 8, arbitrary: inner }, { weight: 1, arbitrary: fc.constant({ $ref: "#" }) })
    const list = fc.array(inner, { minLength: 1, maxLength: 3 })
    const properties = one("properties", fc.dictionary(key, child, { maxKeys: 3, ...plain }))
    keywords.push(
      properties,
      properties,
      one("patternProperties", fc.dictionary(pattern, child, { maxKeys: 2, ...plain })),
      one("additionalProperties", fc.oneof(child, fc.constant(false))),
      one("dependentSchemas", fc.dictionary(key, inner, { maxKeys: 1, ...plain })),
      one("items", child),
      one("prefixItems", list),
      some(["propertyNames", "not"], inner),
      one("not", inner),
      fc.record({ contains: inner, minContains: count, maxContains: count }, { requiredKeys: ["contains"], ...plain }),
      some(["allOf", "anyOf", "oneOf"], list),
      one("oneOf", list),
      fc.tuple(inner, some(["then", "else"], inner)).map(([condition, branch]) => ({ if: condition, ...branch })),
    )
  }
  const object = fc
    .array(fc.oneof(...keywords), { minLength: 1, maxLength: 4 })
    .map((parts) => Object.assign({}, ...parts))
  return fc.oneof({ weight: 12, arbitrary: object }, { weight: 1, arbitrary: fc.boolean() })
}

export const randomSchema = schemas(2)
