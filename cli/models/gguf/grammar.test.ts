// gbnf() against llama.cpp's own grammar code, on random grammars, their sentences and mutations of those.
import fc from "fast-check"
import { expect, test } from "vitest"
import { GrammarTrial } from "../../../engine/decode/try-grammar.ts"
import { gbnf, Matcher } from "../../../engine/index.ts"
import { withMutations } from "../../../engine/notation/testing/mutations.ts"
import { seededRandom } from "../../../engine/program/seeds.ts"
import { toyTokenizer } from "../../../engine/testing/scripted.ts"
import { llamaCppVerdicts } from "./testing/grammar.ts"

const tokenizer = toyTokenizer()
const LEAVES = String.raw`"a" "ab" "\n" "\"" "\x41é" [a-c] [^a"\\] [-+] [\]a-] [\u00e0-\U0001F600] .`.split(" ")

// Every part reads a character first, since llama.cpp refuses left recursion and repeats of what may be empty.
const { options } = fc.letrec((tie) => ({
  options: fc.array(tie("sequence"), { minLength: 1, maxLength: 3 }).map((all) => all.join(" |\n  ")),
  sequence: fc
    .tuple(fc.constantFrom(...LEAVES), fc.array(tie("item"), { maxLength: 2 }))
    .map((all) => all.flat().join(" ")),
  item: fc
    .tuple(
      fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(...LEAVES, "other-1"),
        tie("options").map((inner) => `(${String(inner)} # why\n)`),
      ),
      fc.constantFrom("", "", "?", "*", "+", "{2}", "{1,}", "{0,3}", " {2, 5}"),
    )
    .map((parts) => parts.join("")),
}))

test("both take the same texts", async () => {
  const law = fc.asyncProperty(options, options, fc.nat(), async (root, other, seed) => {
    const source = `root ::= ${root}\n\nother-1 ::=\n  "z" | ${other}`
    const [grammar, random] = [gbnf(source), seededRandom(seed)]
    const texts = withMutations(new GrammarTrial(grammar.node).samples(random), random).filter(
      (text) => !text.includes("\0"),
    )
    const start = new Matcher(grammar, tokenizer)
    const ours = texts.filter((text) => {
      const matcher = start.clone()
      return Buffer.from(text).every((byte) => matcher.consume(byte)) && matcher.canEnd()
    })
    const verdicts = await llamaCppVerdicts(source, texts)
    expect(ours).toEqual(texts.filter((_, index) => verdicts[index]))
  })
  await fc.assert(law, { numRuns: 150 })
}, 900_000)
