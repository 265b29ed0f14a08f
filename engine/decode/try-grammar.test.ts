import fc from "fast-check"
import { expect, test } from "vitest"
import { toNode } from "../grammar/parts.ts"
import { gen, json, lark, regex, repeat, sequence, special } from "../index.ts"
import { randomGrammar, slowMatch } from "../matcher/testing/slow-grammar.ts"
import { seededRandom } from "../program/seeds.ts"
import { GrammarTrial } from "./try-grammar.ts"

test("samples are in the grammar, and each verdict is the slow matcher's, whatever was checked before", () => {
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "é"), maxLength: 5 }), { maxLength: 4 })
  const law = fc.property(randomGrammar({ recursion: true }), texts, fc.nat(), (grammar, tried, seed) => {
    const node = toNode(grammar)
    const trial = new GrammarTrial(node)
    const sample = trial.sample(seededRandom(seed), 4)
    expect(slowMatch(node, [...Buffer.from(sample)]).whole).toBe(true)
    for (const text of [sample, ...tried]) {
      const { isWhole, offending } = trial.check(text)
      expect({ whole: isWhole, start: offending === "" }).toEqual(slowMatch(node, [...Buffer.from(text)]))
    }
  })
  fc.assert(law, { numRuns: 60 })
})

test("it says where a text stops fitting, what could come there, and by which rule", () => {
  const trial = new GrammarTrial(
    lark('start: "let" NAME "=" flag\nflag: "yes" | "no"\nNAME: /[a-z]+/\n%ignore " "').node,
  )
  expect(trial.check("let a = maybe")).toMatchObject({
    fits: "let a = ",
    offending: "m",
    rest: "aybe",
    expected: ['" "', '"no"', '"yes"'],
    sources: [{ rule: "flag" }, { rule: "%ignore" }],
  })
})

test("a text is what an append would leave: no stops, but suffixes and control tokens", () => {
  const trial = new GrammarTrial(
    sequence`"${gen()}" ${gen({ stop: "." })}:${gen({ suffix: "!?" })}${special("<|end|>")}`.node,
  )
  const texts = ['"a" b:c!?<|end', '"a" b:c!?<|end|>', '"a" b.:c!?<|end|>', '"a"b" b:c!?<|end|>', '"a" b:c<|end|>']
  expect(texts.map((text) => trial.check(text).isWhole)).toEqual([false, true, false, false, false])
  for (const sample of trial.samples(seededRandom(1))) expect(trial.check(sample).isWhole).toBe(true)
})

test("samples of JSON fit its schema, and a grammar of huge texts gives none", () => {
  const schema = { type: "array", items: { type: "integer", minimum: 5, maximum: 9 }, minItems: 2 }
  const samples = new GrammarTrial(json(schema).node).samples(seededRandom(1))
  expect(samples.join("")).toMatch(/^(\[[5-9](, [5-9])+\]){4}$/)
  expect(new GrammarTrial(repeat(regex(/ab/), { min: 1e6 }).node).samples(seededRandom(1))).toEqual([])
})
