import fc from "fast-check"
import { expect, test } from "vitest"
import { gen, select } from "../../../engine/grammar/index.ts"
import { scripted, toyTokenizer } from "../../../engine/testing/scripted.ts"
import { layoutsOf, record, type Program } from "../transcript/testing/record.ts"
import { firstDifferences } from "./difference.ts"
import { oddsOf, sampledAt } from "../transcript/token/odds.ts"
import { remarksOn } from "../transcript/token/remarks.ts"
import { replayOf } from "./replay.ts"

const tokenizer = toyTokenizer(["Yes", "No", "ab", "b.", " a"])

const program: Program = async (model) => {
  const lm = await model.add`${gen({ maxTokens: 2 })}?`.add`${select(["Yes", "No"], { name: "answer" })}`
  const aside = await model.add`Aside:${gen({ maxTokens: 1 })}`
  return [lm.get("answer") === "No" ? await lm.add`, as${gen({ maxTokens: 1 })}` : lm, aside]
}

async function branchWithNo(again: Program) {
  const { run } = await record(scripted(tokenizer, ["x", "y", { Yes: 0.75, No: 0.25 }, "s"]), program)
  const { node, token } = layoutsOf(run)[0].entries.find((entry) => entry.token.text === "Yes")!
  const replay = replayOf(run, { node, token, candidate: token.candidates![1] })
  // This model would answer otherwise, were it asked.
  const backend = scripted(tokenizer, () => "z")
  return { base: run, replay, backend, ...(await record(backend, again, replay.wrap)) }
}

test("a branch replays what came before and beside it, and the program follows the new text", async () => {
  const { base, run, states, backend, replay } = await branchWithNo(program)
  expect(states.map(({ text }) => text)).toEqual(["xy?No, asz", "Aside:s"])
  expect(backend.calls).toHaveLength(1)
  expect(Math.exp(states[0].info("answer").logProb)).toBeCloseTo(0.25)
  expect(replay.reached()).toBe(true)
  const branched = layoutsOf(run)[0].entries.filter((entry) =>
    remarksOn(entry).some(({ title }) => title === "Branched"),
  )
  expect(branched.map(({ token }) => token.text)).toEqual(["No"])
  expect([...firstDifferences(base, run)].map(({ text }) => text)).toEqual(["No"])
})

test("a program that goes another way is told apart", async () => {
  const { replay } = await branchWithNo((model) => model.add`!`.add`${select(["Yes", "No"], { name: "answer" })}`)
  expect(replay.reached()).toBe(false)
})

test("a branch from any token to any candidate equals a run in which the model chose it", async () => {
  const words = ["a", "ab", "b.", " a", ".", "<|im_end|>", "Yes", "c"]
  const wishes = fc.array(fc.shuffledSubarray(words, { minLength: 4 }), { minLength: 12, maxLength: 12 })
  const append: Program = (model) =>
    model.add`Q ${gen({ stop: ".", maxTokens: 3 })} ${select(["Yes", "No", "abc"])}a${gen({ stop: "b", maxTokens: 3 })}`
  const later = Array.from({ length: 12 }, () => ["c", "Yes"])

  await fc.assert(
    fc.asyncProperty(wishes, fc.nat(), fc.nat(), async (script, place, pick) => {
      const { run } = await record(scripted(tokenizer, script), append)
      const sampled = layoutsOf(run)[0].entries.filter(({ token }) => token.logProb !== undefined)
      const entry = sampled[place % sampled.length]
      const token = sampledAt(entry)
      const open = oddsOf(token).filter(({ fate }) => fate !== "masked")
      const { candidate } = open[pick % open.length]

      const branch = await record(
        scripted(tokenizer, later),
        append,
        replayOf(run, { node: entry.node, token, candidate }).wrap,
      )
      const cold = await record(scripted(tokenizer, [...script.slice(0, token.draw), candidate.id, ...later]), append)
      expect(branch.states[0].tokens.map(({ id }) => id)).toEqual(cold.states[0].tokens.map(({ id }) => id))
    }),
  )
})
