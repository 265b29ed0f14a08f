// Against stand-ins that answer as OpenAI, vLLM and Ollama do.
import { readdirSync, readFileSync } from "node:fs"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { z } from "zod"
import { IndexPool } from "../documents/pool.ts"
import { createAttachment } from "../files/attachment.ts"
import { outputsOf } from "../run/record.ts"
import { gen, json, oneOrMore, regex, select, sequence, special, substring, think } from "../index.ts"
import { parseNotebook } from "../notebook/format.ts"
import { runNotebook } from "../workspace/run-notebook.ts"
import { MAX_REPLY_BYTES } from "./api-client.ts"
import { apiAddress } from "./connect.ts"
import { connect, remoteRunner, startOnServer } from "./index.ts"
import { fails, failure, serve } from "./testing/serve.ts"
import { stream } from "./testing/stand-in.ts"

describe("a chat-only API", () => {
  test("gen streams, stops by our rules, and keeps log probabilities", async () => {
    const { asked, requests } = await serve("openai", [["Low", " tide", ".\n", "More"]])
    const lm = await asked.assistant(gen({ name: "g", stop: ".", maxTokens: 9 }), "!")
    expect([lm.messages.at(-1).content, lm.info("g")]).toEqual([
      "Low tide!",
      { finish: "stop", stopText: ".", tokenCount: 2, logProb: -1 },
    ])
    expect(lm.tokens.at(-2).candidates).toMatchObject([{ text: " tide" }, { text: "other", allowed: true }])
    expect(requests).toMatchObject([
      {
        path: "/v1/chat/completions",
        authorization: "Bearer sk-secret-123456",
        body: { model: "big", messages: [{ role: "user", content: "Hi" }], max_completion_tokens: 9, temperature: 0 },
      },
    ])
  })

  test("the server's own token limit is a finish of length", async () => {
    const { asked } = await serve("openai", [(response) => stream(response, ["two tokens"], "length")])
    expect((await asked.assistant(gen({ name: "g", maxTokens: 2 }))).info("g").finish).toBe("length")
  })

  test("json is asked for by a strict schema, and laid out as the grammar says", async () => {
    const { asked, requests } = await serve("openai", [['{"b":[1,\n 2],', '"a":"x"}']])
    const lm = await asked.assistant(json(z.object({ a: z.string(), b: z.array(z.number()) })))
    expect(lm.messages.at(-1).content).toBe('{"a": "x", "b": [1, 2]}')
    expect(requests[0].body.response_format.json_schema).toMatchObject({
      strict: true,
      schema: { required: ["a", "b"] },
    })
  })

  test.each([
    [select(["port", "porter"]), '"port"', "port;", { enum: ["port", "porter"] }],
    [regex(/\d+/), '"12"', "12;", { pattern: "^(\\d+)$" }],
    [json({ type: "integer" }), "7", "7;", { type: "integer" }],
  ])("other grammars travel inside an object: %#", async (grammar, value, text, schema) => {
    const { asked, requests } = await serve("openai", [[`{"value":${value}}`]])
    expect((await asked.assistant(grammar, ";")).messages.at(-1).content).toBe(text)
    expect(requests[0].body.response_format.json_schema.schema.properties.value).toMatchObject(schema)
  })

  test("a long number keeps its digits, and a property may be named like a keyword", async () => {
    const { asked, requests } = await serve("openai", [
      ['{"default":{"id":1234567890123456789,"s":"1234567890123456789"}}'],
    ])
    const inner = {
      type: "object",
      properties: { id: { type: "integer" }, s: { type: "string" } },
      required: ["id", "s"],
    }
    const lm = await asked.assistant(json({ type: "object", properties: { default: inner }, required: ["default"] }))
    expect(lm.messages.at(-1).content).toBe('{"default": {"id": 1234567890123456789, "s": "1234567890123456789"}}')
    expect(requests[0].body.response_format.json_schema.strict).toBe(true)
  })

  test.each(['{"value":"12ab"}', '{"value":"1"}', '{"other":1}', "Sure!"])(
    "%s is an error, not a result",
    async (reply) => {
      const { asked } = await serve("openai", [[reply]])
      const error = await failure(asked.assistant(regex(/\d\d+/, { name: "n" })))
      expect([error.code, error.partial.has("n")]).toEqual(["model", false])
    },
  )

  test("a field that the model does not take is left out, unless the program asked for it", async () => {
    const picky = (body) => {
      const param = ["logprobs", "temperature"].find((field) => field in body)
      return param ? fails(400, { message: `No ${param}.`, param }) : ["Yes"]
    }
    const { asked } = await serve("openai", picky)
    expect((await asked.assistant(gen())).text).toBe("HiYes")
    await expect(asked.assistant(gen({ temperature: 0.5 }))).rejects.toThrow("No temperature.")
  })

  test("so is one that only the message names, and a schema that cannot be strict is sent as advice", async () => {
    const picky = (body) => {
      if (body.logprobs) return fails(403, { message: "You may not request logprobs.", param: null })
      const { strict } = body.response_format.json_schema
      return strict ? fails(400, { message: "No uniqueItems.", param: "response_format" }) : ['{"value":[1,2]}']
    }
    const { asked } = await serve("openai", picky)
    expect((await asked.assistant(json({ type: "array", uniqueItems: true }))).text).toBe("Hi[1, 2]")
  })

  test.each([
    [(lm) => lm.add("Once"), /text outside any role/],
    [(lm) => lm.user(gen()), /generate in a user turn/],
    [(lm) => lm.assistant("It is ", gen()), /half-written turn/],
    [(lm) => lm.assistant(substring("a b")), /substring\(\)/],
    [(lm) => lm.assistant(gen({ stop: special("<e>") })), /special/],
    [(lm) => lm.assistant(think()), /think\(\)/],
    [(lm) => lm.assistant(gen({ topK: 3 })), /topK/],
    [(lm) => lm.assistant(gen({ repetitionPenalty: 1.1 })), /repetitionPenalty/],
    [(lm) => lm.assistant().rank(["a", "b"]), /rank\(\)/],
  ])("what it cannot do is refused by name, before any request: %#", async (program, message) => {
    const { model, requests } = await serve("openai", [])
    await expect(program(model)).rejects.toMatchObject({ code: "unsupported", message: expect.stringMatching(message) })
    expect(requests).toEqual([])
  })

  test.each(readdirSync("public/examples").filter((name) => name.endsWith(".ts")))(
    "%s runs, or says why not",
    async (name) => {
      const booking = '{"name":"Maria","guests":4,"day":"Friday","email":"maria@example.com"}'
      const { url } = await serve("openai", ({ response_format: format }) => {
        const [value] = format?.json_schema.schema.properties?.value?.enum ?? []
        return [value ? JSON.stringify({ value }) : format ? booking : "Yes."]
      })
      const source = readFileSync(`public/examples/${name}`, "utf8")
      const runner = remoteRunner(await connect({ url }))
      const [indexer, errors] = [new IndexPool(), []]
      await runNotebook(parseNotebook(source.replace(/(await index\(.*\])\)/, "$1, { embeddings: false })")), {
        runner,
        search: async () => [],
        ask: async () => "",
        openFile: (file) => createAttachment(file, new Blob([readFileSync(`public/examples/${file}`)])),
        loadIndexer: async () => indexer,
        onRuns(runs) {
          const columns = Object.values(runs).flatMap((run) =>
            outputsOf(run, "evaluation").flatMap(({ grid }) => grid.columns),
          )
          errors.push(...columns.flatMap(({ outcomes }) => outcomes.flatMap((outcome) => outcome?.error ?? [])))
        },
      }).catch((error) => errors.push(error.message))
      for (const error of errors) expect(error).toMatch(/A chat-only API cannot|A server cannot/)
      expect(source.includes("chat-only API cannot run")).toBe(errors.length > 0)
    },
  )
})

test.each([
  ["openai", { repetitionPenalty: 1 }, {}],
  ["vllm", { repetitionPenalty: 1.2 }, { repetition_penalty: 1.2 }],
])("%s is sent the penalties and biases", async (owner, options, fields) => {
  const { asked, requests } = await serve(owner, [["a"]])
  await asked.assistant(gen({ presencePenalty: 0.5, frequencyPenalty: -1, logitBias: { 7: -100 }, ...options }))
  expect(requests[0].body).toMatchObject({
    presence_penalty: 0.5,
    frequency_penalty: -1,
    logit_bias: { 7: -100 },
    ...fields,
  })
})

test("an Ollama behind a gateway continues a turn, one grammar a request", async () => {
  const { asked, requests } = await serve("library", [["Paris"], ["Paris", ","], ['{"value":"Europe"}']])
  const lm = await asked.assistant`It is ${gen({ stop: "," })}, in ${select(["Asia", "Europe"])}.`
  expect(lm.messages.at(-1).content).toBe("It is Paris, in Europe.")
  expect(requests.map(({ body }) => body.messages.at(-1).content)).toEqual(["It is", "It is ", "It is Paris, in "])
  expect(requests[0].body.reasoning_effort).toBe("none")
})

test.each([
  ["http://a.test", "http://a.test/v1"],
  [" http://a.test/v1/ ", "http://a.test/v1"],
  ["https://a.test/api/v1/chat/completions", "https://a.test/api/v1"],
])("the address %j is that of the API at %s", (given, base) => {
  expect(apiAddress(given)).toBe(base)
})

describe("vLLM", () => {
  test("it gets a grammar, and is asked again from where it strays", async () => {
    const { asked, requests } = await serve("vllm", [[" a", ";", "bx"], [";"]])
    const lm = await asked.assistant`List: ${oneOrMore(sequence(regex(/[ab]+/), ";"))}.`
    expect(lm.messages.at(-1).content).toBe("List: a;b;.")
    expect(requests.map(({ body }) => body.messages.at(-1).content)).toEqual(["List:", "List: a;b"])
    expect(requests[0].body).toMatchObject({
      max_tokens: null,
      continue_final_message: true,
      add_generation_prompt: false,
      structured_outputs: { grammar: expect.stringContaining('root ::= " " start\nstart ::= [a-b] s0') },
    })
  })

  test("a server that ignores the grammar gives an error", async () => {
    const { asked } = await serve("vllm", () => ["Sure"])
    await expect(asked.assistant(select(["a", "b"]))).rejects.toThrow('left the grammar at "Sure"')
  })

  test("plain text goes to the completions route", async () => {
    const reply = (response) => response.end('data: {"choices":[{"text":" b","finish_reason":"stop"}]}\r\n\r\n')
    const { model, requests } = await serve("vllm", [reply])
    expect([(await model.add("a", gen())).text, requests[0].path, requests[0].body.prompt]).toEqual([
      "a b",
      "/v1/completions",
      "a",
    ])
  })
})

test("a branch replays its tokens and asks only for the rest", async () => {
  const { url, requests } = await serve("vllm", [[" a", " b"], [" c"]])
  const runner = remoteRunner(await connect({ url }))
  const request = { context: { turns: [], ids: [], loose: [] }, role: "assistant", grammar: sequence("x ", gen()).node }
  const [a, b] = (await runner.append(request)).tokens.filter(({ draw }) => draw !== undefined)
  expect((await runner.append({ ...request, replay: [a, { ...b, text: "other" }] })).text).toBe("x aother c")
  expect(requests[1].body.messages.at(-1).content).toBe("x aother")
})

test("a chat-only API replays a whole answer, and refuses to go on from half of one", async () => {
  const { url, requests } = await serve("openai", [["a", " b"]])
  const runner = remoteRunner(await connect({ url }))
  const grammar = sequence(gen({ maxTokens: 2 })).node
  const request = { context: { turns: [], ids: [], loose: [] }, role: "assistant", grammar }
  const { tokens } = await runner.append(request)
  expect((await runner.append({ ...request, replay: tokens })).text).toBe("a b")
  await expect(runner.append({ ...request, replay: tokens.slice(0, 1) })).rejects.toThrow("as a branch must")
  expect(requests).toHaveLength(1)
})

describe("failures", () => {
  test.each([
    [(response) => stream(response, ["Half"], null), /cut short/, "HiHalf"],
    [(response) => response.write("data: {", () => response.destroy()), /cut short/, "Hi"],
    [(response) => response.end('data: {"error":{"message":"Out of memory"}}\n\n'), /Out of memory/, "Hi"],
    [(response) => stream(response, [], "content_filter"), /content_filter/, "Hi"],
    [(response) => response.writeHead(307, { Location: "/elsewhere" }).end(), /cannot be reached/, "Hi"],
    [(response) => response.end("x".repeat(MAX_REPLY_BYTES + 1)), /too large/, "Hi"],
    [
      fails(401, { message: "Bad key sk-secret-123456 (sk-****3456)." }),
      /refused the key \(401\): Bad key \[key\] \[key\]$/,
      "Hi",
    ],
    [fails(429, "Slow down.", { "Retry-After": "31" }), /Try again in 31 seconds/, "Hi"],
    [fails(500, undefined), /answered \(500\)/, "Hi"],
  ])("%# is named, and keeps what had come", async (reply, message, text) => {
    const { asked, requests } = await serve("openai", [reply], { retries: 0 })
    const error = await failure(asked.assistant(gen()))
    expect([error.message, error.partial.text, requests.length]).toEqual([expect.stringMatching(message), text, 1])
  })

  test("a short Retry-After is waited out, a few times", async () => {
    const busy = fails(429, "Busy.", { "Retry-After": "0" })
    expect((await (await serve("openai", [busy, ["ok"]])).asked.assistant(gen())).text).toBe("Hiok")
    const { asked, requests } = await serve("openai", () => busy, { retries: 1 })
    await expect(asked.assistant(gen())).rejects.toThrow(/limiting requests/)
    expect(requests).toHaveLength(2)
  })

  test("silence times out, and Stop closes the connection", async () => {
    const stop = new AbortController()
    let closed: Promise<unknown>
    const silent = (response) => void (closed = new Promise((resolve) => response.on("close", resolve)))
    const { url } = await serve("openai", [
      (response) => (silent(response), stop.abort()),
      () => vi.advanceTimersByTime(120_000),
    ])
    const stopped = await startOnServer({ url, signal: stop.signal })
    await expect(stopped.assistant(gen())).rejects.toMatchObject({ code: "aborted" })
    await closed

    const model = await startOnServer({ url })
    vi.useFakeTimers({ toFake: ["setTimeout"] })
    onTestFinished(() => void vi.useRealTimers())
    await expect(model.assistant(gen())).rejects.toThrow(/silent for 120 seconds/)
  })

  test("a missing key, a key that no header can hold and an unknown kind are named", async () => {
    const { asked, url } = await serve("openai", [fails(401, "No.")], { key: " " })
    await expect(asked.assistant(gen())).rejects.toThrow("needs a key, and none is set (401)")
    await expect(startOnServer({ url, key: "sk-…3456" })).rejects.toThrow("not plain ASCII")
    await expect(startOnServer({ url, kind: "llama" as never })).rejects.toThrow("must be one of openai, llama.cpp")
  })

  test("a run has a budget, for prompts and answers together", async () => {
    const { asked, requests } = await serve("openai", () => ["a", "b", "c"], { budget: 6 })
    await asked.assistant(gen())
    await expect(asked.assistant(gen())).rejects.toMatchObject({
      code: "limit",
      message: expect.stringMatching(/budget of 6/),
    })
    await expect(asked.assistant(gen())).rejects.toMatchObject({ code: "limit" })
    expect(requests.map(({ body }) => body.max_completion_tokens)).toEqual([5, 1])
  })
})
