// What each service does in its own way, against stand-ins that follow its source or its documentation.
import { describe, expect, test } from "vitest"
import { gen, json, regex, select } from "../index.ts"
import { connect, startOnServer } from "./index.ts"
import { chunks, fails, serve, serveRoutes } from "./testing/serve.ts"

const says = (content) => ({ choices: [{ delta: { content } }] })
const ends = (finish_reason) => ({ choices: [{ delta: {}, finish_reason }] })
const lastTurn = (lm) => lm.messages.at(-1).content

describe("a reasoning model", () => {
  const words = ["One", " two", " three", " four"]
  /** Its reasoning counts against the limit. It shows in the usage, in the stream, or not at all. */
  const reasons = (count, shown) => (body) => {
    const spent = Math.min(count, body.max_completion_tokens)
    const answer = words.slice(0, body.max_completion_tokens - spent)
    const usage = { choices: [], usage: { completion_tokens_details: { reasoning_tokens: spent } } }
    return chunks(
      ...(shown === "stream" ? [{ choices: [{ delta: { reasoning: "Hm" } }] }] : []),
      ...answer.map(says),
      ends(answer.length < words.length ? "length" : "stop"),
      ...(shown === "usage" && body.stream_options?.include_usage ? [usage] : []),
    )
  }

  test.each([
    [900, "usage"],
    [900, "nowhere"],
    [18, "usage"],
    [18, "stream"],
  ])("that thinks for %i tokens, shown in: %s, is given room", async (count, shown) => {
    const { asked, requests } = await serve("openai", reasons(count, shown))
    expect(lastTurn(await asked.assistant(gen({ maxTokens: 20 })))).toBe("One two three four")
    const short = await asked.assistant(gen({ name: "g", maxTokens: 2 }))
    expect([short.get("g"), short.info("g").finish, requests.length]).toEqual(["One two", "length", 3])
  })

  test("that never gets to its answer is an error, and its reasoning counts in the budget", async () => {
    const { asked } = await serve("openai", reasons(1e6, "usage"), { budget: 40_000 })
    await expect(asked.assistant(gen())).rejects.toMatchObject({
      code: "max-tokens",
      message: expect.stringContaining("hidden reasoning"),
    })
    await expect(asked.assistant(gen())).rejects.toThrow("budget of 40,000")
    const silent = await serve("openai", [chunks({ choices: [{ delta: { reasoning_content: "Hm" } }] }, ends("stop"))])
    await expect(silent.asked.assistant(gen())).rejects.toThrow("only hidden reasoning")
  })

  test("a limit above the model's own is left out", async () => {
    const tooLarge = fails(400, { message: "max_tokens is too large: 50000.", param: "max_tokens" })
    const { asked } = await serve("openai", (body) => (body.max_completion_tokens > 16_384 ? tooLarge : ["ok"]))
    expect(lastTurn(await asked.assistant(gen({ maxTokens: 50_000 })))).toBe("ok")
  })
})

test.each([
  [{ type: "object", required: ["a", "b"] }, '{\n "a":["x, y:",  "z', '{"a": ["x, y:", "z"], "b": 0}'],
  [{ type: "array", minItems: 3 }, '{"value":[12,', "[12, 0, 0]"],
  [{ type: "array", minItems: 1 }, '{"va', "[0]"],
])("JSON that a chat-only server cuts at maxTokens is closed: %j", async (schema, reply, closed) => {
  const { asked, requests } = await serve("openai", [chunks(says(reply), ends("length"))])
  const lm = await asked.assistant(json(schema, { name: "j", maxTokens: 9, onLimit: "close" }))
  expect([lastTurn(lm), lm.info("j").finish, requests[0].body.max_completion_tokens]).toEqual([closed, "length", 9])
})

test("a server that takes a grammar is left at the budget, and the span is closed", async () => {
  const { asked } = await serve("vllm", [["[", "1", ",", " 2", ",", " 3"]])
  const lm = await asked.assistant(json({ type: "array", minItems: 3 }, { maxTokens: 3, onLimit: "close" }))
  expect(lastTurn(lm)).toBe("[1, 0, 0]")
})

test("an unknown server that cannot convert a pattern is sent the rewritten one", async () => {
  const refusal = fails(400, { message: "Failed to initialize samplers: failed to parse grammar" })
  const { asked } = await serve("someone", (body) =>
    JSON.stringify(body).includes("\\d") ? refusal : ['{"value":"7"}'],
  )
  expect(lastTurn(await asked.assistant(regex(/\d/)))).toBe("7")
})

describe("OpenRouter", () => {
  const passesOn = (raw, status = 400) =>
    fails(status, { message: "Provider returned error", code: 400, metadata: { raw, provider_name: "Azure" } })

  test.each([
    JSON.stringify({ error: { message: "No such thing." } }, null, 2),
    JSON.stringify([{ error: { message: "No such thing." } }]),
    { message: "No such thing." },
    "No such thing.",
  ])("the provider's cause is shown: %#", async (raw) => {
    const { asked } = await serve("openai", [passesOn(raw)])
    await expect(asked.assistant(gen())).rejects.toThrow("The server answered (400): Azure: No such thing.")
  })

  test.each([400, 200])(
    "a strict schema that the provider refuses, with status %i, is sent as advice",
    async (status) => {
      const refusal = passesOn(
        JSON.stringify({ error: { message: "No uniqueItems.", param: "response_format" } }),
        status,
      )
      const { asked } = await serve("openai", (body) =>
        body.response_format.json_schema.strict ? refusal : ['{"value":[1]}'],
      )
      expect(lastTurn(await asked.assistant(json({ type: "array", uniqueItems: true })))).toBe("[1]")
    },
  )

  test("the provider's full context is one, and its list gives the length", async () => {
    const { url } = await serveRoutes({
      "/v1/models": () => ({ data: [{ id: "meta/llama:free", context_length: 8192 }] }),
      "/v1/chat/completions": () => passesOn('{"error":{"message":"Too long.","code":"context_length_exceeded"}}'),
    })
    expect(await connect({ url })).toMatchObject({ kind: "openai", contextLength: 8192 })
    await expect((await startOnServer({ url })).assistant(gen())).rejects.toMatchObject({ code: "context-full" })
  })
})

describe("vLLM", () => {
  test.each([
    [32_768, true],
    [7600, true],
    [8192, false],
  ])("with a context of %i, a long prompt is sent once (it can tokenize: %s)", async (max_model_len, tokenizes) => {
    const count = (prompt) => prompt.length / 4
    const { url, sentTo } = await serveRoutes({
      "/v1/models": () => ({ data: [{ id: "big", owned_by: "vllm", max_model_len }] }),
      ...(tokenizes && { "/tokenize": ({ prompt }) => ({ count: count(prompt) }) }),
      "/v1/completions"({ prompt, max_tokens }) {
        const limit = max_tokens ?? 16
        if (count(prompt) + limit > max_model_len) return fails(400, { message: "Past the maximum context length." })
        const tokens = Array.from({ length: Math.min(limit, 100) }, () => ({ choices: [{ text: " sea" }] }))
        return chunks(...tokens, ends(limit < 100 ? "length" : "stop"))
      },
    })
    const lm = await (await startOnServer({ url })).add(" sea".repeat(7000), gen({ name: "g" }))
    expect([lm.get("g"), sentTo("/v1/completions").length]).toEqual([" sea".repeat(100), 1])
  })

  test("its grammar makes it write the whitespace that its template would trim", async () => {
    const { asked, requests } = await serve("vllm", [["\n", "\na"]])
    expect(lastTurn(await asked.assistant("List:\n\n", select(["a", "b"])))).toBe("List:\n\na")
    expect(requests[0].body.structured_outputs.grammar).toContain('root ::= "\\u000a\\u000a" start')
  })
})

describe.each(["vllm", "library"])("a template that trims, on %s,", (owner) => {
  test.each([
    ["\n", ["\n", "-", " a"]],
    ["\n\n", ["\n\n-", " a"]],
    ["\r\n\t", ["\r\n", "\t", "- a"]],
    [" ", [" -", " a"]],
    ["\n", [" -", " a"]],
  ])("neither loses nor doubles %j, whichever append wrote it", async (space, tokens) => {
    const { asked, requests } = await serve(owner, () => tokens)
    const together = await asked.assistant(`List:${space}`, gen({ name: "g" }))
    const apart = await (await asked.assistant(`List:${space}`)).add(gen({ name: "g" }))
    expect([together.get("g"), apart.get("g"), lastTurn(apart)]).toEqual(["- a", "- a", `List:${space}- a`])
    expect(requests.map(({ body }) => body.messages.at(-1).content)).toEqual(["List:", "List:"])
  })
})

describe("Ollama", () => {
  const name = "hf.co/someone/model-GGUF:Q4_K_M"
  const lines =
    (...all) =>
    (response) =>
      response.end(all.map((line) => `${JSON.stringify(line)}\n`).join(""))
  /** Like Gemma 4's renderer, it trims and closes every turn. */
  const render = (messages) =>
    `${messages.map(({ role, content }) => `<${role}>${content.trim()}</>`).join("")}<assistant>`

  async function ollama({ renders = true, show = {}, answer = "- a", done = { done_reason: "stop" } as object } = {}) {
    let isLoaded = false
    const reply = (body, rendered_template, line) => {
      isLoaded = true
      if (body._debug_render_only) return renders ? { _debug_info: { rendered_template } } : { ...line, done: true }
      return lines(line, { done: true, ...done })
    }
    const server = await serveRoutes({
      "/v1/models": () => ({ data: [{ id: name, owned_by: "someone" }] }),
      "/v1/chat/completions": () => chunks(says(answer), ends("stop")),
      "/api/ps": () => ({ models: isLoaded ? [{ name, context_length: 32_768 }] : [] }),
      "/api/show": () => show,
      "/api/version": () => ({ version: "0.24.0" }),
      "/api/chat": (body) => reply(body, render(body.messages), { message: { content: answer } }),
      "/api/generate": (body) => reply(body, body.prompt, { response: answer }),
    })
    return { ...server, model: await startOnServer({ url: server.url }) }
  }

  test("with only hf.co models it is known, and so is its context", async () => {
    const { url, model, sentTo } = await ollama()
    expect(await connect({ url })).toMatchObject({ kind: "ollama", contextLength: 32_768 })
    await model.user("word ".repeat(8000)).assistant(gen({ topK: 3, repetitionPenalty: 1.2 }))
    expect(sentTo("/api/chat")).toMatchObject([{ truncate: false, options: { top_k: 3, repeat_penalty: 1.2 } }])
    await expect(model.assistant(gen({ logitBias: { 1: 5 } }))).rejects.toThrow("cannot sample with logitBias")
  })

  test("a turn that its template would close is continued from the exact text", async () => {
    const { model, sentTo } = await ollama()
    expect(lastTurn(await model.user("Hi").assistant("List:\n", gen()))).toBe("List:\n- a")
    expect(sentTo("/api/generate").at(-1)).toMatchObject({ prompt: "<user>Hi</><assistant>List:\n", raw: true })
  })

  test("a penalty that this version's engine would ignore is refused", async () => {
    const { model } = await ollama({ show: { model_info: { "general.architecture": "gemma3" } } })
    await expect(model.assistant(gen({ presencePenalty: 1 }))).rejects.toThrow("cannot sample with presencePenalty")
  })

  test("an answer that fills the context is an error", async () => {
    const { model } = await ollama({ done: { done_reason: "length", eval_count: 1 } })
    await expect(model.assistant(gen())).rejects.toMatchObject({ code: "context-full" })
  })

  test.each([
    [{ modelfile: "FROM x\nRENDERER gemma4\n" }, false],
    [{ renderer: "glm-4.7" }, false],
    [{ remote_host: "https://ollama.test" }, false],
    [{ template: "{{ range .Messages }}{{ .Content }}</>{{ end }}" }, false],
    [{ renderer: "qwen3.5" }, true],
    [{ template: "{{ .Prompt }}{{ .Response }}</>" }, true],
  ])("where it shows no prompt, a model of %j continues: %s", async (show, continues) => {
    const { model } = await ollama({ renders: false, show })
    const outcome = await model.assistant("List:", gen()).then(lastTurn, ({ message }) => message)
    expect(outcome).toMatch(continues ? "List:- a" : `Ollama with ${name} cannot continue a half-written turn.`)
  })

  test.each([true, false])("a pattern is rewritten for its converter (its own routes: %s)", async (renders) => {
    const { model, sentTo } = await ollama({ renders, answer: '{"value":"12"}' })
    await model.user("Hi").assistant(regex(/\d+/))
    const schema =
      sentTo("/api/chat")[0]?.format ?? sentTo("/v1/chat/completions")[0].response_format.json_schema.schema
    expect(schema.properties.value.pattern).toBe("^(([0-9]+))$")
  })
})
