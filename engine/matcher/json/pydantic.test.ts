// Schemas as Pydantic 2 writes them, with values that it takes and rejects.
import { expect, test } from "vitest"
import { acceptsText } from "../testing/walk-bytes.ts"
import { jsonState } from "./index.ts"

const compile = (schema: object) => jsonState(JSON.stringify(schema), { whitespace: "compact", extraKeys: false })
const UUID = "0535db50-a58f-44d2-9098-f891120d8b08"
/** A model whose tag has a default. */
const pet = (tag: string, field: string) => ({
  type: "object",
  properties: { pet: { const: tag, default: tag }, [field]: { type: "integer" } },
  required: [field],
  additionalProperties: false,
})

test.each<[object, unknown[], unknown[]]>([
  [{ format: "uuid4" }, [UUID], ["quay", UUID.replace("-4", "-1"), UUID.replace("-9", "-1")]],
  [{ format: "base64" }, ["cXVheQ=="], ["cXVheQ"]],
  [{ format: "base64url", pattern: "^\\w+$" }, ["cXVheQ"], ["cXVheQ=="]],
  [{ format: "name-email" }, ["Ada Lovelace <ada@example.org>"], ["Ada"]],
  [{ format: "ipvanyaddress" }, ["10.0.0.1", "::1"], ["10.0.0.1/8"]],
  [{ format: "ipvanynetwork" }, ["10.64.0.0/10", "2001:db8::/32"], ["10.64.0.0/9", "2001:db8::/16"]],
  [{ format: "zoneinfo" }, ["Europe/Oslo", "UTC"], ["Oslo"]],
  [{ format: "fraction" }, ["-1/3"], ["1/0"]],
  [{ pattern: "^[[:alpha:]]+$" }, ["quay"], ["a]"]],
  [{ pattern: "^[[:upper:]][^[:punct:][:digit:]_]$" }, ["Ab"], ["A1", "A!", "ab"]],
  [{ pattern: "^[[:^digit:]]$" }, ["é"], ["1"]],
  [{ pattern: "^\\pL\\p{Greek}\\x{1F600}$" }, ["aβ😀"], ["pLβ😀"]],
  [{ pattern: "^[^]]+\\]$" }, ["a]"], ["]]"]],
  [{ pattern: "^[^]\\-[a-z]$" }, ["]-a"], ["a"]],
  [{ pattern: "(?x) ^ a [ ] # a comment\n b $" }, ["a b"], ["ab"]],
  [
    { propertyNames: { $ref: "#/$defs/Level" }, $defs: { Level: { enum: [1, -2], type: "integer" } } },
    [{ 1: 0, "-2": 0 }],
    [{ 3: 0 }],
  ],
  [
    {
      discriminator: { propertyName: "pet" },
      oneOf: [pet("cat", "lives"), pet("dog", "tricks"), { type: "null" }],
    },
    [{ pet: "cat", lives: 9 }, null],
    [{ lives: 9 }],
  ],
])("%j", (schema, taken, rejected) => {
  const start = compile(schema)
  expect([...taken, ...rejected].filter((value) => acceptsText(start, JSON.stringify(value)))).toEqual(taken)
})

test.each(["[a-z&&[^aeiou]]", "[a-z&&b-d]", "[\\w--\\d]", "[a-c[x-z]]", "a\\hb", "\\b{start}a", "[[:vowel:]]"])(
  "%s is refused",
  (pattern) => expect(() => compile({ pattern })).toThrow(/Cannot enforce "pattern".*not JavaScript's/),
)
