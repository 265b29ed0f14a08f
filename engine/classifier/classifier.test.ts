import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { randomAt } from "../decode/sampler.ts"
import { classifier, select, start } from "../index.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"

const LABELS = ["red", "green", "blue"]
const tokenizer = toyTokenizer(LABELS.map((label) => ` ${label}`))
const rowsOf = (labels, from = 0) => labels.map((label, index) => ({ text: `<${label} ${from + index}>`, label }))
const cycle = (labels, count) => Array.from({ length: count }, (_, index) => labels[index % labels.length])

/** It leans to the label in the last text, with some noise, but far more to the first label. */
function biased({ signal = (_text) => 2, reads = (label) => label, contextLength = 8000 } = {}) {
  const wish = (text) => {
    const [, label, number = 0] = /<(\w+) (\d+)>[^>]*(>\n[^>]*>[^>]*)?$/.exec(text.slice(-70)) ?? []
    const logit = (each, index) =>
      (each === reads(label) ? signal(text) : 0) - 4 * index + randomAt(Number(number), index)
    return Object.fromEntries(LABELS.map((each, index) => [` ${each}`, Math.exp(logit(each, index))]))
  }
  return scripted(tokenizer, wish, contextLength)
}

async function accuracy(classify, labels = LABELS) {
  const rows = rowsOf(cycle(labels, 30), 1000)
  const states = await Promise.all(rows.map(({ text }) => classify(text)))
  return states.filter((lm, index) => lm.get("label") === rows[index].label).length / rows.length
}

const task = { instructions: "Which colour?", labels: LABELS, examples: rowsOf(cycle(LABELS, 18)) }

test("it cures a model that gives one label, in one pass a row, and shows its work", async () => {
  const backend = biased()
  const plain = (text) =>
    start(backend)
      .user(text)
      .assistant("Label: ", select(LABELS, { name: "label" }))
  expect(await accuracy(plain)).toBeCloseTo(1 / 3)

  const shares = []
  const classify = await classifier(start(backend), { ...task, onProgress: (share) => shares.push(share) })
  expect([shares[0], shares.at(-1), shares]).toEqual([0, 1, shares.toSorted((a, b) => a - b)])
  expect(classify.summary).toMatch(/^9 examples, .* Right on 18 of 18 held-out examples: expect 82% to 100%\.$/)
  backend.calls.length = 0
  expect([await accuracy(classify), backend.calls.length]).toEqual([1, 30])

  const lm = await classify("<blue 7>")
  expect(lm.text).toMatch(/^Which colour\? Answer with one of: red, green, blue\..*<blue 7>.* blue$/s)
  expect(Object.keys(lm.get("probabilities"))[0]).toBe("blue")
  expect(Object.values(lm.get("probabilities")).reduce((a, b) => a + b)).toBeCloseTo(1)
})

test("it finds the cue that works", async () => {
  const backend = biased({ signal: (text) => (text.endsWith("The answer is") ? 2 : 0) })
  expect((await classifier(start(backend), task)).fitted).toMatchObject({ layout: "turns", cue: "The answer is" })
})

test("it learns that the model confuses labels", async () => {
  const reads = (label) => ({ green: "blue", blue: "green" })[label] ?? label
  expect(
    await accuracy(await classifier(start(biased({ reads })), { ...task, examples: rowsOf(cycle(LABELS, 30)) })),
  ).toBe(1)
})

test("its estimate is not flattered by the choosing", async () => {
  const totals = { right: 0, count: 0 }
  for (let seed = 0; seed < 8; seed++) {
    const noise = scripted(tokenizer, (_, ids) => {
      const key = ids.reduce((hash, id) => (hash * 31 + id) % 1e9, seed)
      return { " red": randomAt(key, 0), " green": randomAt(key, 1) }
    })
    const { tested } = (await classifier(start(noise), { examples: rowsOf(cycle(["red", "green"], 16)) })).fitted
    totals.right += tested.right
    totals.count += tested.count
  }
  expect(totals.right / totals.count).toBeLessThan(0.58)
})

test.each([
  ["no examples", []],
  ["one example", ["green"]],
  ["unbalanced examples", [...cycle(["red"], 24), "green", "green", "blue", "blue"]],
  ["a label with none", cycle(["red", "green"], 16)],
])("it calibrates with %s", async (_, labels) => {
  const classify = await classifier(start(biased({ signal: () => 3 })), { ...task, examples: rowsOf(labels) })
  expect(await accuracy(classify)).toBeGreaterThan(0.9)
})

test("with no examples it shows the labels' names, unless they do not all fit", async () => {
  const { fitted, summary } = await classifier(start(biased()), { labels: LABELS })
  expect(fitted.examples).toEqual(expect.arrayContaining(LABELS.map((label) => ({ text: label, label }))))
  expect(summary).toMatch(/^No examples, in turns.* unknown\.$/)
  expect((await classifier(start(biased({ contextLength: 110 })), { labels: LABELS })).fitted.examples).toEqual([])
})

test("it takes 50 labels of several words, some of which start others, within its budget", async () => {
  const groups = ["card", "cash", "loan", "bank", "rate"]
  const labels = groups.flatMap((group) => [
    group,
    ...Array.from("abcdefghi", (letter) => `${group} ${letter} problem`),
  ])
  const backend = scripted(
    toyTokenizer(groups.map((group) => ` ${group}`)),
    (text) => {
      const [, label = "card", written = ""] =
        /<([\w ]+) \d+>[^<]*(?:<\|[^:]*?)?(?::|is)([\w ]*)$/.exec(text.slice(-120)) ?? []
      return ` ${label}\n`.startsWith(written) ? ` ${label}\n`.slice(written.length) : "\n"
    },
    20_000,
  )
  const classify = await classifier(start(backend), { labels, examples: rowsOf(cycle(labels, 600)), budget: 200 })
  const asked = backend.calls.filter((ids) => ids.at(-1) === 0x3a || ids.at(-1) === 0x73).length
  expect(asked + 4 * classify.fitted.examples.length).toBeLessThan(200)
  backend.calls.length = 0
  expect(await accuracy(classify, labels.slice(20))).toBe(1)
  expect(backend.calls.length).toBeLessThanOrEqual(3 * 30)
})

test("it shows fewer examples in a small context, and needs no chat template", async () => {
  const backend = { ...biased({ contextLength: 200 }), tokenizer: { ...tokenizer, chat: undefined } }
  const { fitted } = await classifier(start(backend), task)
  expect([fitted.layout, fitted.examples.length]).toEqual(["list", 4])
})

test("its fitted form is JSON, which is passed back without asking the model", async () => {
  const classify = await classifier(start(biased()), task)
  const backend = biased()
  const again = await classifier(start(backend), JSON.parse(JSON.stringify(classify)))
  expect([backend.calls, again.fitted]).toEqual([[], classify.fitted])
  expect((await again("<green 1>")).variables).toEqual((await classify("<green 1>")).variables)

  const saved = JSON.parse(readFileSync(new URL("samples/classifier-v1.json", import.meta.url), "utf8"))
  expect(await accuracy(await classifier(start(backend), saved))).toBe(1)
  await expect(classifier(start(backend), { ...saved, labels: ["a"] })).rejects.toThrow("for other labels")
  await expect(classifier(start(backend), { ...saved, version: 2 })).rejects.toThrow("later release")
})

test.each([
  [{ labels: ["a"] }, "from 2 to 500"],
  [{ labels: ["a", " "] }, "number 2"],
  [{ labels: LABELS, examples: [{ text: "x", label: "Red" }] }, '"Red", which is not among'],
  [{ labels: LABELS, examples: [{ review: "x", label: "red" }] }, "The text of example 1"],
  [{ labels: LABELS, shots: 3 }, 'no option "shots"'],
])("%j is refused", (options, message) => expect(classifier(start(biased()), options)).rejects.toThrow(message))
