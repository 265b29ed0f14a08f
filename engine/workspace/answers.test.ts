// What a cell asks of the logits beside its appends: it shows its progress, is recorded, and needs no model to come back.
import { expect, test } from "vitest"
import { choiceAt } from "../decode/explain.ts"
import { localRunner } from "../decode/local-runner.ts"
import { wholeLogProb } from "../program/attribution.ts"
import { answerAt } from "../run/answer.ts"
import { capturesOf, rankingsOf } from "../run/outcome.ts"
import { threadsOf } from "../run/threads.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { open } from "./testing/open.ts"

const tokenizer = toyTokenizer([" the", " Bahamas", " Norway", " Chad", " red", " blue"])
const noModel = { loadModel: () => Promise.reject(new Error("The model was asked for.")) }
const geographer = () =>
  localRunner(
    scripted(tokenizer, (text) =>
      text.endsWith(" the")
        ? { " Bahamas": 0.001, x: 0.999 }
        : text.endsWith("of") || text.endsWith("of ")
          ? { " the": 0.6, " Norway": 0.4 }
          : { " red": 0.7, " blue": 0.3 },
    ),
  )
const OSLO = `await model.add("Oslo is the capital of ", select(["the Bahamas", "Norway", "Chad"], { name: "land" }), ".")`

test("fitting a classifier shows progress and then only its prompt, and a reload has it back with no model", async () => {
  const examples = ["red", "blue", "red", "blue"].map((label, index) => ({ text: `Thing ${index}`, label }))
  const fitting = `const classify = await classifier(model, { examples: ${JSON.stringify(examples)} })`
  const runner = geographer()
  const score = async (...call) => (await new Promise((resolve) => setTimeout(resolve, 20)), runner.score(...call))
  const workspace = open([fitting, "classify.summary"], { runner: { ...runner, score } })
  const shown = []
  workspace.store.subscribe(({ cells: [{ run }] }) => run?.progress && shown.push([run.progress, threadsOf(run)]))
  const run = await workspace.run(0)

  expect(shown.flatMap(([, threads]) => threads)).toEqual([])
  expect(shown.at(-1)[0].label).toBe("Fitting the classifier")
  expect(shown.at(-1)[0].share).toBeGreaterThan(shown[0][0].share)
  expect([run.progress, threadsOf(run).length, rankingsOf(run)]).toEqual([undefined, 1, []])

  const reloaded = workspace.reload(noModel)
  await reloaded.run(1)
  expect(reloaded.valueOf(1)).toMatch(/^2 examples/)
})

test("best writes each text that it found, and explain is no ranking", async () => {
  const source = `const found = await model.add("Oslo is the capital of").best(select([" the Bahamas", " Norway"], { name: "land" }))
    const answers = [found.map(({ state }) => state.get("land")), (await found[0].state.explain("land", { by: "word" })).length]`
  const workspace = open([source, "JSON.stringify(answers)"], { runner: geographer() })
  expect(rankingsOf(await workspace.run(0))).toEqual([])
  const reloaded = workspace.reload(noModel)
  await reloaded.run(1)
  expect(reloaded.valueOf(1)).toBe('[[" Norway"," the Bahamas"],5]')
})

test("a capture with forced tokens has no probability until the model scores it whole", async () => {
  const workspace = open([OSLO, OSLO.replace('"the Bahamas", ', "")], { runner: geographer() })
  const run = await workspace.run(0)
  const [{ text, logProb, node, span }] = capturesOf(run)
  expect([text, logProb, Math.exp(span.logProb)]).toEqual(["the Bahamas", undefined, expect.closeTo(0.6)])
  const score = await workspace.scorer(undefined, new AbortController().signal)
  expect(Math.exp(await wholeLogProb(answerAt(run, node, span), score))).toBeCloseTo(0.0006, 5)
  expect(Math.exp(capturesOf(await workspace.run(1))[0].logProb)).toBeCloseTo(0.4)
})

test("a branch goes to an option that no candidate begins, and can be kept", async () => {
  const workspace = open([`const lm = ${OSLO}`, "lm.text"], { runner: geographer() })
  const run = await workspace.run(0)
  const [{ id: node, segment }] = run.nodes
  const { options, first: token } = choiceAt(segment, segment.spans[0].from)
  await workspace.trials.branch("0", run, { node, token, candidate: { option: options[2], insteadOf: options[0] } })
  workspace.trials.keepBranch("0", workspace.cell(0).branches[0].id)
  await workspace.runAll()
  expect(workspace.valueOf(1)).toBe("Oslo is the capital of Chad.")
  expect(workspace.cell(0).run.kept.label).toBe("the Bahamas → Chad")
})
