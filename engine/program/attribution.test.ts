import { expect, test } from "vitest"
import { gen, select, sequence, special, start } from "../index.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"

const tokenizer = toyTokenizer([" yes", " no"])
const backend = () =>
  scripted(tokenizer, (text) => {
    const yes = 0.2 * (text.includes("Ripe") ? 4 : 1) * (text.includes("Hard") ? 0.5 : 1)
    return text.endsWith(" yes") ? { "!": 0.5, ".": 0.5 } : { " yes": yes, " no": 1 - yes }
  })
const factors = (effects) => effects.map(({ text, effect }) => [text, Number(Math.exp(effect).toFixed(3))])
const ask = (lm) =>
  lm.system("Be brief.").user("Ripe pear. Hard skin.\n\nEat it?").assistant`So${select([" yes!"], { name: "a" })}`

test("each part's effect is what leaving it out takes from the capture, forced tokens included", async () => {
  const lm = await ask(start(backend())).user("Later text.")
  expect(factors(await lm.explain("a"))).toEqual([
    ["Be brief.", 1],
    ["Ripe pear.", 4],
    ["Hard skin.", 0.5],
    ["Eat it?", 1],
    ["So", 1],
  ])
  expect(factors(await lm.explain("a", { by: "line" }))[1]).toEqual(["Ripe pear. Hard skin.", 2])
  expect(factors(await lm.explain("a", { by: "turn" }))[1]).toEqual(["Ripe pear. Hard skin.\n\nEat it?", 2])
})

test("the model sees what a program without the part would have shown it", async () => {
  const model = backend()
  const lm = await ask(start(model))
  const seen = async (by, written) => {
    await lm.explain("a", { by })
    expect(model.calls.splice(0)).toContainEqual((await written).tokens.map(({ id }) => id))
  }
  await seen("turn", start(model).system("Be brief.").assistant("So"))
  await seen("line", start(model).system("Be brief.").user("Ripe pear. Hard skin.").assistant("So"))
  await seen("sentence", start(model).system("Be brief.").user("Hard skin.\n\nEat it?").assistant("So"))
})

test("a sentence ends at a line break, and not at a title", async () => {
  const lm = await start(backend()).add("Ask Dr. Moss\nIs it ripe? ", gen({ name: "a", maxTokens: 1 }))
  expect((await lm.explain("a")).map(({ text }) => text)).toEqual(["Ask Dr. Moss", "Is it ripe?"])
})

test("a capture in a hidden block, and a block's own text, are explained where they were made", async () => {
  const lm = await start(backend())
    .add("Ripe\nSo")
    .block({ name: "block", hidden: true }, (lm) => lm.add(gen({ name: "a", maxTokens: 1 })))
    .add("\nHard")
  for (const name of ["a", "block"]) {
    expect(factors(await lm.explain(name, { by: "line" }))).toEqual([
      ["Ripe", 4],
      ["So", 1],
    ])
  }
})

test("control tokens stay such, and their names in text stay text", async () => {
  const model = backend()
  const write = (first: string) => start(model).add(first, special("<|sep|>"), "So <|sep|>")
  const lm = await write("Ripe pear. ").add(select([" yes"], { name: "a" }))
  expect(factors(await lm.explain("a"))).toEqual([
    ["Ripe pear.", 4],
    ["So <|sep|>", 1],
  ])
  expect(model.calls).toContainEqual((await write("")).tokens.map(({ id }) => id))
  const marked = await lm.add(sequence("a", special("<|sep|>"), { name: "b" }))
  await expect(marked.explain("b")).rejects.toThrow("control token")
})

test("what cannot be explained says why", async () => {
  const lm = await start(backend())
    .add("a\n".repeat(501), select(["b"], { name: "b" }))
    .block({ name: "talk" }, (lm) => lm.user("a").assistant("b"))
    .set("n", 1)
  await expect(lm.explain("none")).rejects.toMatchObject({ code: "unknown-variable" })
  await expect(lm.explain("n")).rejects.toThrow("was set, not captured")
  await expect(lm.explain("talk")).rejects.toThrow("several turns")
  await expect(lm.explain("b", { by: "page" })).rejects.toThrow('"line" or "sentence" or "turn"')
  await expect(lm.explain("b")).rejects.toMatchObject({ code: "limit" })
})

test("rank divides by a baseline, and keeps the model's own logProb", async () => {
  const model = start(backend())
  const ranked = await model.add("Ripe Hard").rank([" no", " yes"], { baseline: model.add("N/A") })
  expect(ranked).toEqual([
    { option: " yes", probability: expect.closeTo(2 / 2.75, 5), logProb: expect.closeTo(Math.log(0.4), 5) },
    { option: " no", probability: expect.closeTo(0.75 / 2.75, 5), logProb: expect.closeTo(Math.log(0.6), 5) },
  ])
  await expect(model.rank(["a"], { baseline: "N/A" })).rejects.toThrow("must be a state")
})

test("without whole, rank reads only as far as the options differ", async () => {
  const model = backend()
  const ranked = await start(model).add("So").rank([" no way", " yes! Do", " yes. Do"], { whole: false })
  expect(ranked.map(({ probability }) => probability)).toEqual([0.8, 0.1, 0.1].map((share) => expect.closeTo(share, 5)))
  expect(model.calls).toHaveLength(2)
})
