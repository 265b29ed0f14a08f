// Any text is refused with its place, or gives a grammar whose sentences the matcher takes.
import fc from "fast-check"
import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { GrammarTrial } from "../decode/try-grammar.ts"
import { Grammar } from "../grammar/index.ts"
import { gbnf, lark, Matcher } from "../index.ts"
import { seededRandom } from "../program/seeds.ts"
import { mutatedText, unlessRefused } from "../testing/mutations.ts"
import { toyTokenizer } from "../testing/scripted.ts"

const tokenizer = toyTokenizer()
const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url), "utf8")
const SYNTAX = String.raw`( ) [ ] { } " / \ | ? * + ~ .. -> : ::= {2,1} ~3 %ignore %json %import <a> & (?= (?i) \b \x é # . ^ $`

function fits(grammar, text) {
  const matcher = new Matcher(grammar, tokenizer)
  return Buffer.from(text).every((byte) => matcher.consume(byte)) && matcher.canEnd()
}

test.each([
  ["gbnf", gbnf, ["markup.gbnf"]],
  ["lark", lark, ["settings.lark", "statements.lark"]],
])("%s", async (_, read, names) => {
  const law = fc.asyncProperty(mutatedText(names.map(sample), SYNTAX.split(" ")), async (text) => {
    let grammar
    try {
      grammar = read(text)
    } catch (error) {
      expect(error.message).toMatch(/^Line \d+, column \d+ of the grammar: /)
      return
    }
    if (/"special"|"tokens"/.test(JSON.stringify(grammar.node))) return
    const sentence = await unlessRefused(() => new GrammarTrial(grammar.node).sample(seededRandom(1), 20))
    if (sentence !== undefined) expect(fits(grammar, sentence)).toBe(true)
  })
  await fc.assert(law, { numRuns: 100 })
})

test("rules as a trace or a link first stored them still match", () => {
  const grammar = new Grammar(JSON.parse(sample("rules-v1.json")))
  expect(["( a, b )", "(a,)"].map((text) => fits(grammar, text))).toEqual([true, false])
})
