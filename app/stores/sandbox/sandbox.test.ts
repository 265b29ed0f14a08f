import { setMaxListeners } from "node:events"
import { afterEach, describe, expect, test } from "vitest"
import { EspalierError } from "../../../engine/errors.ts"
import { Kernel } from "../../../engine/notebook/kernel.ts"
import { Recorder } from "../../../engine/notebook/recorder.ts"
import { AppendError, type Runner } from "../../../engine/program/runner.ts"
import { echoRunner } from "../../../engine/program/testing/echo-runner.ts"
import { MAX_MESSAGE_LENGTH, MAX_OPEN_CALLS } from "./protocol.ts"
import { MAX_OUTPUTS, MAX_REPORTED_LENGTH, MESSAGE_ALLOWANCE, Sandbox, type Job } from "./sandbox.ts"
import { serve } from "./serve.ts"

let sandbox: Sandbox
let started = 0
let die: () => void
afterEach(() => sandbox.close())

/** Both ends in this process. The frame itself is tested in e2e/running.spec.ts. */
function start(worker = (port: MessagePort) => serve(port, new Kernel()), graceMs?: number) {
  started = 0
  sandbox = new Sandbox(async (onDeath) => {
    const { port1, port2 } = new MessageChannel()
    started++
    die = onDeath
    worker(port2)
    return { port: port1, close: () => port1.close() }
  }, graceMs)
}

async function run(source: string, job: Partial<Job> = {}) {
  const recorder = new Recorder(source, 0)
  const { status, saved = "" } = await sandbox.run({
    runId: recorder.id,
    cell: { kind: "code", source },
    above: [],
    inputs: {},
    runner: echoRunner(),
    host: { ask: () => new Promise(() => {}), search: async () => [] },
    signal: new AbortController().signal,
    ...job,
    onEvent(event) {
      recorder.record(event)
      job.onEvent?.(event)
    },
  })
  const result = recorder.snapshot(status)
  return { ...result, kept: { runId: result.id, saved, nodes: [...result.inherited, ...result.nodes] } }
}

test("a cell reaches the model, the person and search through the page", async () => {
  start()
  const { status, outputs, nodes } = await run(
    `const lm = await model.user(await ask("Q"), input("n", 0), (await search("s"))[0].title).assistant(gen())
     console.log(lm.text)`,
    {
      runner: echoRunner(["!"]),
      inputs: { n: "2" },
      host: { ask: async (label) => `${label}1`, search: async (title) => [{ title }] },
    },
  )
  expect([status, nodes.length]).toEqual(["done", 2])
  expect(outputs.at(-1)).toMatchObject({ text: "Q12s!" })
})

test("tokens cross the port once each way, and a later cell's run shares the nodes above", async () => {
  const said: string[] = []
  start((port) => {
    const post = port.postMessage.bind(port)
    port.postMessage = (message: string) => post((said[said.length] = message))
    serve(port, new Kernel())
  })
  const top = await run("const lm = await model.add(gen())", { runner: echoRunner(["§"]) })
  const below = await run("lm", { above: [top.kept] })
  expect(top.nodes).toMatchObject([{ segment: { tokens: [{ text: "§", logProb: -1 }] } }])
  expect(below.inherited[0].segment).toBe(top.nodes[0].segment)
  expect(said.filter((message) => message.includes('"origin":"generated"'))).toHaveLength(1)
})

test("many appends at once wait their turn", async () => {
  setMaxListeners(MAX_OPEN_CALLS + 1)
  start()
  const { status, nodes } = await run(`await Promise.all(Array.from({ length: 500 }, (_, i) => model.add(i))); 1`)
  expect([status, nodes.length]).toEqual(["done", 500])
})

test("Stop keeps the tokens so far, and the sandbox", async () => {
  start(undefined, 60_000)
  const stopper = new AbortController()
  const runner: Runner = {
    ...echoRunner(),
    async append(request) {
      stopper.abort()
      throw new AppendError(new EspalierError("aborted", "Stopped."), await echoRunner().append(request))
    },
  }
  const { status, nodes } = await run("await model.add('so far')", { runner, signal: stopper.signal })
  expect(status).toBe("stopped")
  expect(nodes).toMatchObject([{ segment: { text: "so far" } }])
  await run("1")
  expect(started).toBe(1)
})

test.each([
  ["a model too busy to answer", "await lm.add(gen())"],
  ["a cell that never ends", "lm.add(gen()).catch(() => {}); await new Promise(() => {})"],
])("Stop keeps the streamed tokens of %s", async (_, source) => {
  start()
  const top = await run("const lm = await model.add('ab')")
  const stopper = new AbortController()
  const runner: Runner = {
    ...echoRunner(),
    append(_, options) {
      options?.onTokens?.({ retract: 1, tokens: [{ text: "bc", origin: "generated" }] })
      return new Promise(() => {})
    },
  }
  const onEvent: Job["onEvent"] = ({ type }) => type === "tokens" && stopper.abort()
  const { status, nodes } = await run(source, { runner, above: [top.kept], signal: stopper.signal, onEvent })
  expect([status, nodes]).toMatchObject(["stopped", [{ segment: { text: "c", retract: 1, tokens: [{ text: "bc" }] } }]])
})

test("a cell that goes on after Stop loses its sandbox, and the cells above keep their values", async () => {
  start()
  const top = await run("const lm = await model.add('a'), n = 1")
  const stopper = new AbortController()
  const stuck = { above: [top.kept], signal: stopper.signal, onEvent: () => stopper.abort() }
  expect((await run("console.log(1); await new Promise(() => {})", stuck)).status).toBe("stopped")
  const { outputs } = await run("(await lm.add(n)).text", { above: [top.kept] })
  expect([started, outputs]).toMatchObject([2, [{ text: "a1" }]])
})

test("a sandbox that dies fails its cell plainly", async () => {
  start()
  const { status, outputs } = await run("await ask()", {
    host: { ask: () => new Promise(die), search: async () => [] },
  })
  expect([status, outputs]).toMatchObject(["failed", [{ message: expect.stringContaining("The sandbox died") }]])
  expect((await run("1")).status).toBe("done")
})

describe("a sandbox is ended when it sends", () => {
  const event = (body: object) => JSON.stringify({ type: "event", event: body })
  const call = (body: object, callId = 1) => JSON.stringify({ type: "call", callId, call: body })
  const node = (id: string, parent: string | null) =>
    event({ type: "node", id, parent, segment: { kind: "remove", name: "a" } })
  const context = { turns: [], ids: [], loose: [] }
  const deep = JSON.parse(`${"[".repeat(101)}${"]".repeat(101)}`)
  const log = event({ type: "output", output: { type: "log", level: "log", text: "" } })

  test.each<[string, () => unknown[], string]>([
    ["no text", () => [{}], "not text"],
    ["no JSON", () => ["{"], "JSON"],
    ["an unknown message", () => ['{"type":"fetch"}'], "type is malformed"],
    ["too long a message", () => [" ".repeat(MAX_MESSAGE_LENGTH + 1)], "too long"],
    ["a bad grammar", () => [call({ method: "append", request: { context, grammar: { kind: "x" } } })], "grammar"],
    ["an orphan", () => [node("a", "a")], "a state is missing"],
    ["a state twice", () => [node("a", null), node("a", null)], "twice"],
    ["a deep value", () => [event({ type: "output", output: { type: "value", text: "", json: deep } })], "json"],
    ["a question of its own making", () => [event({ type: "output", output: { type: "ask", label: "" } })], "type"],
    ["too much output", () => Array(MAX_OUTPUTS + 1).fill(log), "too much output"],
    ["too long an output", () => Array(9).fill(log.padEnd(MAX_REPORTED_LENGTH / 8)), "too much output"],
    ["too many messages", () => Array(MESSAGE_ALLOWANCE + 5).fill('{"type":"cancel","callId":1}'), "too many messages"],
    [
      "too many calls",
      () => Array.from({ length: MAX_OPEN_CALLS + 1 }, (_, id) => call({ method: "ask", label: "" }, id)),
      "too many calls",
    ],
  ])("%s", async (_, messages, reason) => {
    start((port) => (port.onmessage = () => messages().forEach((message) => port.postMessage(message))))
    const { status, outputs } = await run("")
    expect(status).toBe("failed")
    expect(outputs.at(-1)).toMatchObject({ type: "error", message: expect.stringContaining(reason) })
  })
})
