import fc from "fast-check"
import { expect, test } from "vitest"
import { gen, Matcher, optional, regex, repeat, sequence } from "../../index.ts"
import { toyTokenizer } from "../../testing/scripted.ts"
import { idsIn } from "../testing/walk-bytes.ts"

const symbols = fc.constantFrom("a", "a", "b", "é", ".", "\n", '"')
const tokenizer = toyTokenizer(fc.sample(fc.string({ unit: symbols, minLength: 2, maxLength: 5 }), 400))
const ids = Array.from({ length: tokenizer.size }, (_, id) => id)

test("what a counted class says of plain tokens is used only where nothing after it reads them", () => {
  const run = fc.constantFrom(/.{0,3}/, /.{2,4}/, /[ab]{1,3}/, /a*/, /[^"]+/)
  const body = fc.oneof(
    run.map((pattern) => regex(pattern)),
    fc.tuple(run, symbols).map(([pattern, stop]) => gen({ regex: pattern, stop })),
  )
  const grammars = fc.oneof(
    fc.tuple(body, symbols).map(([body, after]) => sequence(body, after)),
    fc.tuple(body, symbols, symbols).map(([body, first, second]) => sequence(body, optional(first), second)),
    fc.tuple(body, symbols).map(([body, separator]) => repeat(body, { max: 3, separator })),
    body.map((body) => sequence(repeat(body, { max: 2 }), "\n")),
  )
  fc.assert(
    fc.property(grammars, fc.array(symbols, { maxLength: 4 }), (grammar, text) => {
      const matcher = new Matcher(grammar, tokenizer)
      for (const byte of Buffer.from(text.join(""))) matcher.consume(byte)
      expect(idsIn(matcher.mask())).toEqual(ids.filter((id) => matcher.clone().consume(id)))
    }),
  )
})
