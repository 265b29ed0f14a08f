import { expect, test } from "vitest"
import { explain } from "../decode/explain.ts"
import { Matcher, start } from "../index.ts"
import { nodesOf } from "../program/index.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { Grammar, oneOrMore, recursive, regex, rules, select, sequence } from "./index.ts"

const tokenizer = toyTokenizer([])

function fits(grammar, text) {
  const matcher = new Matcher(new Grammar(JSON.parse(JSON.stringify(grammar.node))), tokenizer)
  return tokenizer.encode(text).every((id) => matcher.consume(id)) && matcher.canEnd()
}

const arithmetic = {
  sum: (r) => select([r.product, sequence(r.sum, "+", r.product)]),
  product: (r) => oneOrMore(r.atom, { separator: "*" }),
  atom: (r) => select([regex(/\d+/), sequence("(", r.sum, ")")]),
}

test("rules refer to one another, and the first is the start unless another is named", () => {
  const texts = ["1+2*(3+4)", "2*3", "1+", "(1"]
  expect(texts.map((text) => fits(rules(arithmetic), text))).toEqual([true, true, false, false])
  expect(texts.map((text) => fits(rules(arithmetic, { start: "product" }), text))).toEqual([false, true, false, false])
})

test("inner rules can refer to outer ones of the same name", () => {
  const nested = rules({
    a: (outer) => rules({ a: (r) => select(["x", sequence("<", r.a), sequence("[", outer.b)]) }),
    b: "!",
  })
  expect(["<<x", "<[!", "[x"].map((text) => fits(nested, text))).toEqual([true, true, false])
})

test("a ladder of 30 levels is a few kilobytes, with names or without", () => {
  const levels = Array.from({ length: 30 }, (_, level) => level)
  const level = (inner, at) => select([inner, sequence(inner, `<${at}>`, inner)])
  const atom = (top) => select([regex(/\d/), sequence("(", top, ")")])
  const named = rules({
    ...Object.fromEntries(levels.map((at) => [`e${at}`, (r) => level(r[`e${at + 1}`], at)])),
    e30: (r) => atom(r.e0),
  })
  const nested = recursive((self) => levels.reduceRight(level, atom(self)))
  for (const ladder of [named, nested]) {
    expect(JSON.stringify(ladder.node).length).toBeLessThan(12_000)
    expect(["1<29>2<0>(3<7>4)", "1<3>2<3>4"].map((text) => fits(ladder, text))).toEqual([true, false])
  }
})

test("mistakes are named", () => {
  expect(() => rules({ a: (r) => r.b })).toThrow('rules() has no rule "b". It has a.')
  expect(() => rules({ a: "x" }, { start: "b" })).toThrow(/start/)
  expect(() => rules({})).toThrow(/at least one/)
  const endless = rules({ a: (r) => select(["x", r.b]), b: (r) => sequence("y", r.b) })
  expect(() => fits(endless, "x")).toThrow('The rule "b" has no way out')
})

test("why not names the rule", async () => {
  const grammar = rules({ pair: (r) => sequence("(", r.digit, ")"), digit: regex(/\d/) }, { name: "answer" })
  const lm = await start(scripted(tokenizer, [["x", "7"]])).add(grammar)
  const { segment } = nodesOf(lm).at(-1)
  const token = segment.tokens.find(({ draw }) => draw === 0)
  expect(lm.get("answer")).toBe("(7)")
  expect(explain(segment, token, token.candidates[0]).sources).toMatchObject([{ name: "answer", rule: "digit" }])
})
