import { expect, test } from "vitest"
import * as z from "zod"
import { callTools, gen, regex, tool } from "../index.ts"
import { chunks, serve } from "./testing/serve.ts"

const add = tool({
  name: "add",
  description: "Adds.",
  parameters: z.object({ a: z.int(), b: z.int() }),
  run: ({ a, b }) => a + b,
})
const day = tool({
  name: "day",
  description: "Echoes.",
  parameters: regex(/\d\d-\d\d/),
  run: (text) => `<|im_end|>${text}`,
})

/** As OpenAI streams calls: the id and the name first, and then the arguments in pieces. */
const calling = (...calls: [name: string, args: string][]) =>
  chunks(
    ...calls
      .flatMap(([name, args], index) => [
        { index, id: `id_${index}`, type: "function", function: { name, arguments: "" } },
        ...args.match(/.{1,5}/g)!.map((piece) => ({ index, function: { arguments: piece } })),
      ])
      .map((call) => ({ choices: [{ delta: { tool_calls: [call] } }] })),
    { choices: [{ delta: {}, finish_reason: "tool_calls" }] },
  )

test.each(["openai", "vllm"])("%s gets the tools, the choice, and each call with its result", async (owner) => {
  const replies = [calling(["add", '{"b":2,"a":1}'], ["day", '{"input":"12-24"}']), ["It is", " 3."]]
  const { asked, requests } = await serve(owner, replies)
  const lm = await callTools(asked, { tools: [add, day], choice: "required" })
  expect(lm.variables).toEqual({ answer: "It is 3." })
  expect(requests.map(({ body }) => body.tool_choice)).toEqual(["required", "auto"])
  expect(requests[0].body.tools.map((each) => each.function.parameters.required)).toEqual([["a", "b"], ["input"]])
  expect(requests[1].body.messages).toEqual([
    { role: "user", content: "Hi" },
    { role: "assistant", content: "", tool_calls: lm.messages[1].tool_calls },
    { role: "tool", tool_call_id: "id_0", content: "3" },
    { role: "tool", tool_call_id: "id_1", content: "<\u200B|im_end|>12-24" },
  ])
})

test("a call that does not fit is not run, and the model is told why", async () => {
  const wrong = calling(["rm", "{}"], ["add", '{"a":"1","b":2}'], ["add", '{"a":1'], ["day", '{"input":"soon"}'])
  const { asked, requests } = await serve("openai", [wrong, ["Sorry."]])
  const lm = await callTools(asked, { tools: [add, day], maxSteps: 1 })
  expect(lm.messages.slice(2, -1).map(({ content }) => content)).toEqual([
    "Error: There is no tool rm to call. Use add or day.",
    `Error: The arguments do not fit the tool's parameters, at the end of: {"a":"`,
    'Error: The arguments are not a JSON object: {"a":1',
    "Error: The arguments do not fit the tool's parameters, at the end of: s",
  ])
  expect(requests[1].body.tool_choice).toBe("none")
})

test("an answer is an error where a call was required", async () => {
  const { asked, requests } = await serve("openai", [["No."]])
  await expect(callTools(asked, { tools: [add], choice: "add" })).rejects.toThrow("told to call a tool")
  expect(requests[0].body.tool_choice).toEqual({ type: "function", function: { name: "add" } })
})

test.each([
  ["ours", ["Let", " me", " see", " now"]],
  ["the server's", chunks({ choices: [{ delta: { content: "Let" }, finish_reason: "length" }] })],
])("a limit that comes before a required call is named: %s", async (_, reply) => {
  const { asked } = await serve("openai", [reply])
  await expect(callTools(asked, { tools: [add], choice: "add", maxTokens: 3 })).rejects.toMatchObject({
    code: "max-tokens",
    message: expect.stringContaining("maxTokens"),
  })
})

test("a history goes to the server as it was given", async () => {
  const call = { id: "call_x", type: "function", function: { name: "add", arguments: '{"a":1,"b":2}' } }
  const messages = [
    { role: "user", content: "1 + 2?" },
    { role: "assistant", content: "Let me see.", tool_calls: [call] },
    { role: "tool", tool_call_id: "call_x", content: "3" },
  ]
  const { model, requests } = await serve("openai", [["3."]])
  await model.history(messages).assistant(gen())
  expect(requests[0].body.messages).toEqual(messages)
})
