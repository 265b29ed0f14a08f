// Both ends are in this thread. The frame itself is tested in e2e/running.spec.ts.
import { describe, expect, test, vi } from "vitest"
import { EspalierError } from "../errors.ts"
import { Kernel } from "../notebook/kernel.ts"
import { AppendError, type Runner } from "../program/runner.ts"
import { echoRunner } from "../program/testing/echo-runner.ts"
import { serveKernel } from "./sandbox-guest.ts"
import { MAX_MESSAGE_LENGTH, MAX_OPEN_CALLS } from "./sandbox-protocol.ts"
import { MAX_OUTPUTS, MAX_REPORTED_LENGTH, MESSAGE_ALLOWANCE } from "./sandbox.ts"
import { open } from "./testing/open.ts"

test("a cell reaches the model, the person and search through the page", async () => {
  const source = `const lm = await model.user(await ask("Q"), input("n", 0), (await search("s"))[0].title).assistant(gen())
    console.log(lm.text)`
  const host = { runner: echoRunner(["!"]), ask: async (label) => `${label}1`, search: async (title) => [{ title }] }
  const workspace = open([source], host)
  workspace.setInput("n", "2")
  const { status, outputs, nodes } = await workspace.run(0)
  expect([status, nodes.length]).toEqual(["done", 2])
  expect(outputs.at(-1)).toMatchObject({ text: "Q12s!" })
})

test("tokens never come back from the sandbox, and a later cell's run shares the nodes above", async () => {
  const said: string[] = []
  const workspace = open(["const lm = await model.add(gen())", "lm"], {
    runner: echoRunner(["§"]),
    guest(port) {
      const post = port.postMessage.bind(port)
      port.postMessage = (message: string) => post((said[said.length] = message))
      serveKernel(port, new Kernel())
    },
  })
  const [top, below] = [await workspace.run(0), await workspace.run(1)]
  expect(top.nodes).toMatchObject([{ segment: { tokens: [{ text: "§", logProb: -1 }] } }])
  expect(below.inherited[0]).toBe(top.nodes[0])
  expect(said.filter((message) => message.includes('"origin":"generated"'))).toEqual([])
})

test("a state that no run above has is sent whole", async () => {
  const workspace = open(["const memo = {}", "memo.lm ??= await model.add('a').set('n', 1n)\nmemo.lm.add('b')"])
  const first = await workspace.run(0, 1)
  expect((await workspace.run(1)).inherited).toEqual(first.nodes.slice(0, 2))
})

test("many appends at once wait their turn, and Node warns of no leak", async () => {
  const warn = vi.spyOn(process, "emitWarning")
  const { status, nodes } = await open([
    `await Promise.all(Array.from({ length: 500 }, (_, i) => model.add(i))); 1`,
  ]).run(0)
  expect([status, nodes.length, warn.mock.calls]).toEqual(["done", 500, []])
})

test("Stop keeps the tokens so far, and the sandbox", async () => {
  const runner: Runner = {
    ...echoRunner(),
    async append(request, options) {
      workspace.stop()
      throw new AppendError(new EspalierError("aborted", "Stopped."), await echoRunner().append(request, options))
    },
  }
  const workspace = open(["await model.add('so far')", "1"], { runner, graceMs: 60_000 })
  expect(await workspace.run(0)).toMatchObject({ status: "stopped", nodes: [{ segment: { text: "so far" } }] })
  await workspace.run(1)
  expect(workspace.kernels).toHaveLength(1)
})

test.each([
  ["a model too busy to answer", "await lm.add(gen())", undefined],
  ["a cell that never ends", "lm.add(gen()).catch(() => {}); await new Promise(() => {})", 1],
])("Stop keeps the streamed tokens of %s", async (_, source, graceMs) => {
  const runner: Runner = {
    ...echoRunner(),
    append(request, options) {
      if (request.context.ids.length === 0) return echoRunner().append(request, options)
      options?.onTokens?.({ retract: 1, tokens: [{ text: "bc", origin: "generated" }] })
      workspace.stop()
      return new Promise(() => {})
    },
  }
  const workspace = open(["const lm = await model.add('ab')", source], { runner, graceMs })
  const { status, nodes } = await workspace.run(0, 1)
  expect([status, nodes]).toMatchObject(["stopped", [{ segment: { text: "c", retract: 1, tokens: [{ text: "bc" }] } }]])
})

test("a sandbox that dies fails its cell plainly", async () => {
  let die
  const workspace = open(["await ask()", "1"], {
    ask: () => new Promise(die),
    guest: (port, onDeath) => ((die = onDeath), serveKernel(port, new Kernel())),
  })
  const { status, outputs } = await workspace.run(0)
  expect([status, outputs.at(-1)]).toMatchObject(["failed", { message: expect.stringContaining("The sandbox died") }])
  expect((await workspace.run(1)).status).toBe("done")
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
      () => Array.from({ length: MAX_OPEN_CALLS + 1 }, (_, id) => call({ method: "ask", request: { label: "" } }, id)),
      "too many calls",
    ],
  ])("%s", async (_, messages, reason) => {
    const guest = (port) => (port.onmessage = () => messages().forEach((message) => port.postMessage(message)))
    const { status, outputs } = await open([""], { guest }).run(0)
    expect(status).toBe("failed")
    expect(outputs.at(-1)).toMatchObject({ type: "error", message: expect.stringContaining(reason) })
  })
})
