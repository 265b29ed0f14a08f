// Against a stand-in with vLLM's routes. llama.cpp's are tested on the real server.
import { expect, test } from "vitest"
import { gen, repeat, select, start } from "../index.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { startOnServer } from "./index.ts"
import { chunks, serve, serveRoutes } from "./testing/serve.ts"

const tokenizer = toyTokenizer([" red", " blue", " port", "er"])
const backend = scripted(tokenizer, (text) =>
  text.endsWith(" port") ? { er: 0.25, ".": 0.75 } : { " ": 0.4, " blue": 0.3, " port": 0.2, " red": 0.1 },
)
const options = ["red", "blue", "port", "porter", "tan"]

async function vllm(says = []) {
  async function complete(response, { prompt, allowed_token_ids: [forced] }) {
    const logits = await backend.logits(prompt)
    const reported = [forced, tokenizer.encode(" blue")[0]].map((id) => [`token_id:${id}`, logits[id]])
    response.end(JSON.stringify({ choices: [{ logprobs: { top_logprobs: [Object.fromEntries(reported)] } }] }))
  }
  const { url, sentTo } = await serveRoutes({
    "/v1/models": () => ({ data: [{ id: "big", owned_by: "vllm" }] }),
    "/tokenize": ({ prompt, messages }) => ({ tokens: tokenizer.encode(prompt ?? messages.at(-1).content) }),
    "/v1/completions": (body) =>
      body.stream
        ? chunks(...says.shift().map((text) => ({ choices: [{ text }] })), { choices: [{ finish_reason: "stop" }] })
        : (response) => complete(response, body),
  })
  return { model: await startOnServer({ url }), sentTo }
}

test("rank gives what a local model gives, and asks only for tokens that no reply has had", async () => {
  const { model, sentTo } = await vllm()
  const expected = await start(backend).add("It is ").rank(options)
  expect(await model.add("It is ").rank(options)).toEqual(
    expected.map(({ option, probability, logProb }) => ({
      option,
      probability: expect.closeTo(probability, 4),
      logProb: expect.closeTo(logProb, 4),
    })),
  )
  expect(sentTo("/v1/completions").map((body) => body.allowed_token_ids)).not.toContainEqual(tokenizer.encode(" blue"))
})

test("a half-written answer is tokenized as one to be continued", async () => {
  const { model, sentTo } = await vllm()
  await model.user("Hi").assistant("It is").rank([" red"])
  expect(sentTo("/tokenize").at(-1)).toMatchObject({
    messages: [
      { role: "user", content: "Hi" },
      { role: "assistant", content: "It is red" },
    ],
    continue_final_message: true,
    add_generation_prompt: false,
  })
})

test("select with whole takes the likeliest option, between the server's own text", async () => {
  const { model } = await vllm([["So", ".", " and on"]])
  const colours = repeat(select(options, { name: "c", listAppend: true, whole: true }), {
    min: 2,
    max: 2,
    separator: ", ",
  })
  const lm = await model.add`${gen({ stop: "." })}: ${colours}!`
  expect([lm.text, lm.get("c")]).toEqual(["So: blue, blue!", ["blue", "blue"]])
  expect(lm.info("c").logProb).toBeCloseTo(Math.log(0.3), 4)
})

test("a chat-only API refuses whole, before any request", async () => {
  const { asked, requests } = await serve("openai", [])
  await expect(asked.assistant(select(options, { whole: true }))).rejects.toThrow("select() with whole")
  expect(requests).toEqual([])
})
