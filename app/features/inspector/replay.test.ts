import fc from "fast-check"
import { expect, test } from "vitest"
import { localRunner } from "../../../engine/decode/local-runner.ts"
import { outputsOf } from "../../../engine/run/index.ts"
import { scripted, toyTokenizer } from "../../../engine/testing/scripted.ts"
import { open } from "../../../engine/workspace/testing/open.ts"
import { layoutsOf } from "../transcript/testing/record.ts"
import { oddsOf, sampledAt } from "../transcript/token/odds.ts"
import { remarksOn } from "../transcript/token/remarks.ts"
import { firstDifferences } from "./difference.ts"

const tokenizer = toyTokenizer(["Yes", "No", "ab", "b.", " a"])

/** Runs a cell on a model with this script. `branch` runs it again on another. */
async function record(source: string, script) {
  let backend = scripted(tokenizer, script)
  const workspace = open([source], { loadModel: async () => ({ name: "toy", runner: () => localRunner(backend) }) })
  const run = await workspace.run(0)
  async function branch(point, later) {
    backend = scripted(tokenizer, later)
    await workspace.trials.branch("0", run, point)
    return { ...workspace.cell(0).branches[0], backend }
  }
  return { run, branch }
}

test("a branch replays what came before and beside it, and the program follows the new text", async () => {
  const source = `let lm = await model.add(gen({ maxTokens: 2 }), "?").add(select(["Yes", "No"], { name: "answer" }))
    const aside = await model.add("Aside:", gen({ maxTokens: 1 }))
    if (lm.get("answer") === "No") lm = await lm.add(", as", gen({ maxTokens: 1 }))
    ;[lm.text, aside.text, Math.exp(lm.info("answer").logProb).toFixed(2)]`
  const { run: base, branch } = await record(source, ["x", "y", { Yes: 0.75, No: 0.25 }, "s"])
  const { node, token } = layoutsOf(base)[0].entries.find((entry) => entry.token.text === "Yes")!
  // This model would answer otherwise, were it asked.
  const { run, ending, backend } = await branch({ node, token, candidate: token.candidates![1] }, () => "z")

  expect(outputsOf(run, "value")[0].json).toEqual(["xy?No, asz", "Aside:s", "0.25"])
  expect([backend.calls.length, ending]).toEqual([1, "reached"])
  const branched = layoutsOf(run)[0].entries.filter((entry) =>
    remarksOn(entry).some(({ title }) => title === "Branched"),
  )
  expect(branched.map(({ token }) => token.text)).toEqual(["No"])
  expect([...firstDifferences(base, run)].map(({ text }) => text)).toEqual(["No"])
})

test("a branch from any token to any candidate equals a run in which the model chose it", async () => {
  const words = ["a", "ab", "b.", " a", ".", "<|im_end|>", "Yes", "c"]
  const wishes = fc.array(fc.shuffledSubarray(words, { minLength: 4 }), { minLength: 12, maxLength: 12 })
  const source = `model.add("Q ", gen({ stop: ".", maxTokens: 3 }), " ", select(["Yes", "No", "abc"]), "a",
    gen({ stop: "b", maxTokens: 3 }))`
  const later = Array.from({ length: 12 }, () => ["c", "Yes"])
  const idsOf = ({ nodes }) => nodes[0].segment.tokens.map(({ id }) => id)

  await fc.assert(
    fc.asyncProperty(wishes, fc.nat(), fc.nat(), async (script, place, pick) => {
      const { run, branch } = await record(source, script)
      const sampled = layoutsOf(run)[0].entries.filter(({ token }) => token.logProb !== undefined)
      const entry = sampled[place % sampled.length]
      const token = sampledAt(entry)
      const open = oddsOf(token).filter(({ fate }) => fate !== "masked")
      const { candidate } = open[pick % open.length]

      const branched = await branch({ node: entry.node, token, candidate }, later)
      const cold = await record(source, [...script.slice(0, token.draw), candidate.id, ...later])
      expect(idsOf(branched.run)).toEqual(idsOf(cold.run))
    }),
  )
})
