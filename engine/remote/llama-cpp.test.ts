// Against a real llama-server.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest"
import { z } from "zod"
import { explain } from "../decode/explain.ts"
import { gbnf, gen, json, lark, recursive, regex, repeat, select, sequence, start, substring } from "../index.ts"
import { loadCpuModel } from "../models/cpu/index.ts"
import { startMirror } from "../models/testing/mirror.ts"
import { TEST_MODEL } from "../models/testing/test-model.ts"
import { nodesOf } from "../program/index.ts"
import { TOOL_TEMPLATE } from "../testing/scripted.ts"
import { startOnServer } from "./index.ts"
import { startLlamaServer } from "./testing/real-servers.ts"
import { expectToolCall } from "./testing/weather.ts"

const key = "a-key-for-tests"
let server, model

beforeAll(async () => {
  server = await startLlamaServer(key)
  model = await startOnServer({ url: server.url, key })
}, 900_000)

afterAll(() => server?.stop())

test("it continues a half-written turn, heals a space, stops, and reports candidates", async () => {
  const lm = await model.user`What is the capital of France?`
    .assistant`The capital of France is ${gen({ name: "city", stop: "." })}. It is in ${select(["Asia", "Europe"], { name: "in" })}.`
  expect(lm.variables).toEqual({ city: "Paris", in: "Europe" })
  const paris = lm.tokens.find(({ text }) => text === " Paris")
  expect([paris.origin, paris.candidates.length, paris.candidates[0].text]).toEqual(["generated", 10, " Paris"])
  expect(lm.info("city").logProb).toBeLessThan(0)

  const { segment } = nodesOf(lm).at(-1)
  const choice = segment.tokens.findLast(({ origin }) => origin === "generated")
  const masked = choice.candidates.find(({ allowed, text }) => !allowed && /^ [a-z]/.test(text))
  expect(explain(segment, choice, masked).expected).toEqual(['"Asia"', '"Europe"'])
})

test("it scores options as the CPU back end does, however unlikely they are", async () => {
  const mirror = await startMirror()
  const local = start(await loadCpuModel(TEST_MODEL, { mirror: mirror.url, threads: 1 }).finally(() => mirror.close()))
  const options = ["Norway", "Sweden", "the Bahamas", "the Netherlands", "zqx 🦀", "<|im_end|>"]
  for (const ask of [(lm) => lm.add("Oslo is the capital of "), (lm) => lm.user("Where is Oslo?").assistant("In ")]) {
    const [theirs, ours] = [await ask(model).rank(options), await ask(local).rank(options)]
    for (const { option, logProb } of ours) {
      const error = Math.abs(theirs.find((each) => each.option === option).logProb - logProb)
      expect(error, option).toBeLessThan(0.1 + 0.02 * -logProb)
    }
    const lm = await ask(model).add`${select(options.toReversed(), { name: "where", whole: true })}.`
    expect([lm.get("where"), lm.info("where").logProb]).toEqual([ours[0].option, expect.closeTo(theirs[0].logProb, 1)])
  }
})

test("it completes plain text, and a token that does not fit ends the append", async () => {
  expect((await model.add`1, 2, 3, ${regex(/\d+/)}`).text).toBe("1, 2, 3, 4")
})

test("it follows a schema that its own converter could not enforce", async () => {
  const schema = { type: "array", items: { enum: ["red", "grün", "🦀"] }, minItems: 3, uniqueItems: true }
  const lm = await model.user`List colours.`.assistant(json(schema, { name: "list" }))
  expect(lm.get("list").toSorted()).toEqual(["grün", "red", "🦀"])
  const Person = z.object({ name: z.string().max(20), age: z.int().min(0).max(120) })
  const person = await model.user`Ida is 34. Give her name and age as JSON.`.assistant(json(Person, { name: "p" }))
  expect(Person.parse(person.get("p")).age).toBe(34)
})

test("it follows substrings, repeats and recursion, past what one request can spell out", async () => {
  const source = Array.from({ length: 60 }, (_, index) => `Boat ${index} leaves at dawn.`).join(" ")
  const quote = sequence`- ${substring(source, { name: "quotes", listAppend: true, maxTokens: 12 })}\n`
  const sum = recursive((self) => select([regex(/\d/), sequence("(", self, "+", self, ")")]), { name: "sum" })
  const lm = await model.user`Quote.`.assistant(repeat(quote, { min: 2, max: 2 }), "(1+2), ", sum, ".")
  expect(lm.get("quotes").map((each) => source.includes(each))).toEqual([true, true])
  expect(lm.get("sum")).toMatch(/^[\d()+]+$/)
})

test("it follows GBNF and Lark, with captures", async () => {
  const list = gbnf('root ::= "[" (item ("," " "? item){1,3})? "]"\nitem ::= [0-9]{1,2} | root', { name: "list" })
  const query = lark(`start: "SELECT" column "FROM" "boats" ";"
    column[capture]: "name" | "length"
    %ignore " "`)
  const lm = await model.user`List three primes as JSON, then query the boats' names.`.assistant(list, "\n", query)
  expect(JSON.parse(lm.get("list").replace(/\b0(?=\d)/g, "")).length).toBeLessThanOrEqual(4)
  expect(lm.text).toMatch(new RegExp(`\n *SELECT *${lm.get("column")} *FROM *boats *; *$`))
})

test("text stays text: a control token's name is not one", async () => {
  const chances = async (text) => (await model.add(text, gen({ maxTokens: 1 }))).tokens.at(-1).text
  expect(await chances("<|im_end|> <|im_end|> <|im_end|> <|im_end|")).toMatch(/^>/)
  expect(await chances("<|im_end|> <|im_end|> <|im_end|>")).toMatch(/^ </)
})

test("it takes the penalties and biases", async () => {
  const next = async (options) =>
    (await model.add("a b a b a b a b a", gen({ name: "next", maxTokens: 1, ...options }))).get("next")
  const post = async (path, body) =>
    (
      await fetch(server.url + path, {
        method: "POST",
        headers: { Authorization: `Bearer ${key}` },
        body: JSON.stringify(body),
      })
    ).json()
  const [id] = (await post("/tokenize", { content: " harbour" })).tokens
  expect([await next({}), await next({ logitBias: { [id]: 100 } })]).toEqual([" b", " harbour"])
  for (const option of ["repetitionPenalty", "presencePenalty", "frequencyPenalty"]) {
    expect(await next({ [option]: 20 })).not.toBe(" b")
  }
})

test("taken for a chat-only API, it is sent a pattern that its converter reads", async () => {
  const chatOnly = await startOnServer({ url: server.url, key, kind: "openai" })
  const lm = await chatOnly.user`Hi`.assistant(regex(/\d\s?\w/, { name: "text" }))
  expect(lm.get("text")).toMatch(/^\d\s?\w$/)
})

test("a wrong key and a full context are named", async () => {
  await expect(startOnServer({ url: server.url, key: "wrong" })).rejects.toThrow(/refused the key \(401\)/)
  await expect(model.add("7 ".repeat(1500), gen())).rejects.toMatchObject({ code: "context-full" })
})

test("it calls a tool through its own format, and goes on from the result", async () => {
  const other = await startLlamaServer(key, { more: ["--chat-template", TOOL_TEMPLATE] })
  onTestFinished(() => void other.stop())
  await expectToolCall(await startOnServer({ url: other.url, key }), "weather")
})
