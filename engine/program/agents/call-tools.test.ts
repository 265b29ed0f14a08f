import { expect, test } from "vitest"
import * as z from "zod"
import { localRunner } from "../../decode/local-runner.ts"
import { calculator, callTools, gen, rules, select, sequence, start, tool } from "../../index.ts"
import { createTokenizer } from "../../models/create-tokenizer.ts"
import { tokenizerFiles } from "../../models/testing/real-tokenizers.ts"
import { countsOf, snapshotsOf } from "../../run/counts.ts"
import { scripted, toyTokenizer } from "../../testing/scripted.ts"
import { open } from "../../workspace/testing/open.ts"

const [json, config] = tokenizerFiles("qwen3")
// Qwen3's template and control tokens, on single bytes.
const vocab = Object.fromEntries(Object.entries<number>(json.model.vocab).slice(0, 256))
const added_tokens = json.added_tokens.map((token, index) => ({ ...token, id: 256 + index }))
const tokenizer = createTokenizer({ ...json, added_tokens, model: { ...json.model, vocab, merges: [] } }, config)

const call = (name: string, args: object) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(args).replaceAll('":', '": ')}}\n</tool_call>`

/** A model that writes one of these in each of its turns, and the last again after that. */
function replying(replies: string[], contextLength = 8192) {
  const wish = (text: string) => {
    const turns = text.split("<|im_start|>assistant\n").slice(1)
    const written = turns.at(-1)!.split("</think>\n\n").at(-1)!
    const reply = replies[Math.min(turns.length, replies.length) - 1]
    const next = reply.startsWith(written) ? /^(<\/?tool_call>|[^])/.exec(reply.slice(written.length))?.[0] : undefined
    return [next ?? [], "<|im_end|>"].flat()
  }
  return scripted(tokenizer, wish, contextLength)
}
const ask = (replies: string[], options, contextLength?: number) =>
  callTools(start(replying(replies, contextLength)).user("Go."), options)
const SUM = call("calculator", { expression: "6 * 7" })

test.each<[string, object, object, unknown]>([
  ["a union", z.union([z.string(), z.int()]), { input: 5 }, 5],
  ["an object or null", z.object({ a: z.int() }).nullable(), { input: null }, null],
  ["a bare enum", { enum: ["a", "b"] }, { input: "b" }, "b"],
  ["a reference", { $ref: "#/$defs/n", $defs: { n: { type: "integer" } } }, { input: 5 }, 5],
  ["a union of objects", z.union([z.object({ a: z.int() }), z.object({ b: z.int() })]), { b: 1 }, { b: 1 }],
])("the arguments are an object where the parameters are %s", async (_, parameters, args, value) => {
  const echo = tool({ name: "echo", description: "Echoes.", parameters, run: (given) => [given] })
  const [, { tool_calls }, result] = (await ask([call("echo", args), "Done."], { tools: [echo] })).messages
  expect([tool_calls![0].function.arguments, result.content].map((text) => JSON.parse(text))).toEqual([args, [value]])
})

test.each([{}, { properties: {} }])("a model cannot give %j a value that is no object", async (parameters) => {
  const echo = tool({ name: "echo", description: "Echoes.", parameters, run: (given) => given })
  const model = start(scripted(tokenizer, () => ["<|im_end|>", "}", "t", "{"]))
  const lm = await callTools(model.user("Go."), { tools: [echo], choice: "echo", maxSteps: 1 })
  expect(lm.messages[2].content).toBe("{}")
})

test("references follow a schema that is listed under input", async () => {
  const parameters = { type: "array", items: { $ref: "#/$defs/n" }, $defs: { n: { type: "integer" } } }
  const lm = await ask(["No."], { tools: [tool({ name: "sum", description: "Adds.", parameters, run: () => 0 })] })
  expect(lm.tokens.map(({ raw, text }) => raw ?? text).join("")).toContain('"#/properties/input/$defs/n"')
})

test("history leaves out parts that are reasoning", async () => {
  const content = [
    { type: "reasoning", text: "Hm." },
    { type: "text", text: "Hi." },
  ]
  expect((await start(replying([])).history([{ role: "assistant", content }])).text).toBe("Hi.")
})

test("words before a call are kept, and are not the answer", async () => {
  const lm = await ask([`Let me see.\n${SUM}`, "42."], { tools: [calculator] })
  expect(lm.messages.map(({ content }) => content)).toEqual(["Go.", "Let me see.", "42", "42."])
  expect(lm.variables).toEqual({ answer: "42." })
})

test("after maxSteps the model must answer, and a required call holds for its first turn", async () => {
  const eager = await ask([SUM], { tools: [calculator], maxSteps: 2 })
  expect(eager.messages.map(({ role }) => role).join()).toBe("user,assistant,tool,assistant,tool,assistant")
  const ping = tool({ name: "ping", description: "Pings.", run: () => {} })
  const unwilling = await ask(["No."], { tools: [ping], choice: "required" })
  expect(unwilling.messages.slice(2).map(({ content }) => content)).toEqual(["Done.", "No."])
})

test("an error is a result, and a long result is cut to leave room for the answer", async () => {
  const fails = tool({ name: "fails", description: "Fails.", run: () => Promise.reject(new Error("No luck.")) })
  const long = tool({ name: "long", description: "Goes on.", run: () => "word ".repeat(9999) })
  const lm = await ask([`${call("fails", {})}\n${call("long", {})}`, "Well."], { tools: [fails, long] }, 2500)
  expect(lm.messages.slice(2).map(({ content }) => content)).toEqual([
    "Error: No luck.",
    expect.stringMatching(/^word .*more characters trimmed\]$/),
    "Well.",
  ])
})

test("parameters may be a grammar, or a schema of something other than an object", async () => {
  const parameters = rules({ list: (r) => select(["x", sequence("(", r.list, ")")]) })
  const nest = tool({ name: "nest", description: "Nests.", parameters, run: (text) => text })
  const half = tool({ name: "half", description: "Halves.", parameters: z.int(), run: (n) => n / 2 })
  const calls = `${call("nest", { input: "((x))" })}\n${call("half", { input: 8 })}`
  const lm = await ask([calls, "Done."], { tools: [nest, half] })
  expect(lm.messages.slice(2, 4).map(({ content }) => content)).toEqual(["((x))", "4"])
})

test("a run with calls is counted, and replayed after a reload with no model", async () => {
  const backend = replying([SUM, "42."])
  const cells = [
    'const lm = await callTools(model.user("Go."), { tools: [calculator] })',
    'lm.get("answer") + lm.messages.length',
  ]
  const book = open(cells, { runner: localRunner(backend) })
  const run = await book.run(0)
  const { given, forced, generated } = countsOf(run)
  expect(given + forced + generated).toBe(snapshotsOf(run).get(run.nodes.at(-1)!.id)!.transcript.tokens!.size)

  backend.calls.length = 0
  const again = book.reload({ runner: localRunner(backend) })
  await again.run(1)
  expect([again.valueOf(1), backend.calls.length]).toEqual(["42.4", 0])
})

test.each([
  [() => callTools(start(scripted(toyTokenizer(), [])).user("Hi"), { tools: [calculator] }), "Use react()"],
  [() => callTools(start(replying([""])).add("Hi"), { tools: [calculator] }), "needs a conversation"],
  [() => ask([""], { tools: [calculator], choice: "abacus" }), 'or one of "calculator", not "abacus"'],
  [() => ask([""], { tools: [calculator] }, 200), "The context is full"],
  [() => ask([SUM], { tools: [calculator], maxTokens: 3 }), "Raise the maxTokens of callTools()"],
  [() => ask(["42."], { tools: [calculator] }).explain("answer"), "with tools"],
])("refusal %#", async (run, message) => {
  await expect((async () => await run())()).rejects.toThrow(message)
})

test("a history of plain turns is those turns, on a model with no tools too", async () => {
  const model = start(scripted(toyTokenizer(), []))
  const messages = [
    { role: "developer", content: "Be brief." },
    { role: "user", content: [{ type: "text", text: "Hi" }] },
    { role: "assistant", content: "Hello.", tool_calls: null },
  ]
  expect((await model.history(messages).user("Bye").assistant(gen())).tokens.map(({ id }) => id)).toEqual(
    (await model.system("Be brief.").user("Hi").assistant("Hello.").user("Bye").assistant(gen())).tokens.map(
      ({ id }) => id,
    ),
  )
})

test.each([
  ["Hi", "must be a list of messages"],
  [[{ role: "robot" }], "messages[0].role must be"],
  [[{ role: "user", content: [{ type: "image_url" }] }], "messages[0].content[0] is not text"],
  [[{ role: "tool", content: "3" }], "no such call left to answer"],
  [[{ role: "assistant", tool_calls: [{ function: { name: "a", arguments: "{" } }] }], "must be a JSON object"],
])("history(%j) is refused", async (messages, message) => {
  await expect(start(replying([""])).history(messages as never)).rejects.toThrow(message)
})
