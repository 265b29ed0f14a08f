import fc from "fast-check"
import { expect, test } from "vitest"
import { optional, regex, repeat, select, start } from "../index.ts"
import { emptyState, nodesOf } from "../program/index.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { slowLogProb, whimsicalModel } from "../testing/whimsical.ts"
import { choiceAt, explain } from "./explain.ts"
import { localRunner } from "./local-runner.ts"

const words = ["ab", "ba", "aa", "abé", "é", "bb", " a", " b", " ab"]
const tokenizer = toyTokenizer(words)
const liked = [0x61, 0x62, 0x20, ...words.map((_, index) => 256 + index)]
const text = fc.string({ unit: fc.constantFrom("a", "b", "é", "è", " "), maxLength: 4 })
const options = fc.uniqueArray(text, { minLength: 1, maxLength: 6 })

/** A lone space is the likeliest token, and " blue" the likeliest colour. */
const colours = () =>
  scripted(toyTokenizer([" blue", " red", "orange"]), (text) =>
    text.endsWith(" ") ? { "1": 0.999, orange: 0.001 } : { " ": 0.5, " blue": 0.3, " red": 0.1, ",": 0.1 },
  )
const COLOURS = ["orange", "red", "blue"]

const replaying = (backend, replay) => {
  const runner = localRunner(backend)
  return emptyState({ runner: { ...runner, append: (request) => runner.append({ ...request, replay }) } })
}
const lastAppend = (lm) => nodesOf(lm).at(-1).segment
const drawsOf = ({ tokens, dropped }) =>
  [...tokens, ...dropped.map(({ token }) => token)].filter(({ draw }) => draw >= 0).sort((a, b) => a.draw - b.draw)

test("a lone space decides a plain select, and is labelled as sampled", async () => {
  const lm = await start(colours()).add`It is ${select(COLOURS, { name: "c" })}`
  expect(lm.get("c")).toBe("orange")
  expect(lm.tokens.at(-2)).toMatchObject({ text: " ", origin: "generated", healed: 1 })
  expect(choiceAt(lastAppend(lm), lastAppend(lm).spans[0].from)).toEqual({
    options: COLOURS,
    first: lm.tokens.at(-2),
    whole: false,
  })
})

test("with whole, the likeliest option wins, and its figure is the whole text's", async () => {
  const lm = await start(colours()).add`It is ${select(COLOURS, { name: "c", whole: true })}.`
  expect([lm.text, lm.info("c").logProb]).toEqual(["It is blue.", expect.closeTo(Math.log(0.3), 4)])
})

test("it takes rank's best, whatever follows, and its trace can be read again and replayed", () =>
  fc.assert(
    fc.asyncProperty(options, text, text, fc.nat(), async (choices, prompt, after, seed) => {
      const backend = whimsicalModel(tokenizer, liked, seed, 4)
      const write = (model) => model.add(prompt, select(choices, { name: "c", whole: true }), after, regex(/[ab]/))
      const lm = await write(start(backend))
      const [best] = await start(backend).add(prompt).rank(choices)
      expect(lm.get("c")).toBe(best.option)

      const segment = lastAppend(lm)
      const last = drawsOf(segment).at(-1)
      const masked = last.candidates.find(({ allowed, bytes }) => !allowed && bytes === "")
      if (masked && !last.healed) expect(explain(segment, last, masked).expected).toEqual(['"a"', '"b"'])
      expect((await write(replaying(backend, drawsOf(segment)))).tokens).toEqual(lm.tokens)
    }),
  ))

test("with a temperature it samples by whole probability", async () => {
  const counts = { orange: 0, red: 0, blue: 0 }
  const lm = await start(colours()).add("It is ")
  for (let seed = 0; seed < 400; seed++) {
    counts[(await lm.add(select(COLOURS, { name: "c", whole: true, temperature: 1, seed }))).get("c")]++
  }
  expect(counts.orange).toBeLessThan(4)
  expect(Math.abs(counts.red - 100)).toBeLessThan(25)
})

test("where it may be left out, one token says whether it is", async () => {
  const whole = select(
    COLOURS.map((colour) => ` ${colour}`),
    { name: "c", whole: true },
  )
  expect((await start(colours()).add`It is${optional(whole)}!`).text).toBe("It is blue!")
  expect((await start(scripted(toyTokenizer(), ["!"])).add`It is${optional(whole)}!`).text).toBe("It is!")
  expect((await start(colours()).add(repeat(whole, { max: 2 }))).text).toBe(" blue blue")
})

test("any option of any select can be branched to", () =>
  fc.assert(
    fc.asyncProperty(options, text, fc.boolean(), fc.nat(), async (choices, prompt, whole, seed) => {
      const backend = whimsicalModel(tokenizer, liked, seed, 4)
      for (const option of choices) {
        const model = replaying(backend, [{ text: "", origin: "generated", option }])
        const lm = await model.add(prompt, select(choices, { name: "c", whole }), ".")
        expect([lm.get("c"), lm.text]).toEqual([option, `${prompt}${option}.`])
      }
    }),
  ))

test("options that are not text, and settings for single tokens, are refused", () => {
  expect(() => select([regex(/a/)], { whole: true })).toThrow("must be text")
  expect(() => select(["a"], { whole: true, logitBias: { 1: 2 } })).toThrow("logitBias steers single tokens")
})

test("the trie gives each option's own probability, and reads no context twice", () =>
  fc.assert(
    fc.asyncProperty(options, fc.nat(), async (choices, seed) => {
      const backend = whimsicalModel(tokenizer, liked, seed, 4)
      const ranked = await start(backend).add(":").rank(choices, { suffix: "." })
      expect(new Set(backend.calls.map(String)).size).toBe(backend.calls.length)
      for (const { option, logProb } of ranked) {
        expect(logProb).toBeCloseTo(await slowLogProb(backend, tokenizer.encode(`:${option}.`), 1), 3)
      }
    }),
  ))
