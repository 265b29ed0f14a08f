import fc from "fast-check"
import { expect, test } from "vitest"
import { isAllowed } from "../matcher/matcher.ts"
import { FetchedLogits } from "./held-logits.ts"
import { pick, score } from "./sample.ts"
import { randomAt } from "./sampler.ts"

const SIZE = 1500

/** Distinct logits that are flat or peaked, a mask that is empty, sparse or dense, and a back end that holds them. */
const steps = fc
  .tuple(fc.nat(), fc.constantFrom(1, 10, 40), fc.constantFrom(0, 0.002, 0.05, 0.5, 1))
  .map(([seed, spread, density]) => {
    const ids = Array.from({ length: SIZE }, (_, id) => id).sort((a, b) => randomAt(seed, a) - randomAt(seed, b))
    const logits = new Float32Array(SIZE)
    const mask = new Uint32Array(Math.ceil(SIZE / 32))
    ids.forEach((id, rank) => {
      logits[id] = 5 - spread * Math.sqrt(rank / SIZE)
      if (randomAt(seed + 1, id) < density) mask[id >>> 5] |= 1 << id
    })
    const within = (mask) => ids.filter((id) => !mask || isAllowed(mask, id)).map((id) => ({ id, logit: logits[id] }))
    const held = {
      best: async (mask, count) => within(mask).slice(0, count),
      weigh: async (mask, temperature) =>
        within(mask).reduce((sum, { logit }, _, [top]) => sum + Math.exp((logit - top.logit) / temperature), 0),
    }
    return { logits, mask, fetched: new FetchedLogits(held, SIZE) }
  })

test("the scores are those of all the logits", async () => {
  const law = fc.asyncProperty(steps, fc.nat(SIZE - 1), async ({ logits, mask, fetched }, id) => {
    const { logTotal, logMass, entropy, ...tokens } = score(logits, SIZE, mask)
    expect(await fetched.score(mask)).toEqual({
      ...tokens,
      logTotal: expect.closeTo(logTotal, 4),
      logMass: expect.closeTo(logMass, 4),
      entropy: expect.closeTo(entropy, 2),
    })
    expect(await fetched.logProbs([id])).toEqual([expect.closeTo(logits[id] - logTotal, 4)])
  })
  await fc.assert(law)
})

test("the pick is that from all the logits, where that too goes from the best down", async () => {
  const samplings = fc.record({
    temperature: fc.constantFrom(0, 0.5, 1, 2),
    // A topK that cuts nothing makes `pick` rank the tokens.
    topK: fc.constantFrom(undefined, 1, 5, 200),
    topP: fc.constantFrom(undefined, 0.3, 0.95),
    minP: fc.constantFrom(undefined, 0.01, 0.5),
  })
  const law = fc.asyncProperty(steps, samplings, fc.nat(), async ({ logits, mask, fetched }, sampling, seed) => {
    const random = randomAt(seed, 0)
    const expected = pick(
      logits,
      SIZE,
      mask,
      score(logits, SIZE, mask),
      { ...sampling, topK: sampling.topK ?? SIZE },
      random,
    )
    expect(await fetched.pick(mask, sampling, random)).toBe(expected)
  })
  await fc.assert(law, { numRuns: 150 })
})
