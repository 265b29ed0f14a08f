import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { EspalierError } from "../errors.ts"
import { gen, json } from "../grammar/index.ts"
import { addNote } from "./host.ts"
import { emptyState, idOf, nodesOf, State, type Host, type PendingState } from "./index.ts"
import { echoRunner } from "./testing/echo-runner.ts"
import type { TraceEvent } from "./trace.ts"

function setUp(replies: (string | Error)[] = [], probabilities = {}) {
  const runner = echoRunner(replies, probabilities)
  const events: TraceEvent[] = []
  const host: Host = { runner, onEvent: (event) => events.push(event) }
  return { model: emptyState(host), host, runner, events }
}

const failure = (pending: PromiseLike<unknown>) =>
  pending.then(
    () => expect.unreachable(),
    (error) => error as EspalierError & { partial: State },
  )

describe("appending", () => {
  test("roles open turns, and add goes on in the open one", async () => {
    const { model, runner } = setUp(["Yes"])
    const lm = await model.system`Be brief.`.user("Is ", 7, " odd?").assistant().add`${gen({ name: "answer" })}.`
    expect(lm.messages).toEqual([
      { role: "system", content: "Be brief." },
      { role: "user", content: "Is 7 odd?" },
      { role: "assistant", content: "Yes." },
    ])
    expect([lm.text, String(lm), lm.tokenCount]).toEqual(["Be brief.Is 7 odd?Yes.", lm.text, 25])
    expect(lm.info("answer")).toEqual({ finish: "end", stopText: "", tokenCount: 3, logProb: -3 })
    expect(runner.requests[3].context.ids).toEqual(lm.tokens.slice(0, -4).map(({ id }) => id))
    expect(JSON.parse(JSON.stringify(lm))).toEqual({ text: lm.text, variables: { answer: "Yes" } })
  })

  test("a pending state runs once, however often it is awaited or forked", async () => {
    const { model, runner } = setUp()
    const base = model.add("a")
    const [left, right, same] = await Promise.all([base.add("b"), base.add("c"), base])
    expect([left.text, right.text, model.text]).toEqual(["ab", "ac", ""])
    expect(await base).toBe(same)
    expect(runner.requests).toHaveLength(3)
    expect("then" in same).toBe(false)
  })

  test.each(["get", "has", "info", "text", "messages", "tokens", "tokenCount", "variables"])(
    "a pending state has no %s",
    (name) => expect(() => (setUp().model.add("a") as any)[name]).toThrow(/await it/),
  )

  test("a bad part throws at the call", () => {
    expect(() => setUp().model.add`${undefined as any}`).toThrow(EspalierError)
  })

  test("pipe passes its arguments, and wants a state back", async () => {
    const { model } = setUp()
    expect((await model.pipe((lm, a: string, b: number) => lm.add(a, b), "x", 1).add("!")).text).toBe("x1!")
    expect((await failure(model.pipe((() => {}) as any))).message).toMatch(/must return a state, not nothing/)
  })

  test("template goes to the host's function", async () => {
    const { model, host } = setUp()
    expect((await failure(model.template("x"))).code).toBe("unsupported")
    host.template = (lm, source, variables) => lm.add(source, JSON.stringify(variables))
    expect((await model.add(">").template("x", { a: 1 })).text).toBe('>x{"a":1}')
  })

  test("10,000 links run in one chain", async () => {
    const runner = echoRunner()
    const append = runner.append.bind(runner)
    runner.append = (request) => append(request).finally(() => runner.requests.pop())
    const empty = emptyState({ runner })
    let pending: PendingState = empty.add()
    for (let index = 0; index < 5000; index++)
      pending = pending.add(gen({ name: "all", listAppend: true })).set("n", index)
    const lm = await pending
    expect([lm.get<string[]>("all").length, lm.get("n")]).toEqual([5000, 4999])
    expect(nodesOf(lm)).toHaveLength(10_001)
  })
})

describe("variables", () => {
  test("an unknown name throws and lists the known ones, unless there is a fallback", () => {
    const lm = setUp().model.set("a", 1).set("b", undefined).set("c", 3).remove("c")
    expect(() => lm.get("c")).toThrow('There is no variable "c". This state has "a", "b".')
    expect([lm.get("c", undefined), lm.get("b", 2), lm.has("b"), lm.has("c")]).toEqual([
      undefined,
      undefined,
      true,
      false,
    ])
    expect(() => lm.info("a")).toThrow(/was set/)
  })

  test("nothing done to a value reaches a state", async () => {
    const crew = ["Ida"]
    const a = setUp(["Bo", '{"n": [1]}']).model.set("crew", crew)
    const b = await a.add(gen({ name: "crew", listAppend: true }), json({}, { name: "data" }))
    crew.push("x")
    a.get<string[]>("crew").push("y")
    b.get<{ n: number[] }>("data").n.push(2)
    expect([a.variables, b.variables]).toEqual([{ crew: ["Ida"] }, { crew: ["Ida", "Bo"], data: { n: [1] } }])
  })

  test.each(["__proto__", "constructor", "toString", "then"])("%s is a name like any other", async (name) => {
    const { model } = setUp()
    expect(model.has(name)).toBe(false)
    const value = JSON.parse('{"__proto__": {"polluted": true}}')
    const lm = await model.add().set(name, value)
    expect(JSON.stringify(lm.variables)).toBe(`{"${name}":{"__proto__":{"polluted":true}}}`)
  })

  test("a value may contain itself", () => {
    const loop: unknown[] = []
    loop.push(loop)
    const copy = setUp().model.set("loop", loop).get<unknown[]>("loop")
    expect([copy[0] === copy, copy === loop]).toEqual([true, false])
  })

  test("every state agrees with a plain Map that was copied at each step", async () => {
    const write = fc.tuple(fc.constantFrom("set", "remove", "capture", "list"), fc.constantFrom("a", "b"), fc.string())
    await fc.assert(
      fc.asyncProperty(fc.array(write), async (writes) => {
        const replies: string[] = []
        const history: [State, Map<string, unknown>][] = [[setUp(replies).model, new Map()]]
        for (const [kind, name, text] of writes) {
          const [lm, before] = history.at(-1)!
          const map = new Map(before).set(name, kind === "list" ? [before.get(name) ?? [], text].flat() : text)
          if (kind === "remove") map.delete(name)
          replies.splice(0, 1, text)
          const captured = lm.add(gen({ name, listAppend: kind === "list" }))
          history.push([
            await (kind === "set" ? lm.set(name, text) : kind === "remove" ? lm.remove(name) : captured),
            map,
          ])
        }
        for (const [lm, map] of history) {
          expect(lm.variables).toEqual(Object.fromEntries(map))
          for (const name of "ab") expect(lm.get(name, undefined)).toEqual(map.get(name))
        }
      }),
    )
  })
})

describe("blocks", () => {
  test("a name captures the text; a label does not", async () => {
    const lm = await setUp(["b"])
      .model.add(">")
      .block({ name: "outer" }, (lm) => lm.add("a").block({ label: "Inner", silent: true }, (lm) => lm.add(gen())))
    expect([lm.text, lm.variables]).toEqual([">ab", { outer: "ab" }])
    expect(lm.info("outer")).toMatchObject({ finish: "complete", tokenCount: 2, logProb: -1 })
  })

  test("after a hidden block the runner gets the context that it had before, and the variables stay", async () => {
    const { model, runner } = setUp(["secret"])
    const lm = await model.user`Hi`
      .block({ name: "draft", hidden: true }, (lm) => lm.add("?").assistant(gen({ name: "idea" })))
      .add("!")
    expect(runner.requests[3].context).toEqual(runner.requests[1].context)
    expect([lm.messages, lm.variables]).toEqual([
      [{ role: "user", content: "Hi!" }],
      { idea: "secret", draft: "?secret" },
    ])
  })

  test("a misspelt option is an error", () => {
    expect(() => setUp().model.block({ hiden: true } as any, (lm) => lm)).toThrow('block() has no option "hiden"')
  })

  test("a block must return a state made from its own", async () => {
    const { model } = setUp()
    expect((await failure(model.block({}, () => model.add("a")))).message).toMatch(/made from the one/)
  })
})

describe("errors", () => {
  test("an append that fails midway leaves a partial state, and the links after it do not run", async () => {
    const { model, runner, events } = setUp(["one", new EspalierError("max-tokens", "Too long.")])
    const error = await failure(
      model
        .add("a")
        .add(gen({ name: "x" }), "-", gen())
        .add("b")
        .add("c"),
    )
    expect([error.code, error.partial.text, error.partial.get("x")]).toEqual(["max-tokens", "aone-", "one"])
    expect(runner.requests).toHaveLength(2)
    expect(events.at(-1)).toMatchObject({ type: "node", id: idOf(error.partial) })
  })

  test("a refused append adds nothing, not even its turn", async () => {
    const { model, runner } = setUp()
    const before = await model.user("a")
    runner.append = () => Promise.reject(new Error("The GPU was lost."))
    const error = await failure(before.assistant("b"))
    expect([error.code, error.message, error.partial.messages]).toEqual(["model", "The GPU was lost.", before.messages])
  })

  test("a stopped pending state runs under the next signal", async () => {
    const { model, host } = setUp()
    const pending = (await model.add("a")).add("b").add("c")
    host.signal = AbortSignal.abort()
    const error = await failure(pending)
    expect([error.code, error.partial.text]).toEqual(["aborted", "a"])
    host.signal = new AbortController().signal
    expect((await pending).text).toBe("abc")
  })
})

describe("rank", () => {
  test("options are scored whole, with their suffix, best first", async () => {
    const { model } = setUp([], { "a.": 0.1, "ab.": 0.3 })
    expect(await model.add(">").rank(["a", "ab", "a"], { suffix: "." })).toEqual([
      { option: "ab", probability: expect.closeTo(0.75), logProb: Math.log(0.3) },
      { option: "a", probability: expect.closeTo(0.25), logProb: Math.log(0.1) },
    ])
  })

  test("it needs options", async () => {
    expect((await failure(setUp().model.rank([]))).code).toBe("invalid-argument")
  })
})

test("events have every node of a state", async () => {
  const { model, events } = setUp(["b"])
  const made = await model.user("a").block({ name: "x", hidden: true }, (lm) => lm.add(gen()).set("y", [1]))
  const lm = addNote(made, { type: "remark", text: "Seen." })
  expect(events.slice(0, 4).map(({ type }) => type)).toEqual(["begin", "tokens", "node", "node"])
  expect(events.filter((event) => event.type === "node")).toMatchObject(nodesOf(lm))
})
