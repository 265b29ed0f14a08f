import { expect, test, vi } from "vitest"
import { gen, sequence } from "../index.ts"
import { connect, remoteRunner, startOnServer } from "./index.ts"
import { chunks, fails, failure, serve } from "./testing/serve.ts"
import { startStandIn, stream } from "./testing/stand-in.ts"

/** Echoes the prompt after a moment, and answers 429 while `capacity` requests are open. */
function limited(capacity) {
  const seen = { open: 0, peak: 0, refused: 0 }
  const reply = () => (response, body) => {
    if (seen.open >= capacity) return void (seen.refused++, fails(429, "Busy.")(response))
    seen.peak = Math.max(seen.peak, ++seen.open)
    setTimeout(() => (seen.open--, stream(response, [body.messages[0].content])), 10)
  }
  return { seen, reply }
}
const rows = (count) => Array.from({ length: count }, (_, index) => `row ${index}`)
const batch = (model, count) =>
  Promise.all(rows(count).map(async (row) => (await model.user(row).assistant(gen({ name: "g" }))).get("g")))

test.each([
  [undefined, 8],
  [3, 3],
])("with a concurrency of %s, a batch opens at most %i requests", async (concurrency, most) => {
  const { seen, reply } = limited(16)
  expect(await batch((await serve("openai", reply, { concurrency })).model, 100)).toEqual(rows(100))
  expect([seen.peak > 1, seen.peak <= most, seen.refused]).toEqual([true, true, 0])
})

test("a batch slows down for a server that takes fewer", async () => {
  const { seen, reply } = limited(2)
  expect(await batch((await serve("openai", reply, { concurrency: 16 })).model, 40)).toEqual(rows(40))
  expect(seen.refused).toBeLessThan(40)
})

test("Stop ends the rows that wait, and they send nothing", async () => {
  const stop = new AbortController()
  const warn = vi.spyOn(process, "emitWarning")
  const { model, requests } = await serve("openai", [() => stop.abort()], { concurrency: 1, signal: stop.signal })
  const errors = await Promise.all(rows(30).map((row) => failure(model.user(row).assistant(gen()))))
  expect([new Set(errors.map(({ code }) => code)), requests.length]).toEqual([new Set(["aborted"]), 1])
  expect(warn).not.toHaveBeenCalled()
})

const half = { choices: [{ delta: { content: "Half" } }] }
const dropsMidway = (response) => response.write(`data: ${JSON.stringify(half)}\n\n`, () => response.destroy())

test.concurrent.for([
  ["a 503", fails(503, "Loading.")],
  ["a connection that drops at once", (response) => response.destroy()],
  ["one that drops midway", dropsMidway],
  ["an error in the stream", chunks(half, { error: { code: 502, message: "Gone." } })],
  ["an error with status 200", fails(200, { code: 429, message: "Busy." })],
] as const)("after %s, a chat-only answer starts again", async ([, reply], { onTestFinished }) => {
  const { url, close } = await startStandIn("openai", [reply, ["Whole", "."]])
  onTestFinished(close)
  const shown = []
  const onTokens = ({ retract, tokens }) => shown.splice(shown.length - retract, retract, ...tokens)
  const request = { context: { turns: [], ids: [], loose: [] }, role: "assistant", grammar: sequence(gen()).node }
  const segment = await remoteRunner(await connect({ url })).append(request, { onTokens })
  expect([segment.text, shown]).toEqual(["Whole.", segment.tokens])
})

test("a server that can continue goes on from where the connection dropped", async () => {
  const { asked, requests } = await serve("vllm", [dropsMidway, [" more"]])
  expect([(await asked.assistant(gen())).text, requests[1].body.messages[1].content]).toEqual(["HiHalf more", "Half"])
})

test("a refused request costs none of the budget, and an empty account is not asked again", async () => {
  const broke = fails(429, { message: "No credit.", code: "insufficient_quota" })
  const { model, requests } = await serve("openai", [fails(503, "Loading."), ["ok"], broke], { budget: 150 })
  expect((await model.user("x".repeat(400)).assistant(gen({ name: "g" }))).get("g")).toBe("ok")
  await expect(model.user("Hi").assistant(gen())).rejects.toThrow("No credit.")
  expect(requests).toHaveLength(3)
})

test.each([{ concurrency: 0 }, { concurrency: 1.5 }, { retries: -1 }])("%j is refused", async (settings) => {
  const { url } = await serve("openai", [])
  await expect(startOnServer({ url, ...settings })).rejects.toThrow(
    `${Object.keys(settings)[0]} must be a whole number`,
  )
})
