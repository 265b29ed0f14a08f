// What holds for every grammar and every model.
import fc from "fast-check"
import { expect, test } from "vitest"
import { EspalierError, gen, sequence, start } from "../index.ts"
import { randomGrammar, slowCaptures, slowMatch } from "../matcher/testing/slow-grammar.ts"
import { emptyState } from "../program/index.ts"
import { textOfIds, toyTokenizer } from "../testing/scripted.ts"
import { whimsicalModel } from "../testing/whimsical.ts"
import { localRunner } from "./local-runner.ts"

const tokenizer = toyTokenizer(["ab", "ba", "aa", "abé", "é", "bb", [0xa9, 0x61], [0x62, 0xc3], "\na", "a.", ".b"])
const LIKED = [0x61, 0x62, 0x2e, 0xa8, 0xa9, 0xc3, ...Array.from({ length: 11 }, (_, index) => 256 + index)]

const whimsical = (seed) => whimsicalModel(tokenizer, LIKED, seed)

/** End tokens may go on for ever in a recursive rule, each deeper and dearer than the last. This model gives up. */
function tiring(model) {
  const logits = (context) =>
    model.calls.length < 30 ? model.logits(context) : Promise.reject(new EspalierError("context-full", "No end."))
  return { ...model, logits, contextLength: 14 }
}

/** A model may go on for ever. */
const unlessEndless = (pending) =>
  pending.then(undefined, (error) => (error.code === "context-full" ? fc.pre(false) : Promise.reject(error)))
const text = fc.string({ unit: fc.constantFrom("a", "b", "é", ".", "\n"), maxLength: 5 })

test("a result is in its grammar", () =>
  fc.assert(
    fc.asyncProperty(randomGrammar({ recursion: true }), text, fc.nat(), async (part, prompt, seed) => {
      const lm = await unlessEndless(
        start(tiring(whimsical(seed)))
          .add(prompt)
          .add(part),
      )
      expect(slowMatch(sequence(part).node, [...Buffer.from(lm.text.slice(prompt.length))]).whole).toBe(true)
    }),
  ))

test("captures are those of a backtracking parser: earlier options, then longer earlier spans", () =>
  fc.assert(
    fc.asyncProperty(
      randomGrammar({ recursion: false }),
      randomGrammar({ recursion: false }),
      fc.nat(),
      async (a, b, seed) => {
        const grammar = sequence(sequence(a, { name: "x", listAppend: true }), b)
        // The model always goes on or leaves: an end token would commit to one parse.
        const backend = { ...whimsical(seed), tokenizer: { ...tokenizer, endTokens: [] } }
        const lm = await unlessEndless(start(backend).add(grammar))
        fc.pre(lm.text.length < 12)
        const expected = slowCaptures(grammar.node, lm.text)
        for (const name of ["x", "y"]) {
          expect(lm.get(name, [])).toEqual(expected.filter(([key]) => key === name).map(([, value]) => value))
        }
      },
    ),
  ))

const freeText = fc
  .record({ stop: fc.constantFrom([], ".", "ab", "é"), suffix: fc.constantFrom("", "b"), maxTokens: fc.nat(6) })
  .map((options) => gen(options))
const appends = fc.array(fc.array(fc.oneof(text, freeText, randomGrammar({ recursion: false })), { maxLength: 3 }), {
  maxLength: 3,
})

test("the stream, the trace, the text and the context all say the same", () =>
  fc.assert(
    fc.asyncProperty(appends, fc.nat(), async (steps, seed) => {
      const streamed = []
      const onEvent = (event) =>
        event.type === "tokens" && streamed.splice(streamed.length - event.retract, Infinity, ...event.tokens)
      let lm = emptyState({ runner: localRunner(whimsical(seed)), onEvent })
      for (const parts of steps) lm = await unlessEndless(lm.add(...parts))
      expect(streamed).toEqual(lm.tokens)
      expect(lm.tokens.map((token) => token.text).join("")).toBe(lm.text)
      expect(
        textOfIds(
          tokenizer,
          lm.tokens.map((token) => token.id),
        ),
      ).toBe(lm.text)
      expect(lm.text).not.toContain("\uFFFD")
    }),
  ))

test("the model sees the same ids however the given text was cut", () =>
  fc.assert(
    fc.asyncProperty(
      freeText,
      fc.array(text, { maxLength: 4 }),
      freeText,
      fc.nat(),
      async (before, texts, after, seed) => {
        const [whole, cut] = [whimsical(seed), whimsical(seed)]
        await start(whole).add(before).add(texts.join(""), after)
        await texts.reduce((lm, piece) => lm.add(piece), start(cut).add(before)).add(after)
        expect(cut.calls).toEqual(whole.calls)
      },
    ),
  ))
