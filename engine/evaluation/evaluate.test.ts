import { describe, expect, test } from "vitest"
import { evaluate, gen, select, start, type State } from "../index.ts"
import { emptyState } from "../program/index.ts"
import { echoRunner } from "../program/testing/echo-runner.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { titlesOf } from "./report.ts"

const tokenizer = toyTokenizer(["good", "bad", "Well"])
const LABELS = ["good", "bad"]
const rows = Array.from({ length: 20 }, (_, index) => ({
  text: `${"+-"[index % 2]}${index}`,
  label: LABELS[index % 2],
}))
type Row = (typeof rows)[number]

/** It reads the sign only when it is asked politely. */
const backend = () =>
  scripted(tokenizer, (text) =>
    !text.includes("Please") ? { Well: 0.99, good: 0.01 } : text.includes("+") ? "good" : "bad",
  )
const asking = (opening: string) => (lm: State, row: Row) =>
  lm.user(opening + row.text).assistant(select(LABELS, { name: "label" }))
const variants = { curt: asking(""), polite: asking("Please ") }
const expected = (row: Row) => ({ label: row.label })

test("gives a result for each model and variant, a verdict on each pair, and what stands out", async () => {
  const report = await evaluate({ a: start(backend()), b: start(backend()) }, { rows, variants, expected, min: 0.8 })
  expect(report.results.map(({ model, variant, count, mean }) => [model, variant, count, mean])).toEqual([
    ["a", "curt", 20, 0.5],
    ["a", "polite", 20, 1],
    ["b", "curt", 20, 0.5],
    ["b", "polite", 20, 1],
  ])
  expect(report.passed).toBe(false)
  expect(report.results[0].rows[1]).toMatchObject({ score: 0, output: "good", expected: "bad" })
  expect(report.results[0].observations).toEqual([
    '20 of 20 answers are the same label, "good".',
    'The model wanted something else in 100% of rows, most often to write "Well".',
  ])
  expect(report.results[1].observations).toEqual([])
  expect(report.comparisons.slice(0, 2).map(({ verdict }) => verdict)).toEqual([
    "polite on a is better than curt on a by 50 ± 24 points.",
    "20 rows cannot tell curt on a and curt on b apart.",
  ])
  expect(JSON.parse(JSON.stringify(report))).toStrictEqual(report)
})

test("a row that throws, in its variant or its score, scores 0 and the others go on", async () => {
  const { results, passed } = await evaluate(start(backend()), {
    rows,
    variants: {
      flaky: (lm, row) => (row === rows[0] ? Promise.reject(new RangeError("No.")) : variants.polite(lm, row)),
    },
    score: (_, row) => (row === rows[1] ? NaN : true),
    min: 0.9,
  })
  expect(results[0]).toMatchObject({ count: 20, errors: 2, mean: 0.9 })
  expect(results[0].rows.slice(0, 2).map(({ error }) => error)).toEqual([
    "RangeError: No.",
    expect.stringContaining("NaN"),
  ])
  expect(passed).toBe(true)
})

test("named scores are averaged, and each is reported", async () => {
  const score = (lm: State, row: Row) => ({ right: lm.get("label") === row.label, brief: 1 })
  const { results } = await evaluate(start(backend()), { rows, variants, score })
  expect(results[0]).toMatchObject({ mean: 0.75, scores: { right: 0.5, brief: 1 } })
})

test("a table's strings match numbers, and the order of keys does not count", async () => {
  const { results } = await evaluate(start(backend()), {
    rows: [{ n: "7" }, { n: "007" }],
    variants: { set: (lm) => lm.set("n", 7).set("pair", { b: 2, a: 1 }) },
    expected: ({ n }) => ({ n, pair: { a: 1, b: "2" } }),
  })
  expect(results[0].rows.map(({ score }) => score)).toEqual([1, 0])
})

test("a bare value is compared with what the model wrote, without the fixed text around it", async () => {
  const { results } = await evaluate(start(backend()), {
    rows,
    variants: { sentence: (lm, row) => lm.user`Please ${row.text}`.assistant`It is ${select(LABELS)}.` },
    expected: (row) => row.label,
  })
  expect([results[0].mean, results[0].rows[0].output]).toEqual([1, "good"])
})

test("runs as many rows at once as the model takes, and keeps their order", async () => {
  const runner = echoRunner()
  let [open, most] = [0, 0]
  const append: typeof runner.append = async (request) => {
    most = Math.max(most, ++open)
    await new Promise((resolve) => setTimeout(resolve, open % 3))
    open--
    return runner.append(request)
  }
  const model = emptyState({ runner: { ...runner, append, concurrency: async () => 4 } })
  const { results } = await evaluate(model, {
    rows,
    variants: { echo: (lm, row) => lm.add(gen()).set("text", row.text) },
    score: () => true,
  })
  expect(most).toBe(4)
  expect(results[0].rows.map(({ output }) => output)).toEqual(rows.map(({ text }) => text))
})

test("a judge on the same model does not take turns with each row", async () => {
  const model = backend()
  const lm = start(model)
  const score = async (answer: State) =>
    (await lm.user("Judge Please +").assistant(select(LABELS))).text !== answer.text
  await evaluate(lm, { rows, variants: { polite: variants.polite }, score })
  const isJudge = model.calls.map((ids) => ids.includes("J".charCodeAt(0)))
  expect(isJudge.filter((each, index) => each && !isJudge[index - 1])).toHaveLength(2)
})

test("Stop ends the evaluation, and is no row's error", async () => {
  const stop = new AbortController()
  const score = (_: State, row: Row) => (row === rows[3] && stop.abort(), true)
  const stopped = evaluate(start(backend(), { signal: stop.signal }), { rows, variants, score })
  await expect(stopped).rejects.toMatchObject({ code: "aborted" })
})

test.each([
  [
    ["org/SmolLM2-135M-Instruct", "org/SmolLM2-360M-Instruct"],
    ["135M", "360M"],
  ],
  [
    ["a-long-name-of-a-model", "a-long-name-of-a-model-mini"],
    ["a-long-name-of-a-model", "a-long-name-of-a-model-mini"],
  ],
  [
    ["one/model", "two/model"],
    ["one/model", "two/model"],
  ],
])("columns of %j are called %j", (models, titles) => {
  expect(titlesOf({ columns: models.map((model) => ({ model, variant: "only", outcomes: [] })) })).toEqual(titles)
})

describe("refuses", () => {
  test.each([
    [{ rows: [] }, "needs rows"],
    [{ rows: Promise.resolve(rows) }, "await file"],
    [{ variants: {} }, "needs variants"],
    [{ variants: [variants.curt] }, "an object of functions"],
    [{ expected: undefined }, "needs expected or score"],
    [{ min: "high" }, "min"],
    [{ rows: Array(200_001).fill(rows[0]) }, "400,000"],
  ])("bad options %#", async (change, message) => {
    await expect(evaluate(start(backend()), { rows, variants, expected, ...(change as object) })).rejects.toThrow(
      message,
    )
  })
})

test("an error that is quoted in part is not cut inside an emoji", async () => {
  const failing = () => Promise.reject(new Error(`a${"😀".repeat(200)}`))
  const report = await evaluate(start(backend()), { rows, variants: { failing }, expected })
  expect(report.results[0].observations[0]).toMatch(/😀…$/u)
})
