import { once } from "node:events"
import { Readable } from "node:stream"
import { expect, onTestFinished, test, vi } from "vitest"
import { localRunner } from "../../engine/decode/local-runner.ts"
import type { Backend } from "../../engine/models/backend.ts"
import { loadCpuModel } from "../../engine/models/cpu/index.ts"
import { asFiles, tinyModel } from "../../engine/models/cpu/testing/tiny-model.ts"
import { parseNotebook } from "../../engine/notebook/format.ts"
import { listenOnLoopback } from "../../engine/testing/loopback.ts"
import { scripted, toyTokenizer } from "../../engine/testing/scripted.ts"
import { espalier, scratchFile } from "../testing/command.ts"
import { answer } from "./answer.ts"
import { MAX_BODY_BYTES, MAX_DEPTH } from "./inputs.ts"
import { Queue } from "./queue.ts"
import { routeListener, type ServedRoute } from "./route.ts"
import { CellThreads } from "./threads.ts"

const ECHO = 'model.add`${input("word")}=${gen({ name: "echo" })}`'
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000 })

/** Repeats what stands before the "=". */
const echoing = () => scripted(toyTokenizer(), (text) => text.split("=")[0][text.split("=")[1]?.length], 200)

/** A model that thinks until it is stopped. `signals` has one for each call. */
function stuck(signals: AbortSignal[]): Backend {
  return {
    ...echoing(),
    async logits(_, { signal } = {}) {
      signals.push(signal!)
      await once(signal!, "abort")
      throw signal!.reason
    },
  }
}

async function serve(source: string, backend: Backend = echoing(), changes: Partial<ServedRoute> = {}) {
  const listener = routeListener({
    path: "/answer",
    answer: (run) => answer({ notebook: parseNotebook(source), files: { folder: "." } }, run),
    model: { name: "toy", runner: () => localRunner(backend) },
    search: async () => [],
    queue: new Queue(1, 64),
    timeoutSeconds: 600,
    origins: ["http://friend.test"],
    log() {},
    ...changes,
  })
  const { port, url, close } = await listenOnLoopback(listener)
  onTestFinished(close)
  const post = (body: unknown, init: RequestInit = {}, path = "/answer") =>
    fetch(url + path, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body), ...init })
  return { url, port, post, health: async () => (await fetch(`${url}/health`)).json() }
}

test.each([1, 8])("fifty requests at once, %i running, never see each other's text", async (concurrency) => {
  const source = `const seen = []\n// %%\nconst lm = await ${ECHO}\nseen.push(lm.get("echo"))\n;({ lm, seen })`
  const { post } = await serve(source, echoing(), { queue: new Queue(concurrency, 64) })
  const words = Array.from({ length: 50 }, (_, index) => `word${index}`)
  const answers = await Promise.all(words.map(async (word) => (await post({ word })).json()))
  expect(answers).toEqual(words.map((echo) => ({ lm: { text: `${echo}=${echo}`, variables: { echo } }, seen: [echo] })))
})

test("the prompt that requests share is read once", async () => {
  const cpu = await loadCpuModel(asFiles(tinyModel().files), { threads: 1 })
  let read = 0
  const backend: Backend = { ...cpu, logits: (context) => cpu.logits(context, { onRead: (count) => (read += count) }) }
  const { post } = await serve('model.add("-".repeat(300), input("word"), select(["x", "y"]))', backend)
  for (const word of ["one", "two", "six"]) expect((await post({ word })).status).toBe(200)
  expect(read).toBe(300 + 3 * 3)
})

const nested = (depth: number) => `{"word":"a","other":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`
const padded = (size: number) => '{"word":"a"}'.padEnd(size)

test.each([
  [400, "not JSON", "{"],
  [400, "a JSON object", "[]"],
  [400, "is required", ""],
  [400, "must be text", '{"word":{}}'],
  [200, "a=a", '\uFEFF{"word":"a"}\r\n'],
  [200, "a=a", padded(MAX_BODY_BYTES)],
  [413, "larger than", padded(MAX_BODY_BYTES + 1)],
  [200, "a=a", nested(MAX_DEPTH)],
  [413, "nests deeper", nested(MAX_DEPTH + 1)],
  [413, "context-full", `{"word":"${"a".repeat(300)}"}`],
])("answers %i: %s", async (status, message, body) => {
  const response = await (await serve(ECHO)).post(body)
  expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(message)])
})

test("a body of unannounced length is limited too", async () => {
  const body = Readable.toWeb(Readable.from([Buffer.from(padded(MAX_BODY_BYTES + 1))]))
  expect((await (await serve(ECHO)).post("", { body, duplex: "half" } as RequestInit)).status).toBe(413)
})

test("other paths, methods and web pages are turned away, and a failing cell is the server's fault", async () => {
  const { url, post } = await serve("throw new Error('no good')")
  expect((await post({}, {}, "/other")).status).toBe(404)
  expect((await fetch(`${url}/answer`)).headers.get("allow")).toBe("POST")
  expect((await post({}, { headers: { origin: "http://stranger.test" } })).status).toBe(403)
  const response = await post({}, { headers: { origin: "http://friend.test" } })
  expect(response.headers.get("access-control-allow-origin")).toBe("http://friend.test")
  expect([response.status, await response.json()]).toEqual([500, { error: "Cell 1, line 1: no good" }])
})

test("a full queue answers 503, and clients that leave stop their work and free their places", async () => {
  const signals: AbortSignal[] = []
  const { post, health } = await serve(ECHO, stuck(signals), { queue: new Queue(1, 1) })
  const [running, waiting] = [new AbortController(), new AbortController()]
  post({ word: "a" }, { signal: running.signal }).catch(() => {})
  await eventually(() => expect(signals).toHaveLength(1))
  post({ word: "b" }, { signal: waiting.signal }).catch(() => {})
  await eventually(async () => expect(await health()).toEqual({ status: "ok", model: "toy", running: 1, waiting: 1 }))

  const refused = await post({ word: "c" })
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true])

  waiting.abort()
  await eventually(async () => expect(await health()).toMatchObject({ running: 1, waiting: 0 }))
  running.abort()
  await eventually(async () => expect(await health()).toMatchObject({ running: 0 }))
  expect(signals.map(({ aborted }) => aborted)).toEqual([true])
})

test("a run that outlasts its time answers 504", async () => {
  const { post } = await serve("await new Promise(() => {})", echoing(), { timeoutSeconds: 0.01 })
  expect((await post({})).status).toBe(504)
})

test("a stopped run that tries again and again does not hold the thread", async () => {
  const retrying = `globalThis.retrying = true\nwhile (globalThis.retrying) await ${ECHO}.then(undefined, () => {})`
  onTestFinished(() => void (globalThis.retrying = false))
  const { post, health } = await serve(retrying, stuck([]), { timeoutSeconds: 0.05 })
  expect((await post({ word: "a" })).status).toBe(504)
  expect(await health()).toMatchObject({ status: "ok" })
})

test("a stream has the text by origin, then the result or the error", async () => {
  const { post } = await serve(`const lm = await ${ECHO}\nif (lm.get("echo") === "b") throw new Error("no good")\nlm`)
  const stream = await post({ word: "a" }, { headers: { accept: "text/event-stream" } })
  expect((await stream.text()).split("\n\n").slice(-4)).toEqual([
    'event: text\ndata: {"text":"=","origin":"given"}',
    'event: text\ndata: {"text":"a","origin":"generated"}',
    'event: result\ndata: {"text":"a=a","variables":{"echo":"a"}}',
    "",
  ])
  expect(await (await post({ word: "b" }, {}, "/answer?stream")).text()).toMatch(/event: error\n.*no good.*\n\n$/)
  expect((await post({}, {}, "/answer?stream")).status).toBe(400)
})

test("in threads, cells share globalThis, and one that never ends or that exits costs only its own request", async () => {
  const source = `if (input("word") === "loop") while (true);
    if (input("word") === "exit") process.exit()
    if (input("word") === "stray") void (async () => nosuch())()
    ;[(await ${ECHO}).get("echo"), await search(await file("given").text()), globalThis.count = (globalThis.count ?? 0) + 1]`
  const threads = new CellThreads({
    notebook: parseNotebook(source),
    files: { folder: ".", paths: { given: scratchFile("x") } },
  })
  onTestFinished(() => threads.close())
  const changes = { answer: (run) => threads.answer(run), queue: new Queue(2, 9) }
  const { post, health } = await serve("", echoing(), changes)
  const ask = async (word: string) => (await post({ word })).json()
  expect([await ask("a"), await ask("b")]).toEqual([
    ["a", [], 1],
    ["b", [], 2],
  ])
  expect(await ask("stray")).toEqual({ error: "Cell 1, line 3: nosuch is not defined" })
  expect([(await post({})).status, await (await post({ word: "c" }, {}, "/answer?stream")).text()]).toEqual([
    400,
    expect.stringMatching(/"text":"c","origin":"generated".*event: result/s),
  ])

  const hasty = await serve("", echoing(), { ...changes, timeoutSeconds: 1 })
  const looping = hasty.post({ word: "loop" })
  await eventually(async () => expect(await health()).toMatchObject({ running: 1 }))
  expect([(await looping).status, await ask("d")]).toEqual([504, ["d", [], 1]])
  expect(await ask("exit")).toEqual({ error: "The thread that runs the cells was ended." })
})

test("the command does not start on a port in use, or with a notebook that does not parse", async () => {
  const port = String((await serve("1")).port)
  expect(await espalier(["serve", scratchFile("1"), "--port", port])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("in use"),
  })
  expect(await espalier(["serve", scratchFile("const = 1"), "--port", port])).toMatchObject({ code: 1 })
})
