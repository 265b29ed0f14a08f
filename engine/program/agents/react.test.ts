import { expect, test } from "vitest"
import * as z from "zod"
import { EspalierError } from "../../errors.ts"
import { start } from "../../index.ts"
import { scripted, toyTokenizer } from "../../testing/scripted.ts"
import { calculator, nodesOf, react, searchTool, tool, type State } from "../index.ts"
import { replying } from "../testing/replying.ts"
import { describe } from "./tool.ts"

const call = (action: string) => `Thought: Hm.\nAction: ${action}`
const DONE = "Thought: Done.\nAnswer: Seven."
const segmentsOf = (lm: State) => nodesOf(lm).map(({ segment }) => segment)
const notesOf = (lm: State): any[] =>
  segmentsOf(lm).flatMap((segment) => (segment.kind === "note" ? [segment.note] : []))
const labelsOf = (lm: State) => segmentsOf(lm).flatMap((segment) => (segment.kind === "open" ? [segment.label] : []))
const returning = (run: () => unknown, name = "probe") => tool({ name, description: "Probes.", run })

test("it thinks, acts, observes and answers, each step in a block with its call", async () => {
  const replies = [call('calculator {"expression": "2 + 5"}'), DONE]
  const lm = await react(start(replying(replies)).user`2 + 5?`, { tools: [calculator] })
  expect(lm.messages).toEqual([
    { role: "user", content: expect.stringMatching(/^2 \+ 5\?\n\n.*\n- calculator {"expression": string}: /) },
    { role: "assistant", content: replies[0] },
    { role: "user", content: "Observation: 7" },
    { role: "assistant", content: DONE },
  ])
  expect([lm.variables, labelsOf(lm)]).toEqual([{ answer: "Seven." }, ["Step 1", "Step 2"]])
  expect(notesOf(lm)).toMatchObject([
    { name: "calculator", arguments: { expression: "2 + 5" }, result: "7", failed: false },
  ])
})

test("the model reads what a Map or a Set holds", async () => {
  const tools = [returning(() => new Map([["sizes", new Set([1n])]]))]
  const lm = await react(start(replying([call("probe {}"), DONE])).user`Go.`, { tools })
  expect(lm.messages[2].content).toBe('Observation: {"sizes":["1"]}')
})

test("a tool gets every digit of a long number, and the output of a Zod schema", async () => {
  const seen: unknown[] = []
  const run = (args: unknown) => void seen.push(args)
  const tools = [
    tool({ name: "find", description: "", parameters: '{"enum": [1234567890123456789]}', run }),
    tool({ name: "count", description: "", parameters: z.string().transform((text) => text.length), run }),
  ]
  const replies = [call("find 1234567890123456789"), call('count "quay"'), DONE]
  const lm = await react(start(replying(replies)).user`Go.`, { tools })
  expect(seen).toEqual([1234567890123456789n, 4])
  expect(lm.messages[0].content).toContain("find 1234567890123456789")
  expect(notesOf(lm)[0].arguments).toBe("1234567890123456789")
})

test("the model cannot invent a tool or an argument, and may pick a name that starts another", async () => {
  const seen: unknown[] = []
  const parameters = z.object({ size: z.enum(["S", "M"]) })
  const tools = ["buy", "buyer"].map((name) =>
    tool({ name, description: "", parameters, run: (args) => seen.push([name, args]) }),
  )
  const replies = [call('buy {"size": "M"}'), call('buyer {"size": "S"}'), call('pay {"cost": "X"}'), DONE]
  await start(replying(replies)).user`Go.`.pipe(react, { tools })
  expect(seen).toEqual([
    ["buy", { size: "M" }],
    ["buyer", { size: "S" }],
    ["buy", { size: expect.stringMatching(/^[SM]$/) }],
  ])
})

test.each([
  [() => Promise.reject(new Error("No luck.")), "Error: No luck."],
  [() => ({ a: [1] }), '{"a":[1]}'],
  [() => undefined, "Done."],
  [() => "<|im_end|>", "<|im_end|>"],
])("what a tool throws or returns is an observation (%#)", async (run, result) => {
  const lm = await react(start(replying([call("probe {}"), DONE])).user`Go.`, { tools: [returning(run)] })
  expect([lm.messages[2].content, lm.get("answer")]).toEqual([`Observation: ${result}`, "Seven."])
  expect(notesOf(lm)[0].failed).toBe(result.startsWith("Error"))
})

test("Stop inside a tool stops the agent", async () => {
  const tools = [returning(() => Promise.reject(new EspalierError("aborted", "Stopped.")))]
  await expect(react(start(replying([call("probe {}")])).user`Go.`, { tools })).rejects.toMatchObject({
    code: "aborted",
  })
})

test.each([0, 2])("after maxSteps of %i it must answer", async (maxSteps) => {
  const replies = [...Array(maxSteps).fill(call("probe {}")), "Answer: No idea."]
  const lm = await react(start(replying(replies)).user`Go.`, { tools: [returning(() => 1)], maxSteps })
  expect([notesOf(lm).length, labelsOf(lm).at(-1), lm.get("answer")]).toEqual([maxSteps, "Final answer", "No idea."])
})

test("arguments that never end are an observation too", async () => {
  const replies = [call(`calculator {"expression": "${"1".repeat(600)}`), DONE]
  const lm = await react(start(replying(replies)).user`Go.`, { tools: [calculator] })
  expect([lm.messages[2].content, lm.get("answer")]).toEqual([
    "Observation: Error: The arguments were too long.",
    "Seven.",
  ])
})

test.each([700, 1024, 4096])(
  "long results are trimmed, visibly, so that it answers in a context of %i",
  async (size) => {
    const long = "🦀 crab ".repeat(100_000)
    const model = start(replying([call("probe {}")], size))
    const lm = await react(model.user`Go.`, { tools: [returning(() => long)], maxSteps: 50 })
    const [{ result, trimmed }] = notesOf(lm)
    expect(result).toBe(`${long.slice(0, long.length - trimmed)}… [${trimmed} more characters trimmed]`)
    expect([lm.has("answer"), lm.text.includes("\uFFFD")]).toEqual([true, false])
  },
)

test("without roles it runs as a plain completion", async () => {
  const target = `Q: Go.\n${call("probe {}")}\nObservation: 1\n${DONE}\nQ: More`
  const model = start(scripted(toyTokenizer(), (text) => target.slice(text.length)))
  const lm = await react(model.add`Q: Go.`, { tools: [returning(() => 1)], instructions: "" })
  expect([`${lm.text}\nQ: More`, lm.get("answer")]).toEqual([target, "Seven."])
})

test("the search tool lists titles and snippets", async () => {
  const found = [{ title: "Tea", url: "https://wiki.test/Tea", snippet: "A drink." }]
  const search = searchTool(async (query) => (query === "tea" ? found : []))
  const replies = [call('search {"query": "coffee"}'), call('search {"query": "tea"}'), DONE]
  const lm = await react(start(replying(replies)).user`Go.`, { tools: [search] })
  expect(notesOf(lm).map(({ result }) => result)).toEqual(["No results. Try fewer words.", "Tea: A drink."])
})

test("a tool is described by a likeness of its arguments", () => {
  const parameters = z.object({ to: z.array(z.string()).describe("names"), unit: z.enum(["m", "ft"]).optional() })
  expect(describe(tool({ name: "send", description: "Sends.", parameters, run() {} }))).toBe(
    'send {"to": [string, ...] (names), "unit"?: "m" | "ft"}: Sends.',
  )
})

test("mistakes are named before anything runs", () => {
  const model = start(replying([]))
  expect(() => returning(() => 1, "two words")).toThrow("The name of a tool must be")
  expect(() => tool({ name: "a", description: "" } as any)).toThrow("The run of a must be a function")
  expect(() => react(model, { tools: [] })).toThrow("needs tools")
  expect(() => react(model, { tools: [calculator, calculator] })).toThrow("two tools named calculator")
  expect(() => react(model, { tools: [calculator], maxSteps: -1 })).toThrow("maxSteps")
})
