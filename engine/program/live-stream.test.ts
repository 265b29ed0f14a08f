import { expect, test } from "vitest"
import * as z from "zod"
import { gen, json, start } from "../index.ts"
import { scripted, toyTokenizer, wanting } from "../testing/scripted.ts"

const tokenizer = toyTokenizer()
/** It goes on with the last letter of the context. */
const parrot = () => scripted(tokenizer, (text) => /[a-z](?=[^a-z]*$)/.exec(text)![0])

async function collect(stream) {
  const events = []
  for await (const event of stream) events.push(event)
  return events
}
const textOf = (events) => events.map((event) => (event.type === "text" ? event.text : "")).join("")

test("a stream has the turns, the text with its origins, and the result, from one run", async () => {
  const backend = parrot()
  const pending = start(backend)
    .user("Hi")
    .assistant("a", gen({ name: "more", maxTokens: 2 }))
  const events = await collect(pending.stream())
  expect(events).toEqual([
    { type: "role", role: "user" },
    ...["H", "i"].map((text) => ({ type: "text", text, origin: "given" })),
    { type: "role", role: "assistant" },
    { type: "text", text: "a", origin: "given" },
    ...["a", "a"].map((text) => ({ type: "text", text, origin: "generated" })),
    { type: "result", text: "Hiaaa", variables: { more: "aa" } },
  ])
  expect((await pending).text).toBe("Hiaaa")
  expect(await collect(pending.stream())).toEqual(events)
  expect(backend.calls).toHaveLength(2)
})

test("text comes while the model writes, also from within a function", async () => {
  const backend = parrot()
  const slow = { ...backend, logits: async (...given) => (await new Promise(setImmediate), backend.logits(...given)) }
  const pending = start(slow).pipe((lm) => lm.block({}, (inside) => inside.add("a", gen({ maxTokens: 200 }))))
  for await (const event of pending.stream()) if (event.type === "text" && event.origin === "generated") break
  expect(backend.calls.length).toBeLessThan(50)
  expect((await pending).text).toHaveLength(201)
})

test("a stream has only its own text: not its ready state's, its neighbour's or a later one's", async () => {
  const lm = await start(parrot()).add("so ")
  const shared = lm.add("then ")
  const [a, b] = ["a", "b"].map((letter) => shared.add(letter, gen({ maxTokens: 40 })))
  const later = a.add("z")
  const [first, again, second] = await Promise.all([...[a, a, b].map((each) => collect(each.stream())), later])
  expect([first, again, second].map(textOf)).toEqual(["a", "a", "b"].map((letter) => `then ${letter.repeat(41)}`))
  expect([...first, ...second].filter(({ type }) => type === "fork")).toEqual([])
})

test("a failure ends the stream, after the text so far", async () => {
  const pending = start(parrot())
    .add("so far")
    .pipe(() => Promise.reject(new Error("No more.")))
  const events = []
  const reading = async () => {
    for await (const event of pending.stream()) events.push(event)
  }
  await expect(reading()).rejects.toThrow("No more.")
  expect(textOf(events)).toBe("so far")
})

test("get parses a capture with a schema", async () => {
  const Person = z.object({ name: z.string().transform((name) => name.length) })
  const lm = await start(wanting(tokenizer, '{"name": "Ada"}')).add(json(Person, { name: "person" }))
  expect(lm.get("person", Person).name satisfies number).toBe(3)
  expect(() => lm.get("person", z.object({ age: z.number() }))).toThrow(/"person" does not fit the schema.*age/s)
  expect(() => lm.get("nobody", Person)).toThrow('There is no variable "nobody"')
})
