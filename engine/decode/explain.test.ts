import { expect, test } from "vitest"
import { gen, json, regex, select, start } from "../index.ts"
import { nodesOf } from "../program/index.ts"
import { END, scripted, toyTokenizer } from "../testing/scripted.ts"
import { explain } from "./explain.ts"

/** Explains the model's first choice at the last draw, from the trace as it would be stored. */
async function refusal(wishes, ...parts) {
  const words = wishes.flat().filter((word) => word !== END)
  const lm = await start(scripted(toyTokenizer(words), wishes)).add(...parts)
  const segment = JSON.parse(JSON.stringify(nodesOf(lm).at(-1).segment))
  const drawn = [...segment.tokens, ...segment.dropped.map(({ token }) => token)]
  const token = drawn.find(({ draw }) => draw === wishes.length - 1)
  return explain(segment, token, token.candidates[0])
}

test("it names the character, what was expected and who said so", async () => {
  expect(await refusal([["Yeah", "No"]], select(["Yes", "No"], { name: "answer" }), ", because")).toEqual({
    fits: "Ye",
    offending: "a",
    rest: "h",
    expected: ['"s"'],
    sources: [{ kind: "select", name: "answer" }],
  })
  expect((await refusal([["é", "No"]], select(["Yes", "No", "è"]), "!")).expected).toEqual(['"Yes"', '"No"', '"è"'])
})

test("options that start alike are spelled out", async () => {
  expect((await refusal([["x", "a"]], select(["arid", "temperate", "tropical"]))).expected.join()).toBe(
    '"arid","temperate","tropical"',
  )
})

test("no option is cut, however many there are and however they are written", async () => {
  const colours = ["amber", "black", "blue", "brown", "cyan", "dark blue", "dark red", "green", "pink", "purple", "青"]
  const quoted = colours.map((colour) => JSON.stringify(colour))
  const expected = async (...parts) => (await refusal([["?", "g"]], ...parts)).expected
  expect(await expected(select([...colours, "bluer"]))).toEqual([...quoted, '"bluer"'])
  expect(await expected(regex(new RegExp(colours.join("|"), "u")))).toEqual(quoted)
  expect(await expected(json({ enum: colours }))).toEqual(colours.map((colour) => JSON.stringify(`${colour}"`)))
  const many = await expected(select(["g", ...Array.from({ length: 500 }, (_, index) => `item ${index}`)]))
  expect(many.slice(-2)).toEqual(['"item 10"', "489 more"])
})

test("it follows stops and end tokens on the way", async () => {
  const parts = [gen({ stop: "." }), ";", gen({ stop: "." }), ";", regex(/\d+/)]
  expect(await refusal(["a", "b.c", "d", END, "1", "2é"], ...parts)).toMatchObject({
    fits: "2",
    offending: "é",
    expected: ["0-9", "the end"],
    sources: [{ kind: "regex", pattern: "\\d+" }],
  })
})

test("held-back text has to be spelled first", async () => {
  expect(await refusal([["\n", " ebb"]], "Tide: ", select(["ebb", "flood"]))).toMatchObject({
    offending: "\n",
    expected: ['" "'],
    sources: [{ kind: "literal" }],
  })
})

test("an end token that comes too early", async () => {
  expect(await refusal(["a", [END, "b"]], regex(/[^"]{2}/))).toMatchObject({
    offending: END,
    expected: ['any printable character but "\\""'],
  })
})

test("a schema gives its path", async () => {
  const schema = { type: "object", properties: { age: { type: "integer" } }, required: ["age"] }
  const { sources } = await refusal([["x", "4}"]], json(schema, { whitespace: "compact" }))
  expect(sources).toEqual([{ kind: "json", path: expect.stringContaining("age") }])
})

test("an allowed candidate needs no explanation", async () => {
  expect(await refusal(["No"], select(["Yes", "No"]))).toBeUndefined()
})
