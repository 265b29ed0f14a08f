import fc from "fast-check"
import { describe, expect, test } from "vitest"
import {
  gen,
  json,
  oneOrMore,
  optional,
  recursive,
  regex,
  repeat,
  select,
  sequence,
  special,
} from "../grammar/index.ts"
import { toyTokenizer } from "../testing/scripted.ts"
import { Matcher } from "./matcher.ts"
import { randomGrammar, slowMatch } from "./testing/slow-grammar.ts"
import { idsIn } from "./testing/walk-bytes.ts"

const WORDS = ["ab", "ba", "aa", "abé", "é", "bb", [0xa9, 0x61], [0x62, 0xc3], 'a",', '"]', "a.b"]
const tokenizer = toyTokenizer(WORDS)
const idOf = (word) => tokenizer.encode(word)[0]

function accepts(grammar, text) {
  const matcher = new Matcher(grammar, tokenizer)
  return [...Buffer.from(text)].every((byte) => matcher.consume(byte)) && matcher.canEnd()
}

test("masks equal the slow matcher's, all along a random walk through a random grammar", () => {
  const relevant = [0x61, 0x62, 0x63, 0xa8, 0xa9, 0xc3, ...WORDS.map((_, index) => 256 + index)]
  fc.assert(
    fc.property(
      randomGrammar({ recursion: true }),
      fc.array(fc.nat(), { minLength: 5, maxLength: 5 }),
      (part, choices) => {
        const grammar = sequence(part)
        const matcher = new Matcher(grammar, tokenizer)
        const bytes = []
        for (const choice of choices) {
          const allowed = relevant.filter((id) => slowMatch(grammar.node, [...bytes, ...tokenizer.bytes(id)]).start)
          expect(idsIn(matcher.mask())).toEqual(allowed)
          expect(relevant.filter((id) => matcher.clone().consume(id))).toEqual(allowed)
          expect(matcher.canEnd()).toBe(slowMatch(grammar.node, bytes).whole)
          if (allowed.length === 0) break
          matcher.consume(allowed[choice % allowed.length])
          bytes.push(...tokenizer.bytes(allowed[choice % allowed.length]))
        }
      },
    ),
  )
})

test("the text may end with a later option while an earlier one goes on", () => {
  expect(accepts(select([regex(/a{4}/), "aa"]), "aa")).toBe(true)
  expect(accepts(select([regex(/a{4}/), ""]), "")).toBe(true)
})

test.each([
  [sequence("[", json({ type: "string", maxLength: 3 }), "]")],
  [oneOrMore(sequence(gen({ stop: [".", special("<|sep|>")] }), select(["a", "b"])))],
  [sequence(gen(), " ab", gen({ regex: /a{1,3}/, stopRegex: /b+,/ }))],
])("shortcuts for plain text agree with trying each token: %#", (grammar) => {
  const all = Array.from({ length: tokenizer.size }, (_, id) => id)
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...Buffer.from('["a. b,'), 256, 258), { maxLength: 12 }), (tokens) => {
      const matcher = new Matcher(grammar, tokenizer)
      for (const id of tokens) matcher.consume(id)
      expect(idsIn(matcher.mask())).toEqual(all.filter((id) => matcher.clone().consume(id)))
    }),
  )
})

test("a token's overshoot past a stop is dropped", () => {
  const matcher = new Matcher(sequence(gen({ stop: "." }), "ab"), tokenizer)
  expect([matcher.consume(idOf("a.b")), matcher.consume(idOf("b")), matcher.consume(idOf("ab"))]).toEqual([
    true,
    false,
    true,
  ])
  expect(matcher.canEnd()).toBe(true)
})

test("a clone has a mask of its own", () => {
  const matcher = new Matcher(regex(/ab/), tokenizer)
  const [mask, clone] = [matcher.mask(), matcher.clone()]
  clone.consume(idOf("a"))
  expect([idsIn(clone.mask()), idsIn(mask)]).toEqual([[idOf("b")], [idOf("a"), idOf("ab")]])
})

test("ids that are no tokens are refused", () => {
  const matcher = new Matcher(gen(), tokenizer)
  expect([-1, 0.5, NaN, tokenizer.size, tokenizer.endTokens[0]].some((id) => matcher.consume(id))).toBe(false)
})

describe("hard grammars", () => {
  test("left recursion and ambiguous nesting stay cheap", () => {
    const sum = recursive((self) => select([sequence(self, "+", self), sequence("(", self, ")"), regex(/\d+/)]))
    expect(accepts(sum, "1" + "+23".repeat(100))).toBe(true)
    expect(accepts(sum, "(".repeat(5000) + "1" + ")".repeat(5000))).toBe(true)
    expect(accepts(sum, "1++2")).toBe(false)
  })

  test("counts are counted, not unrolled", () => {
    const pairs = repeat(repeat("ab", { min: 2, max: 2 }), { min: 300, max: 1e15, separator: "," })
    expect([299, 300].map((count) => accepts(pairs, Array(count).fill("abab").join()))).toEqual([false, true])
  })

  test("a list of 100,000 options", () => {
    const numbers = select(Array.from({ length: 100_000 }, (_, index) => index))
    expect([accepts(numbers, "99999"), accepts(numbers, "100000")]).toEqual([true, false])
  })

  test.each([
    [recursive((self) => sequence("(", self, ")")), "empty-grammar"],
    [recursive((outer) => recursive((inner) => select([inner, outer]))), "empty-grammar"],
    [repeat(optional("a"), { min: 1e9 }), "limit"],
    [special("<|nope|>"), "unsupported"],
  ])("what cannot work is refused: %#", (grammar, code) => {
    expect(() => new Matcher(grammar, tokenizer)).toThrow(expect.objectContaining({ code }))
  })
})
