// Against a real Ollama.
import { afterAll, beforeAll, expect, test } from "vitest"
import { z } from "zod"
import { calculator, callTools, gen, json, regex, select } from "../index.ts"
import { connect, startOnServer } from "./index.ts"
import { startOllama } from "./testing/real-servers.ts"
import { expectToolCall } from "./testing/weather.ts"

// The template that Ollama picks for this model closes the last turn, and so does Gemma 4's renderer.
const [plain, gemma] = ["hf.co/test/plain:bf16", "hf.co/test/gemma"]
const WITH_TOOLS = `TEMPLATE """{{ if .Tools }}<|im_start|>system
{{ .Tools }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""`
let server, model

beforeAll(async () => {
  server = await startOllama({ [plain]: "", [gemma]: "RENDERER gemma4", tools: WITH_TOOLS })
  model = await startOnServer({ url: server.url, model: plain })
}, 900_000)

afterAll(() => server?.stop())

test("it continues a half-written turn from its exact text, whatever the template does", async () => {
  const lm = await model.user`What is the capital of France?`
    .assistant`The capital of France is ${gen({ name: "city", stop: "." })}. So it is ${select(["Paris", "Rome"])}.`
  expect(lm.get("city")).toBe("Paris")
  expect(lm.tokens.find(({ text }) => text === " Paris").candidates).toHaveLength(10)
  expect((await model.assistant(gen({ maxTokens: 1 }))).text).not.toBe("")
  const closing = await startOnServer({ url: server.url, model: gemma })
  for (const each of [model, closing]) {
    const list = await each.user`List fruits.`.assistant("1. Apple\n2. Pear\n", gen({ name: "next", maxTokens: 2 }))
    expect(list.get("next")).toBe("3.")
  }
})

test("it follows patterns that its converter could not read as they are written", async () => {
  for (const pattern of [/\d{4}-\d\d/, /"\w{1,5}?"\n[^\W\d]\.\\/, /\p{Lu}\/😀\s\S{1,3}/u]) {
    expect((await model.user`Hi`.assistant(regex(pattern, { name: "text" }))).get("text")).toMatch(pattern)
  }
  const Person = z.object({ born: z.iso.date(), name: z.string().max(5000) })
  const lm = await model.user`Ida was born on 1990-01-02.`.assistant(json(Person, { name: "person" }))
  expect(Person.safeParse(lm.get("person")).success).toBe(true)
})

test("it takes the penalties", async () => {
  const next = async (options) => (await model.add("a b ".repeat(8), "a", gen({ maxTokens: 6, ...options }))).text
  const usual = await next({})
  for (const option of ["repetitionPenalty", "presencePenalty", "frequencyPenalty"]) {
    expect(await next({ [option]: 20 })).not.toBe(usual)
  }
})

test("its kind and context are known, a longer prompt is not cut, and the context can be set", async () => {
  const settings = { url: server.url, model: plain }
  expect(await connect(settings)).toMatchObject({ kind: "ollama", contextLength: 512 })
  const long = (lm) => lm.user("7 ".repeat(300)).assistant(gen({ maxTokens: 1 }))
  await expect(long(model)).rejects.toMatchObject({ code: "context-full" })
  await expect(model.add("7 ".repeat(250), gen())).rejects.toMatchObject({ code: "context-full" })
  expect(await connect({ ...settings, contextLength: 1024 })).toMatchObject({ contextLength: 1024 })
  await long(await startOnServer({ ...settings, contextLength: 1024 }))
})

test("it calls a tool through its own format, and a model with none is told of react", async () => {
  await expectToolCall(await startOnServer({ url: server.url, model: "tools", contextLength: 2048 }), "auto")
  await expect(callTools(model.user("Hi"), { tools: [calculator] })).rejects.toThrow("Use react()")
})
