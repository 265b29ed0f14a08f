import { expect, test } from "vitest"
import { json, Matcher, repeat, select, sequence } from "../../index.ts"
import { toyTokenizer } from "../../testing/scripted.ts"
import { idsIn } from "../testing/walk-bytes.ts"

const tokenizer = toyTokenizer(['"}', '"}\n', '"}!', "}\n{", "]\n", "]]", '"\n', 'b"\n', "1\n", "1]\n", '":"', "ab"])
const ids = Array.from({ length: tokenizer.size }, (_, id) => id)
const compact = (schema: object) => json(schema, { whitespace: "compact" })
const record = compact({ type: "object", additionalProperties: { type: "string" } })

test.each([
  [repeat(record, { min: 2, separator: "\n" }), '{"a}":"b"}\n{}'],
  [sequence(compact({ type: "array" }), "\n"), '[["]"],1]\n'],
  [sequence(compact({ type: "string" }), "\n"), '"ab"\n'],
  [sequence(compact({ type: "number" }), "\n"), "11\n"],
  [select([sequence(record, "!"), sequence(compact({ type: "object" }), "\n")]), '{"a":"b"}!'],
])("tokens that run out of JSON are judged by what follows it (%#)", (grammar, text) => {
  const matcher = new Matcher(grammar, tokenizer)
  for (const byte of Buffer.from(text)) {
    expect(idsIn(matcher.mask())).toEqual(ids.filter((id) => matcher.clone().consume(id)))
    expect(matcher.consume(byte)).toBe(true)
  }
})
