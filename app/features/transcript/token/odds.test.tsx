import { renderToStaticMarkup } from "react-dom/server"
import { expect, test } from "vitest"
import { gen, json, regex, select } from "../../../../engine/grammar/index.ts"
import { scripted, toyTokenizer } from "../../../../engine/testing/scripted.ts"
import { countsOf } from "../../../../engine/run/counts.ts"
import { layoutsOf, record } from "../testing/record.ts"
import { capturesOf, groupingsOf, groupRuns } from "../../../../engine/run/outcome.ts"
import { Candidates } from "./candidates.tsx"
import { oddsOf, sampledAt } from "./odds.ts"
import { doubtsAbout, remarksOn, selectAt, spansOf, whyItEnded } from "./remarks.ts"

const tokenizer = toyTokenizer(["Yes", "No", "Maybe", " Yes", "x."])

/** The table as it is read: a line a row. */
function rowsOf(token) {
  const html = renderToStaticMarkup(<Candidates odds={oddsOf(token)} />)
  return html
    .split("<tbody")
    .slice(1)
    .map((row) =>
      `<${row}`
        .replace(/<[^>]*>/g, " ")
        .replace(/\s+/g, " ")
        .trim(),
    )
}

test("the probabilities shown are the softmax of the logits, before and after the mask", async () => {
  const logits = new Float32Array(tokenizer.size).fill(-100)
  for (const [word, logit] of Object.entries({ Maybe: 7, Yes: 6, No: 5 })) logits[tokenizer.encode(word)[0]] = logit
  const backend = { tokenizer, contextLength: 100, logits: async () => logits }
  const { states } = await record(backend, (lm) => lm.add("?", select(["Yes", "No"])))

  // e² : e : 1 is 66.5 : 24.5 : 9.0, and e : 1 is 73.1 : 26.9.
  expect(rowsOf(states[0].tokens[1]).slice(0, 3)).toEqual([
    "Maybe 66.5% masked",
    "Yes (chosen) 24.5% 73.1%",
    "No 9.0% 26.9%",
  ])
})

test("where the append may end, a token outside the grammar is not called masked", async () => {
  const { states } = await record(scripted(tokenizer, ["1", { 2: 0.75, z: 0.25 }]), (lm) => lm.add("?", regex(/\d+/)))
  expect(rowsOf(states[0].tokens[2]).slice(0, 2)).toEqual(["2 (chosen) 75.0% 75.0%", "z ends it 25.0% 25.0%"])
})

test("a chosen token outside the best ten is listed after them", async () => {
  const wish = Object.fromEntries(
    "abcdefghij"
      .split("")
      .map((letter) => [letter, 0.099])
      .concat([["7", 0.01]]),
  )
  const { run, states } = await record(scripted(tokenizer, [wish]), (lm) => lm.add("?", regex(/\d/)))
  expect(rowsOf(states[0].tokens[1])[10]).toBe("7 (chosen) 1.0% 100%")
  expect(remarksOn(layoutsOf(run)[0].entries[1])).toMatchObject([
    { title: "Overruled", text: expect.stringContaining("1.0%") },
  ])
})

test("the remarks tell of healing, of stops and of why a span ended", async () => {
  const backend = scripted(tokenizer, [" Yes", "x."])
  const { run } = await record(backend, (lm) => lm.add("A ", gen({ name: "why", stop: "." })))
  const [, healed, remnant, dropped] = layoutsOf(run)[0].entries
  expect([healed, remnant, dropped].map((entry) => remarksOn(entry).map(({ title }) => title))).toEqual([
    ["Healed"],
    ["Cut by a stop"],
    ["Stop text"],
  ])
  expect(sampledAt(remnant)).toBe(dropped.token)
  expect(spansOf(dropped).map(whyItEnded)).toEqual(["ended at the stop “.”"])
})

test("a select that turned on a fragment or an unlikely token is noticed, and a lone space counts as generated", async () => {
  async function doubts(script, options = {}) {
    const { run } = await record(scripted(tokenizer, script), (lm) => lm.add("A ", select(["Yes", "No"], options)))
    const [{ entries, parts }] = layoutsOf(run)
    expect(parts[0].chunks[0].filter(({ token }) => token?.draw !== undefined).at(-1).origin).toBeUndefined()
    const entry = entries.find(({ token }) => token.draw === 0)
    return doubtsAbout(entry.segment, selectAt(entry)).map(({ title }) => title)
  }
  expect(await doubts([" Yes"])).toEqual([])
  expect(await doubts([" ", "No"])).toEqual(["Fragment"])
  expect(await doubts([{ "?": 0.95, " Yes": 0.05 }])).toEqual(["Unlikely"])
  expect(await doubts(() => ({ " ": 0.9, " Yes": 0.05, No: 0.05 }), { whole: true })).toEqual([])
})

test("the counts take a healed token once, and the forward passes are the back end's", async () => {
  const backend = scripted(tokenizer, [" Yes"])
  const { run } = await record(backend, (lm) => lm.add("A ").add(select(["Yes!?", "No"])))
  expect(countsOf(run)).toMatchObject({
    given: 1,
    generated: 1,
    forced: 2,
    saved: 2,
    context: 4,
    forwardPasses: backend.calls.length,
  })
})

test("captures come from spans, blocks and set, and group runs by their answer", async () => {
  const answering = (word) =>
    record(scripted(tokenizer, [word]), (lm) =>
      lm.set("n", [1]).block({ name: "all" }, (inner) => inner.add("?", select(["Yes", "No"], { name: "a" }))),
    )
  const runs = (await Promise.all(["No", "Yes", "Yes"].map(answering))).map(({ run }) => run)
  expect(capturesOf(runs[0]).map(({ name, text }) => `${name}=${text}`)).toEqual(["n=[1]", "a=No", "all=?No"])
  expect(groupRuns(runs, "a").answers.map((group) => [group.text, group.runs.length])).toEqual([
    ["Yes", 2],
    ["No", 1],
  ])
  expect(groupRuns(runs).answers.map(({ text }) => text)).toEqual(["?Yes", "?No"])
})

test("answers are grouped by a field of a JSON capture", async () => {
  const backend = { tokenizer, contextLength: 100, logits: async () => new Float32Array(tokenizer.size) }
  const ticket = async (date, id) =>
    (await record(backend, (lm) => lm.add("?", json({ const: { date, by: { id } } }, { name: "t" })))).run
  const runs = [await ticket("May", 1), await ticket("June", 2), await ticket("June", 3)]
  expect(groupingsOf(runs[0]).map(({ name }) => name)).toEqual(["t", "t.date", "t.by", "t.by.id"])
  expect(groupRuns(runs, "t.date").answers.map(({ text }) => text)).toEqual(["June", "May"])
})
