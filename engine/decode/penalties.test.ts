import { expect, test } from "vitest"
import { capture, gen, regex, sequence, start } from "../index.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { penalize } from "./penalties.ts"

const model = start(scripted(toyTokenizer(), () => ({ a: 0.5, b: 0.4, c: 0.1 })))
const written = async (prompt, ...parts) => (await model.add(prompt, ...parts)).text.slice(prompt.length)

test("the bias comes first, then the repetition penalty, then presence and frequency", () => {
  const logits = Float32Array.of(3, -3, 1, 1, -Infinity)
  const sampling = { logitBias: { 0: 1, 4: 100 }, repetitionPenalty: 2, presencePenalty: 0.5, frequencyPenalty: 0.25 }
  const result = penalize(logits, 5, sampling, { context: [0, 0, 1, 2, 2], generated: () => [2, 2] })
  expect([...result]).toEqual([2, -6, 0.5 - 0.5 - 2 * 0.25, 1, -Infinity])
  expect([...logits]).toEqual([3, -3, 1, 1, -Infinity])
})

test("only the repetition penalty counts the prompt", async () => {
  expect(await written("a", gen({ maxTokens: 2, repetitionPenalty: 2 }))).toBe("ba")
  expect(await written("a", gen({ maxTokens: 3, presencePenalty: 1 }))).toBe("aba")
  expect(await written("a", gen({ maxTokens: 5, frequencyPenalty: 1 }))).toBe("ababc")
})

test("presence is counted from the start of the span that sets it", async () => {
  const one = (options?) => regex(/[ab]/, options)
  expect(await written("", one({ presencePenalty: 1 }), one({ presencePenalty: 1 }))).toBe("aa")
  expect(await written("", capture(sequence(one(), one()), { presencePenalty: 1 }))).toBe("ab")
})

test("a bias steers within the grammar, and the trace keeps the model's probability", async () => {
  const lm = await model.add(regex(/[ac]/, { logitBias: { 98: 100, 99: 5 }, temperature: 0.1, seed: 1 }))
  expect(lm.text).toBe("c")
  expect(Math.exp(lm.tokens[0].logProb!)).toBeCloseTo(0.1)
  expect(await written("", regex(/[ac]/, { logitBias: { 97: -1e300, 99: -1e300 } }))).toBe("a")
})

test("bad values are named", async () => {
  expect(() => gen({ repetitionPenalty: 0 })).toThrow("above 0")
  expect(() => gen({ logitBias: { yes: 1 } as never })).toThrow("token ids")
  await expect(model.add(gen({ logitBias: { 9999: 1 } }))).rejects.toThrow("token 9999")
})
