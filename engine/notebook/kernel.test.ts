import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { EspalierError } from "../errors.ts"
import { echoRunner } from "../program/testing/echo-runner.ts"
import { toJsonText } from "../program/json-text.ts"
import { outputsOf } from "../run/record.ts"
import { runCell } from "../workspace/run-cell.ts"
import { CellError, type NotebookHost, runNotebook } from "../workspace/run-notebook.ts"
import { FOR_DISPLAY } from "./describe.ts"
import { InputError } from "./input.ts"
import { Kernel } from "./kernel.ts"
import { createCell } from "./notebook.ts"
import { MAX_LOGGED_LENGTH, MAX_LOGS, MAX_STATES } from "./reporter.ts"
import { MAX_INPUTS } from "./turn.ts"

const MAX_SHOWN_LENGTH = FOR_DISPLAY.length

/** Runs cells on one kernel, each below the runs that it is given. */
function session({ runner = echoRunner(), search = async () => [] } = {}) {
  const kernel = new Kernel()
  const host = { loadModel: async () => ({ name: "echo", runner: () => runner }), search }
  async function run(source: string, ...above) {
    const { run } = await runCell(host, kernel, {
      id: createCell().id,
      cell: { kind: "code", source },
      above: above.map((each) => each.run ?? each),
      inputs: {},
      seed: 0,
      signal: new AbortController().signal,
    })
    const [output] = outputsOf(run, "error")
    return { run, value: kernel.resultOf(run.id).value, failure: output && { output } }
  }
  return Object.assign(run, { kernel })
}

const notebook = (sources: string[], host: Partial<NotebookHost> = {}) =>
  runNotebook({ title: "", cells: sources.map((each) => createCell("code", each)) }, { runner: echoRunner(), ...host })

describe("a cell's value", () => {
  test.each([
    ["const a: number = 1\na + 1 // two", 2],
    ["interface A { a: 1 }\nenum E { X = 3 }\n(E.X as number);;", 3],
    ["await Promise.resolve(4)", 4],
    ["if (true) return 5\n6", 5],
    ["const a = 1", undefined],
    ['"use strict"', "use strict"],
    ['import { gen } from "espalier"\nimport { z } from "zod"\nexport const a = z.string().parse("s")\na', "s"],
    ["({ a: 1 })", { a: 1 }],
  ])("of %j is %j", async (source, value) => expect(await notebook([source])).toEqual(value))

  test("is awaited, and a state is its text and variables in JSON", async () => {
    const value = await notebook(["model.add`a${gen({ name: 'x' })}`"], { runner: echoRunner(["b"]) })
    expect(JSON.parse(toJsonText(value))).toEqual({ text: "ab", variables: { x: "b" } })
  })

  test("shows pending forks side by side", async () => {
    const { run } = await session()(`({ left: model.add("a"), right: model.add("b"), n: 1 })`)
    expect(run.outputs).toMatchObject([
      { type: "state", label: "left", node: run.nodes[0].id },
      { type: "state", label: "right", node: run.nodes[1].id },
      { type: "value", text: "{ left: [state of 1 tokens], right: [state of 1 tokens], n: 1 }" },
    ])
  })

  test.each([
    ["const a = { b: [1n, undefined] }; a.a = a; a", "{ b: [1n, undefined], a: [circular] }"],
    ["[new Map([['a', new Set([1])]]), gen(), () => 1]", '[Map { "a" => Set [1] }, [gen grammar], [function]]'],
    ["new Array(1e9)", expect.stringContaining("… 999999800 more")],
    [`"a".repeat(${MAX_SHOWN_LENGTH + 1})`, expect.stringMatching(/a… \(1 more characters\)$/)],
    [`["a".repeat(${MAX_SHOWN_LENGTH + 55_000})]`, expect.stringMatching(/a"… \(55,002 more characters\)\n]$/)],
  ])("of %s is described", async (source, text) => {
    expect((await session()(source)).run.outputs).toEqual([{ type: "value", text, after: 0 }])
  })

  test("as a table has its first rows and their count, however many there are", async () => {
    const { run } = await session()("console.table(new Array(1e9)); Array.from({ length: 999 }, (_, n) => ({ n }))")
    expect(run.outputs.map(({ table }) => [table.rows.length, table.count])).toEqual([
      [200, 1e9],
      [200, 999],
    ])
  })
})

describe("scope", () => {
  test("a name means its nearest definition above", async () => {
    expect(await notebook(["let a = 1; const f = () => a", "let a = 2", "[a, f()]"])).toEqual([2, 1])
  })

  test("every form of declaration is handed down", async () => {
    const declare =
      "const { a, b: [c = 2, ...d] } = { a: 1, b: [] }\nfunction e() {}\nclass F {}\nfor (var g of [3]) {}"
    expect(await notebook([declare, "[a, c, d, e.name, F.name, g]"])).toEqual([1, 2, [], "e", "F", 3])
  })

  test.each([
    ["let lm = model", "lm = await lm.add('a')\nlm.text"],
    ["const lm = model", "lm = await lm.add('a')\nlm.text"],
    ["let lm = model\nasync function say(text) { lm = await lm.add(text) }", "await say('a')\nlm.text"],
  ])("a rerun never appends twice, after %j", async (first, second) => {
    const run = session()
    const top = await run(first)
    expect((await run(second, top)).value).toBe("a")
    const again = await run(second, top)
    expect(again.value).toBe("a")
    expect((await run(second, top, again)).value).toBe("aa")
    expect((await run("lm.text", top)).value).toBe("")
  })

  test("a scope that has grown by a cell gives what one that is built afresh does", async () => {
    const name = fc.constantFrom("a", "b", "c")
    const source = fc.oneof(
      fc.tuple(fc.constantFrom("let", "const"), name, fc.nat(9)).map(([kind, left, n]) => `${kind} ${left} = ${n}`),
      fc.tuple(name, name).map(([left, right]) => `${left} = ${right} + 1`),
      name.map((each) => `function bump() { return ++${each} }`),
      name.map((each) => `throw 1; let ${each}`),
      fc.constantFrom("bump()", "[a, b, c].join()"),
    )
    await fc.assert(
      fc.asyncProperty(fc.array(source, { minLength: 6, maxLength: 10 }), async (sources) => {
        const outcomes = async (isAfresh: boolean) => {
          const [run, above] = [session(), []]
          for (const each of ["let a = 0, b = 0", ...sources]) {
            if (isAfresh) await run("")
            above.push(await run(each, ...above))
          }
          return above.map(({ value, failure }) => failure?.output.message ?? value)
        }
        expect(await outcomes(false)).toEqual(await outcomes(true))
      }),
      { numRuns: 30 },
    )
  })

  test("a name of a cell that failed or has not run hides the one above, and says why", async () => {
    const run = session()
    const top = await run("let a = 1")
    const failed = await run("let b = 2; throw 1; let a = 3", top)
    expect((await run("b", top, failed)).value).toBe(2)
    expect((await run("a", top, failed)).failure?.output.message).toMatch(/^a is defined .* did not finish/)
    const unrun = { kind: "code", source: "const a = 4" }
    expect((await run("\n  a", top, unrun)).failure?.output).toMatchObject({
      message: expect.stringContaining("has not run"),
      line: 2,
    })
  })

  test("a misspelt name makes no global", async () => {
    await expect(notebook(["misspelt = 1"])).rejects.toThrow("misspelt is not defined")
  })

  test("a run holds the states that it went on from", async () => {
    const run = session()
    const top = await run("const lm = await model.add('a').add('b'); await model.add('other')")
    const { inherited, nodes } = (await run("lm.add('c')", top)).run
    expect(inherited).toEqual(top.run.nodes.slice(0, 2))
    expect(nodes).toMatchObject([{ parent: inherited[1].id }])
  })
})

describe("an error names its place", () => {
  test.each([
    ["const a = 1\nconst b = (", 2, 12],
    ["let a: string\nlet b: Array<number>, a", 2, 23],
    ["\nexport default 1", 2, 1],
    ["const a: Record<string, number> = nothing", 1, 35],
    ["1\n  nothing", 2, 3],
    ["function f() {\n  throw new Error('x')\n}\nf()", 2, 9],
    ["1\nawait model\n  .user('a')\n  .assistant(gen())\n2", 2, 1],
    ["1\nmodel.user(gen()).assistant(1).add(2)", 2, 1],
    ["1\nawait search('a')\n2", 2, 1],
  ])("in %j", async (source, line, column) => {
    const refusal = new EspalierError("unsupported", "No.")
    const { failure } = await session({ runner: echoRunner([refusal]), search: () => Promise.reject(refusal) })(source)
    expect(failure?.output).toMatchObject({ line, column })
  })

  test("in the cell that called, and with the state as far as it came", async () => {
    const run = session({ runner: echoRunner([new EspalierError("context-full", "Full.")]) })
    const top = await run("const f = () => model.add('a', gen())\nfunction g() { throw new Error() }")
    expect((await run("\n\ng()", top)).failure?.output.line).toBe(3)
    const { failure, run: failed } = await run("f()", top)
    expect(failure?.output).toMatchObject({ code: "context-full", partial: failed.nodes[0].id })
  })

  test("among the cells of a notebook, which ends there", async () => {
    const error = await notebook(["1", "\nthrow new Error('No.')", "console.log(1)"]).catch((thrown) => thrown)
    expect(error).toBeInstanceOf(CellError)
    expect(error).toMatchObject({ index: 1, message: "Cell 2, line 2: No." })
  })
})

describe("input", () => {
  test.each([
    ["'a'", undefined, "a"],
    ["'a'", 5, "5"],
    ["1", "2.5", 2.5],
    ["true", "No", false],
    ["[1]", "[2]", [2]],
    ["{}", { a: 1 }, { a: 1 }],
  ])("with the fallback %s makes of %j the value %j", async (fallback, x, value) => {
    expect(await notebook([`input("x", ${fallback})`], { inputs: { x } })).toEqual(value)
  })

  test.each([
    ["input('constructor')", undefined, "is required"],
    ["input('x', 1)", " ", "must be a number"],
    ["input('x', false)", "perhaps", "must be true or false"],
    ["input('x', [])", "{}", "must be a JSON array"],
    ["input('x', '')", {}, "must be text"],
  ])("%s refuses %j", async (source, x, message) => {
    const { cause } = (await notebook([source], { inputs: { x } }).catch((error) => error)) as CellError
    expect(cause).toBeInstanceOf(InputError)
    expect(String(cause)).toContain(message)
  })

  test.each([
    ["a\n{{tone}}", 'Cell 1, line 2: The input "tone" is required.', true],
    ["{{#if true}}{{tone.name}}{{/if}}", 'Cell 1, line 1: The input "tone" is required.', true],
    ["{{shout 1}}", 'Cell 1, line 1: There is no helper "shout".', false],
  ])("the template %j fails with %j", async (source, message, isInput) => {
    const cells = [createCell("handlebars", source)]
    const error = (await runNotebook({ title: "", cells }, { runner: echoRunner() }).catch(
      (error) => error,
    )) as CellError
    expect([error.message, error.cause instanceof InputError]).toEqual([message, isInput])
  })
})

test("a cell waits for an append that it did not await", async () => {
  const { run } = await session()("void model.add('a').add('b').then(() => console.log('done'))")
  expect(run.nodes).toHaveLength(2)
  expect(run.outputs).toMatchObject([{ text: "done", after: 2 }])
})

test("a notebook stops, even while a cell waits for something of its own", async () => {
  const controller = new AbortController()
  const running = notebook(["console.log(1); await new Promise(() => {})"], {
    signal: controller.signal,
    onOutput: () => controller.abort(),
  })
  await expect(running).rejects.toMatchObject({ code: "aborted" })
})

test("logs, states and inputs are capped", async () => {
  const run = session()
  const outputsOf = async (count: number) =>
    (await run(`for (let i = 0; i < ${count}; i++) console.log(i)`)).run.outputs
  expect((await outputsOf(MAX_LOGS)).at(-1)).toMatchObject({ text: `${MAX_LOGS - 1}` })
  expect((await outputsOf(MAX_LOGS + 9)).slice(MAX_LOGS)).toMatchObject([
    { text: expect.stringContaining("logs too much") },
  ])

  const full = MAX_LOGGED_LENGTH / MAX_SHOWN_LENGTH
  const long = await run(
    `for (let i = 0; i < ${full}; i++) console.log("a".repeat(${MAX_SHOWN_LENGTH})); console.log(1)`,
  )
  expect(long.run.outputs.slice(full - 1)).toMatchObject([{ level: "log" }, { level: "warn" }])

  for (const [limit, call] of [
    [MAX_STATES, "model.set('a', i)"],
    [MAX_INPUTS, "input('n' + i, 1)"],
  ] as const) {
    expect((await run(`for (let i = 0; i < ${limit}; i++) ${call}`)).failure).toBeUndefined()
    expect((await run(`for (let i = 0; i <= ${limit}; i++) ${call}`)).failure?.output.code).toBe("limit")
  }
})

test("a log that is cut says how much is missing", async () => {
  const { run } = await session()(`console.log("a".repeat(${MAX_SHOWN_LENGTH + 55_000}))`)
  expect(run.outputs).toMatchObject([{ text: expect.stringMatching(/a… \(55,000 more characters\)$/) }])
})

test.each([
  ["fails the cell at its line", "", { output: { message: "No.", line: 2 } }],
  ["is forgiven if it is handled after all", "handled(error)", undefined],
])("an error that nothing awaited %s", async (_, then, failure) => {
  const run = session()
  globalThis.unhandled = (error) => run.kernel.reportUncaught(error, error)
  globalThis.handled = (error) => run.kernel.reportHandled(error)
  const source = `1\nconst error = new Error("No.")\nunhandled(error)\n${then}`
  expect(await run(source)).toMatchObject({ failure })
})
