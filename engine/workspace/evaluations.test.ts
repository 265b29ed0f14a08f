import { readFileSync } from "node:fs"
import { expect, test, vi } from "vitest"
import { localRunner } from "../decode/local-runner.ts"
import { EspalierError } from "../errors.ts"
import { changesOf, summaryOf } from "../evaluation/index.ts"
import { progressOf } from "../run/grid.ts"
import { capturesOf, ownTokensOf } from "../run/index.ts"
import { isWaiting, outputsOf, type CellRun } from "../run/record.ts"
import { formatRecording, fromRecording } from "../run/recording.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { EvaluationCache, PERIOD_MS } from "./evaluation-cache.ts"
import { Declined, type EvaluationStore } from "./host.ts"
import { modelsInTurn } from "./models-in-turn.ts"
import { open, type TestSetup } from "./testing/open.ts"

const tokenizer = toyTokenizer(["good", "bad"])
const ROWS = `const rows = Array.from({ length: 6 }, (_, n) => ({ text: "+-"[n % 2] + n, label: ["good", "bad"][n % 2] }))`
const evaluation = (opening: string, { models = "model", span = "", more = "" } = {}) => `
  const report = await evaluate(${models}, {
    rows,
    variants: { ask: (lm, row) => lm.user("${opening}" + row.text).assistant(select(["good", "bad"], { name: "label", ${span} })) },
    expected: (row) => ({ label: row.label }),
    ${more}
  })`

function memoryStore(): EvaluationStore & { entries: Map<string, Uint8Array<ArrayBuffer>> } {
  const entries = new Map()
  return {
    entries,
    get: async (period, key) => entries.get(`${period} ${key}`),
    set: async (period, key, bytes) => void entries.set(`${period} ${key}`, bytes),
    async deleteBefore(period) {
      for (const key of entries.keys()) if (parseInt(key) < period) entries.delete(key)
    },
  }
}

/** Its model reads the sign only when it is asked politely. */
function setUp() {
  const backend = scripted(tokenizer, (text) => {
    return text.includes("Please -") ? { bad: 0.6, good: 0.4 } : { good: 0.6, bad: 0.4 }
  })
  const model = { name: "toy", fingerprint: "toy 1", runner: () => localRunner(backend) }
  const store = memoryStore()
  const setting: TestSetup = {
    loadModel: async () => model,
    evaluations: { loadStore: async () => store, keyOf: ({ id }) => id },
  }
  return { backend, model, setting }
}

const gridOf = (run: CellRun) => outputsOf(run, "evaluation").at(-1)!.grid
const answersOf = (run: CellRun) => gridOf(run).columns[0].outcomes.map((outcome) => outcome?.output)

test("a run records the grid, and neither the rows' states nor the report as a value", async () => {
  const run = await open([ROWS, `${evaluation("Please ")}; report`], setUp().setting).run(0, 1)
  expect(run).toMatchObject({ status: "done", model: "toy", nodes: [], outputs: [{ type: "evaluation" }] })
  expect(gridOf(run)).toMatchObject({ fields: ["text", "label"], columns: [{ model: "toy", variant: "ask" }] })
  expect(answersOf(run)).toEqual(["good", "bad", "good", "bad", "good", "bad"])
})

test.each(["", "temperature: 1"])("after Stop and a reload, only the other rows are asked for (%s)", async (span) => {
  const { backend, setting } = setUp()
  const more = `score: (_, row) => row === rows[2] && !stop.done ? ask() : true`
  const first = open([ROWS, `const stop = { done: input("done", false) };${evaluation("", { span, more })}`], {
    ...setting,
    ask: async () => (first.stop(), Promise.reject(new Error())),
  })
  const stopped = await first.run(0, 1)
  expect([stopped.status, progressOf(gridOf(stopped)).done]).toEqual(["stopped", 2])
  const second = first.reload(setting)
  second.setInput("done", true)
  expect(gridOf(await second.run(1)).reused).toBe(3)
  expect(backend.calls).toHaveLength(6)
})

/** Its rows wait for an answer at the one that the input `at` names, and score the input `points`. */
const PAUSING = `const [at, points] = [input("at", 4), input("points", 1)];${evaluation("", {
  more: "score: (_, row) => row === rows[at] ? ask().then(() => points) : points",
})}`
const doneIn = (run: CellRun) => progressOf(gridOf(run)).done
const untilRows = (notebook, count: number) =>
  vi.waitFor(
    () => expect([notebook.cell(1).run.status, doneIn(notebook.cell(1).run)]).toEqual(["running", count]),
    30_000,
  )

test("a run that has only repeated some of the last one's rows does not take its place", async () => {
  const notebook = open([ROWS, PAUSING], setUp().setting)
  async function rowsKept(at: number) {
    notebook.setInput("at", at)
    const running = notebook.run(0, 1)
    await untilRows(notebook, at)
    const reloaded = doneIn(notebook.reload().cell(1).run)
    notebook.stop()
    return [reloaded, doneIn(await running)]
  }
  expect(await rowsKept(3)).toEqual([3, 3])
  expect(await rowsKept(1)).toEqual([3, 3])
  expect(await rowsKept(4)).toEqual([4, 4])
  notebook.setInput("points", 0)
  expect(await rowsKept(1)).toEqual([1, 1])
})

test("an evaluation that goes on after a reload never shows fewer rows", async () => {
  const { setting } = setUp()
  const first = open([ROWS, PAUSING], setting)
  void first.runAll()
  await untilRows(first, 4)
  const second = first.reload(setting)
  const shown = new Set()
  second.store.subscribe(({ cells }) => shown.add(doneIn(cells[1].run)))
  await second.answer(second.cell(1).run.id, "")
  expect([Math.min(...shown), Math.max(...shown)]).toEqual([4, 6])
})

test("an answer is reused only where the prompt, the grammar and the model are the same", async () => {
  const { backend, model, setting } = setUp()
  const notebook = open([ROWS, evaluation("")], setting)
  const asked = async () => (await notebook.run(0, 1), backend.calls.splice(0).length)
  expect([await asked(), await asked()]).toEqual([6, 0])
  notebook.edit(0, `${ROWS}; rows[3].text = "new"; rows.reverse()`)
  expect(await asked()).toBe(1)
  notebook.edit(1, evaluation("", { more: "score: () => 0.5" }))
  expect([await asked(), gridOf(notebook.cell(1).run).columns[0].outcomes[0]?.score]).toEqual([0, 0.5])
  for (const source of [
    evaluation("So "),
    evaluation("", { span: "topK: 5" }),
    evaluation("", { more: "reuse: false" }),
  ]) {
    notebook.edit(1, source)
    expect(await asked()).toBe(6)
  }
  notebook.edit(1, evaluation(""))
  model.fingerprint = "toy 2"
  expect(await asked()).toBe(6)
})

test("a damaged or failing store costs only time", async () => {
  const { setting } = setUp()
  const store = {
    get: async () => new Uint8Array([1, 2]),
    set: () => Promise.reject(),
    deleteBefore: () => Promise.reject(),
  }
  const run = await open([ROWS, evaluation("")], {
    ...setting,
    evaluations: { loadStore: async () => store, keyOf: () => "" },
  }).run(0, 1)
  expect(answersOf(run)).toEqual(Array(6).fill("good"))
})

test("an entry lasts for its period and the next", async () => {
  const store = memoryStore()
  const scores = { keys: [1], columns: [] }
  await new EvaluationCache(store, 0).scores("a").write(scores)
  const readAt = async (period: number) => {
    const cache = new EvaluationCache(store, period * PERIOD_MS)
    await cache.deleteExpired()
    return [await cache.scores("a").read(), store.entries.size]
  }
  expect([await readAt(1), await readAt(2)]).toEqual([
    [scores, 1],
    [undefined, 0],
  ])
})

const readSample = (path: string) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"))

test("the first version's cache entries and recorded grids are read", async () => {
  const store = memoryStore()
  for (const [key, base64] of Object.entries<string>(readSample("samples/evaluation-cache-v1.json"))) {
    store.entries.set(key, new Uint8Array(Buffer.from(base64, "base64")))
  }
  const cache = new EvaluationCache(store, 0)
  const request = { context: { turns: [], ids: [], loose: [] }, options: ["a", "b"], suffix: "" }
  expect(await cache.answer("toy", { method: "score", request }).read()).toEqual([-1, -Infinity])
  expect(await cache.scores("cell 0").read()).toEqual({
    keys: [7],
    columns: [{ model: "toy", variant: "a", scores: [1] }],
  })

  const { runs } = fromRecording(readSample("../run/samples/recording-grid-v1.json"), [{ id: "a" }])
  expect(summaryOf(gridOf(runs.a), gridOf(runs.a).columns[0])).toMatchObject({ count: 2, errors: 1, mean: 0.5 })
})

test("after an edit it knows which rows changed, wherever they now stand", async () => {
  const notebook = open([ROWS, evaluation("")], setUp().setting)
  expect(changesOf(gridOf(await notebook.run(0, 1)).columns[0])).toEqual([])
  notebook.edit(1, `rows.reverse();${evaluation("Please ")}`)
  expect(changesOf(gridOf(await notebook.run(1)).columns[0])).toEqual([{ way: "better", rows: [0, 2, 4] }])
})

test("after a reload the cells below get the report, with no model", async () => {
  const source = evaluation("", { models: `{ own: model, other: await loadModel("other") }` })
  const first = open([ROWS, source, "report.results.map((each) => each.mean).join()"], setUp().setting)
  await first.run(0, 1)
  const loadModel = vi.fn()
  const second = first.reload({ loadModel })
  await second.run(2)
  expect([second.valueOf(2), loadModel.mock.calls]).toEqual(["0.5,0.5", []])
})

test("a row is traced on demand as it was scored, though the cell has been edited, and it branches", async () => {
  const { backend, setting } = setUp()
  const source = `{${evaluation("First ")}};${evaluation("Please ", { span: "temperature: 5" })}; throw new Error("After")`
  const notebook = open([ROWS, source], setting)
  const answers = answersOf(await notebook.run(0, 1))
  notebook.edit(1, "")
  backend.calls.length = 0
  for (const [row, answer] of answers.entries()) {
    const run = (await notebook.trials.traceRow("1", 1, { column: 0, row }))!
    expect(run).toMatchObject({ status: "done", outputs: [{ type: "state" }], only: { outcome: { output: answer } } })
  }
  expect(backend.calls).toEqual([])

  const base = (await notebook.trials.traceRow("1", 1, { column: 0, row: 1 }))!
  const token = ownTokensOf(base).find(({ draw }) => draw === 0)!
  const candidate = token.candidates!.find(({ id, allowed }) => allowed && id !== token.id)!
  await notebook.trials.branch("1", base, { node: base.nodes.at(-1)!.id, token, candidate })
  const [{ run, ending }] = notebook.cell(1).branches!
  expect([ending, capturesOf(run!)[0].text]).toEqual(["reached", candidate.text])
  expect(run!.only!.outcome!.score).toBe(Number(candidate.text === "bad"))
})

test("a finished row is traced while its evaluation runs, in an executor that closes with it", async () => {
  const { backend, setting } = setUp()
  const notebook = open([ROWS, PAUSING], setting)
  const running = notebook.run(0, 1)
  await untilRows(notebook, 4)
  const rowsAbove = notebook.cell(0).run.id
  for (const row of [3, 0]) {
    const run = await notebook.trials.traceRow("1", 0, { column: 0, row })
    expect(run).toMatchObject({ status: "done", only: { outcome: { output: "good" } } })
  }
  expect(notebook.sandboxes.map((each) => each.holds(rowsAbove))).toEqual([true, true])

  await notebook.answer(notebook.cell(1).run.id, "")
  expect([doneIn(await running), backend.calls.length, notebook.saved().stale]).toEqual([6, 6, {}])
  await vi.waitFor(() => expect(notebook.sandboxes.map((each) => each.holds(rowsAbove))).toEqual([true, false]))
})

test("a row that needs the running cell's variables waits for them", async () => {
  const notebook = open([`await ask(); ${ROWS}`, evaluation("")], setUp().setting)
  const untilAsked = () => vi.waitFor(() => expect(isWaiting(notebook.cell(0).run)).toBe(true), 30_000)
  const answer = () => untilAsked().then(() => notebook.answer(notebook.cell(0).run.id, ""))
  await Promise.all([notebook.run(0, 1), answer()])
  void notebook.run(0)
  await untilAsked()
  const [traced] = await Promise.all([notebook.trials.traceRow("1", 0, { column: 0, row: 0 }), answer()])
  expect(traced?.status).toBe("done")
})

test("a judge that is not downloaded ends the evaluation, and is asked about once", async () => {
  const { model, setting } = setUp()
  const loadModel = vi.fn(async (name) => (name ? model : Promise.reject(new Declined("Not downloaded."))))
  const more = "score: async () => (await model.add(gen())).has('x')"
  const notebook = open([ROWS, evaluation("", { models: `await loadModel("other")`, more })], { ...setting, loadModel })
  const run = await notebook.run(0, 1)
  expect(outputsOf(run, "error")[0].message).toBe("Not downloaded.")
  expect(loadModel.mock.calls.filter(([name]) => !name)).toHaveLength(1)
})

test("a change of model ends the evaluation, and does not mix two in one column", async () => {
  const { backend, model, setting } = setUp()
  const loadModel = async () => (backend.calls.length < 2 ? model : { ...model, name: "other" })
  const run = await open([ROWS, evaluation("")], { ...setting, loadModel }).run(0, 1)
  expect([outputsOf(run, "error")[0].message, progressOf(gridOf(run)).done]).toEqual([
    expect.stringContaining("changed"),
    2,
  ])
})

test("a recording leaves the server's address out of a row's error", async () => {
  const { setting, model } = setUp()
  const append = () => Promise.reject(new EspalierError("model", "No answer from http://10.0.0.7:8000/v1."))
  const loadModel = async () => ({ ...model, runner: () => ({ ...model.runner(), append }) })
  const notebook = open([ROWS, evaluation("")], { ...setting, loadModel })
  await notebook.run(0, 1)
  const recording = formatRecording(notebook.state().cells, notebook.saved())
  expect([recording.includes("10.0.0.7"), recording.includes("No answer from (an address).")]).toEqual([false, true])
})

test("models that do not fit together are loaded in turn, and never under a call", async () => {
  const { model, setting } = setUp()
  const loaded = new Set<string | undefined>()
  const loads: unknown[] = []
  const loadModel = modelsInTurn({
    async load(name) {
      if (!loaded.has(name)) loads.push([name, loaded.add(name).size])
      const runner = model.runner()
      const append: typeof runner.append = async (...call) => {
        await new Promise((resolve) => setTimeout(resolve, 2))
        return loaded.has(name) ? runner.append(...call) : Promise.reject(new Error("Unloaded."))
      }
      return { name: name ?? "toy", runner: () => ({ ...runner, append }) }
    },
    unload: (name) => loaded.delete(name),
    fitsBeside: () => false,
  })
  const source = `const big = await loadModel("big");${evaluation("", { models: "{ model, big }" })}`
  const forks = `await Promise.all([model, big, model].map((lm) => lm.add(select(["good", "bad"]))))`
  const notebook = open([ROWS, source, forks], { ...setting, loadModel })
  expect(
    gridOf(await notebook.run(0, 1)).columns.flatMap(({ outcomes }) => outcomes.filter((each) => each?.error)),
  ).toEqual([])
  expect(loads).toEqual([
    ["big", 1],
    [undefined, 1],
    ["big", 1],
  ])
  expect((await notebook.run(2)).status).toBe("done")
})
