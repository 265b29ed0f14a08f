// Plain rules have a parser and masks of their own. Both are held to the general parser, trying each token in turn.
import fc from "fast-check"
import { expect, test } from "vitest"
import { capture, gen, Matcher, regex, repeat, rules, select, sequence } from "../../index.ts"
import { unlessRefused } from "../../testing/mutations.ts"
import { toyTokenizer } from "../../testing/scripted.ts"
import { clearCaches } from "../masks.ts"
import { compileByRule } from "../parser/compile.ts"
import { nearestEnding } from "../parser/ending.ts"
import { shortestEnding } from "../shortest.ts"
import { Parse } from "../parser/parse.ts"
import { idsIn } from "../testing/walk-bytes.ts"

const WORDS = ["aa", "ab", "ba", "abab", "aab", "bbbb", "abc", "abcd", "aB", "a(", "(a", "((", "))", "a)b", "()", ")(a"]
const tokenizer = toyTokenizer([...WORDS, " a", "  ", " (", "a b", "é", "aé", "éb)", 'a"', '"a', '")', [0x61, 0xc3]])
const CANDIDATES = [...Buffer.from('abcB() "é'), ...Array.from({ length: tokenizer.size - 260 }, (_, at) => 256 + at)]
const NAMES = ["x", "y", "z"]

const LEAVES = [
  "a",
  "b",
  "ab",
  "(",
  ")",
  " ",
  "",
  "é",
  '"',
  "abababababababab",
  ...[
    /a+/,
    / {0,2}/,
    / {0,3}(\( ?)*/,
    /[a-z]*/,
    /[a-zA-Z]+/,
    /[^"]*/u,
    /[^"]/u,
    /[^"]{0,40}/u,
    /[bé]{0,2}/,
    /(?!ab)[ab]+/,
    /./,
  ].map((each) => regex(each)),
]
const { part } = fc.letrec((tie) => ({
  part: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...LEAVES).map((leaf) => () => leaf),
    fc.constantFrom(...NAMES).map((name) => (r) => r[name]),
    tie("parts").map((parts) => (r) => select(parts.map((each) => each(r)))),
    tie("parts").map((parts) => (r) => sequence(...parts.map((each) => each(r)))),
    fc.tuple(tie("part"), fc.nat(4), fc.constantFrom(0, 1, 2, 5, Infinity), fc.constantFrom(undefined, " ", "")).map(
      ([item, min, more, separator]) =>
        (r) =>
          repeat(item(r), { min, max: min + more, separator }),
    ),
  ),
  parts: fc.array(tie("part"), { minLength: 2, maxLength: 3 }),
}))
const SETTINGS = [
  (inner) => inner,
  (inner) => sequence(inner, ")", gen({ stop: "b" })),
  (inner) => repeat(select([capture(inner, { name: "x" }), regex(/\(+/)]), { separator: " " }),
]

function read(parse, id) {
  for (const byte of tokenizer.bytes(id)) if (parse instanceof Parse) parse = parse.read(byte)
  return parse
}

function expectShortestEnding(state, parse) {
  const ending = Buffer.from(shortestEnding(state), "latin1")
  expect(ending.reduce((from, byte) => from.read(byte), parse).accepted()).toBeDefined()
  let length = 0
  while (!parse.accepted())
    for (const byte of nearestEnding(parse.threads).symbols) [parse, length] = [parse.read(byte), length + 1]
  expect(ending.length).toBe(length)
}

test("masks and endings are those of the general parser", async () => {
  const law = fc.asyncProperty(
    fc.tuple(part, part, part),
    fc.constantFrom(...SETTINGS),
    fc.array(fc.nat(), { minLength: 8, maxLength: 8 }),
    async ([x, y, z], setting, choices) => {
      const grammar = setting(rules({ x, y: (r) => select([y(r), "b"]), z: (r) => select([z(r), ""]) }))
      const matcher = await unlessRefused(() => new Matcher(grammar, tokenizer))
      if (!matcher) {
        expect(() => compileByRule(grammar.node)).toThrow(/no way out/)
        return
      }
      let parse = Parse.of(compileByRule(grammar.node))
      for (const choice of choices) {
        const allowed = CANDIDATES.filter((id) => read(parse, id))
        const mask = new Set(idsIn(matcher.mask()))
        expect(CANDIDATES.filter((id) => mask.has(id))).toEqual(allowed)
        expect(matcher.canEnd()).toBe(parse.accepted() !== undefined)
        if (setting === SETTINGS[0] && !parse.accepted()) {
          expectShortestEnding(matcher.state, parse)
        }
        const id = allowed[choice % allowed.length]
        if (id === undefined || !((parse = read(parse, id)) instanceof Parse)) return
        expect(matcher.consume(id)).toBe(true)
        if (choice % 50 === 0) clearCaches(tokenizer)
      }
    },
  )
  await fc.assert(law, { numRuns: 120 })
})

test("terminals that can split a long token in many ways are not tried in each", () => {
  const dashes = toyTokenizer([`${"-".repeat(90)}a`, `${"-".repeat(90)}b`])
  const signed = rules({ x: (r) => select(["a", sequence("-", r.x, regex(/;?/)), sequence("--", r.x, "!")]) })
  expect(idsIn(new Matcher(signed, dashes).mask())).toEqual([0x2d, 0x61, 256])
})

test("deep nesting, long right recursion and large counts take no stack and no unrolling", () => {
  const fits = (grammar, text) => {
    const matcher = new Matcher(grammar, tokenizer)
    return Buffer.from(text).every((byte) => matcher.consume(byte)) && matcher.canEnd()
  }
  expect(fits(rules({ x: (r) => select(["b", sequence("a", r.x)]) }), `${"a".repeat(20_000)}b`)).toBe(true)
  const counted = rules({ x: (r) => repeat(r.y, { min: 1000, max: 1e9 }), y: regex(/a+b/) })
  expect([999, 1000, 1001].map((count) => fits(counted, "ab".repeat(count)))).toEqual([false, true, true])
})
