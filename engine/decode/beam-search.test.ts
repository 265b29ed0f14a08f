import fc from "fast-check"
import { expect, test } from "vitest"
import { gen, json, regex, select, sequence, start } from "../index.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { slowLogProb, whimsicalModel } from "../testing/whimsical.ts"

const words = ["ab", "ba", "aa", "abé", "é", "bb", " a", " b", "a.", [0x62, 0xc3]]
const tokenizer = toyTokenizer(words)
const liked = [0x61, 0x62, 0x20, 0x2e, ...words.map((_, index) => 256 + index)]
const text = fc.string({ unit: fc.constantFrom("a", "b", "é", "è", " "), maxLength: 3 })
const slots = fc.array(fc.uniqueArray(text, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 })
const figures = (results) => results.map(({ state, logProb }) => [state.text, Number(Math.exp(logProb).toFixed(4))])

async function equalsBruteForce(backend, choices, count) {
  const joined = choices.reduce((starts, options) => starts.flatMap((a) => options.map((b) => a + b)), [""])
  const all = new Map()
  for (const each of joined) all.set(`${each}.`, await slowLogProb(backend, backend.tokenizer.encode(`:${each}.`), 1))
  const expected = [...all.values()].sort((a, b) => b - a).slice(0, count)

  const grammar = sequence(...choices.map((options) => select(options)), ".", { name: "all" })
  const found = await start(backend).add(":").best(grammar, { beam: all.size, count })
  expect(found.map(({ logProb }) => logProb)).toEqual(expected.map((logProb) => expect.closeTo(logProb, 3)))
  for (const { state, logProb } of found) expect(logProb).toBeCloseTo(all.get(state.get("all")), 3)
  expect(new Set(found.map(({ state }) => state.text)).size).toBe(found.length)
}

test("with a beam as wide as a finite grammar, it equals brute force", () =>
  fc.assert(
    fc.asyncProperty(slots, fc.nat(), (choices, seed) =>
      equalsBruteForce(whimsicalModel(tokenizer, liked, seed, 4), choices),
    ),
  ))

// Where words overlap, a text's tokens may not start with those of its forced start, and the search may rate it too low.
test("it does so too where it stops at the first few", () => {
  const plain = toyTokenizer([" a", " b", " ab", "é", " aé"])
  return fc.assert(
    fc.asyncProperty(slots, fc.nat(), fc.integer({ min: 1, max: 3 }), (choices, seed, count) =>
      equalsBruteForce(whimsicalModel(plain, liked.slice(0, 9), seed, 4), choices, count),
    ),
  )
})

test("any beam gives as many texts of the grammar, best first", () =>
  fc.assert(
    fc.asyncProperty(fc.nat(), fc.integer({ min: 1, max: 4 }), async (seed, beam) => {
      const found = await start(whimsicalModel(tokenizer, liked, seed, 4)).best(regex(/[abé ]{5}\./), { beam })
      expect(new Set(found.map(({ state }) => state.text)).size).toBe(beam)
      for (const { state } of found) expect(state.text).toMatch(/^[abé ]{5}\.$/)
      expect(found).toEqual(found.toSorted((a, b) => b.logProb - a.logProb))
    }),
    { numRuns: 30 },
  ))

const garden = () =>
  scripted(
    toyTokenizer(),
    (text) =>
      ({ "": { a: 0.6, b: 0.4 }, a: { x: 0.4, y: 0.35, ".": 0.25 }, b: { x: 0.9, ".": 0.1 } })[text] ?? { ".": 1 },
  )

test("it finds what token by token misses, and counts the stop", async () => {
  const grammar = gen({ name: "g", stop: "." })
  expect((await start(garden()).add(grammar)).text).toBe("ax")
  const found = await start(garden()).best(grammar, { count: 4 })
  expect(figures(found)).toEqual([
    ["bx", 0.36],
    ["ax", 0.24],
    ["ay", 0.21],
    ["a", 0.15],
  ])
  expect(found[0].state.info("g").finish).toBe("stop")
  expect(found[0].state.tokens[0]).toMatchObject({ origin: "generated", candidates: { 0: { text: "a" } } })
})

test("a text that could go on is counted net of going on", async () => {
  expect(figures(await start(garden()).best(regex(/[ab]x?/), { count: 4 })).sort()).toEqual([
    ["a", 0.36],
    ["ax", 0.24],
    ["b", 0.04],
    ["bx", 0.36],
  ])
})

test("the prompt's own tokens do not count, even where they were healed", async () => {
  const backend = scripted(toyTokenizer(["is", "isn"]), (text) =>
    text === "is" ? { "!": 0.5, "?": 0.4 } : { is: 0.1, x: 0.9 },
  )
  const [{ state, logProb }] = await start(backend).add("is").best(regex(/n|!/), { count: 1 })
  expect([state.text, Math.exp(logProb)]).toEqual(["is!", expect.closeTo(0.5 / 0.9, 4)])
})

test("captures are parsed, and limits, bad settings and Stop are errors", async () => {
  const model = start(whimsicalModel(tokenizer, liked, 1))
  const found = await model.best(json({ enum: [1, "a", null] }, { name: "value" }))
  expect(new Set(found.map(({ state }) => state.get("value")))).toEqual(new Set([1, "a", null]))
  await expect(model.best(regex(/[a-z]{40}/, { maxTokens: 2 }))).rejects.toMatchObject({ code: "max-tokens" })
  await expect(model.best(gen(), { beam: 0 })).rejects.toThrow("from 1 to 1000")

  const controller = new AbortController()
  const backend = scripted(tokenizer, (text) => (text.length > 3 && controller.abort()) || "x")
  await expect(start(backend, controller).best(gen())).rejects.toMatchObject({ code: "aborted" })
})
