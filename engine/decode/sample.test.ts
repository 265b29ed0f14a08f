import { readFileSync } from "node:fs"
import fc from "fast-check"
import { expect, test } from "vitest"
import wabt from "wabt"
import { KERNEL_BASE64 } from "./sample-kernel-bytes.ts"
import { pick, score } from "./sample.ts"

function maskOf(allowed: boolean[]) {
  const mask = new Uint32Array((allowed.length + 31) >>> 5)
  allowed.forEach((is, id) => is && (mask[id >>> 5] |= 1 << id))
  return mask
}

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0)

function logSumExp(logits: number[]) {
  const top = Math.max(...logits)
  return top === -Infinity ? top : top + Math.log(sum(logits.map((logit) => Math.exp(logit - top))))
}

const logit = fc.oneof(
  { weight: 8, arbitrary: fc.integer({ min: -8000, max: 8000 }).map((thousandths) => thousandths / 1000) },
  fc.constantFrom(0, 1, -40, -1000, -Infinity),
)

/** Logits with a tail that must be ignored, their ids best first, and a mask that is sparse or dense. */
const steps = fc
  .tuple(fc.array(fc.tuple(logit, fc.nat(9)), { minLength: 1, maxLength: 130, size: "max" }), fc.nat(10))
  .filter(([tokens]) => tokens.some(([logit]) => logit > -Infinity))
  .map(([tokens, density]) => {
    const logits = Float32Array.from([...tokens.map(([logit]) => logit), 99, NaN])
    const allowed = tokens.map(([, lot]) => lot < density)
    const ranked = tokens.map((_, id) => id).sort((a, b) => logits[b] - logits[a] || a - b)
    return { logits, size: tokens.length, allowed, ranked, mask: density === 10 ? null : maskOf(allowed) }
  })

test("scores are those of a plain softmax", () => {
  fc.assert(
    fc.property(steps, ({ logits, size, allowed, ranked, mask }) => {
      const scores = score(logits, size, mask)
      const all = ranked.map((id) => logits[id])
      const logTotal = logSumExp(all)
      const logProbs = all.map((logit) => logit - logTotal).filter(Number.isFinite)
      expect(scores.logTotal).toBeCloseTo(logTotal, 5)
      expect(scores.logMass).toBeCloseTo(logSumExp(all.filter((_, rank) => allowed[ranked[rank]])) - logTotal, 5)
      expect(scores.entropy).toBeCloseTo(-sum(logProbs.map((logProb) => logProb * Math.exp(logProb))), 5)
      expect(scores.best).toEqual(ranked.slice(0, 10))
      const beyond = ranked.slice(10).filter((id) => allowed[id])
      expect(scores.runnersUp).toEqual(scores.best.filter((id) => allowed[id]).length < 3 ? beyond.slice(0, 3) : [])
    }),
  )
})

test("each token is picked as often as its probability says", () => {
  const samplings = fc.record(
    {
      temperature: fc.constantFrom(0.3, 0.8, 1, 2, 50),
      topK: fc.constantFrom(1, 3, 40, 101),
      topP: fc.constantFrom(0.013, 0.617, 0.953, 1),
      minP: fc.constantFrom(0, 0.07, 1),
    },
    { requiredKeys: ["temperature"] },
  )
  fc.assert(
    fc.property(steps, samplings, ({ logits, size, allowed, ranked, mask }, sampling) => {
      const { temperature, topK, topP = 1, minP = 0 } = sampling
      const ids = ranked.filter((id) => allowed[id]).slice(0, topK)
      fc.pre(logits[ids[0]] > -Infinity)
      const top = logits[ids[0]]
      const weightOf = (id: number) => Math.exp((logits[id] - top) / temperature)
      const all = ids.map(weightOf)
      const weights = all.filter((weight, rank) => sum(all.slice(0, rank)) < topP * sum(all) && weight >= minP)
      if (topK === undefined && topP === 1 && minP === 0) {
        // Without a cut, tokens are laid out by id and not by rank.
        ids.sort((a, b) => a - b)
        weights.splice(0, Infinity, ...ids.map(weightOf))
      }
      const scores = score(logits, size, mask)
      weights.forEach((weight, rank) => {
        const [from, to] = [rank, rank + 1].map((count) => sum(weights.slice(0, count)) / sum(weights))
        if (weight / sum(weights) < 1e-4) return
        for (const random of [from + 1e-5, to - 1e-5])
          expect(pick(logits, size, mask, scores, sampling, random)).toBe(ids[rank])
      })
      for (const random of [0, 1 - 2 ** -53]) expect(ids).toContain(pick(logits, size, mask, scores, sampling, random))
    }),
  )
})

test("at temperature 0, or nearly, the best allowed token is picked however unlikely", () => {
  fc.assert(
    fc.property(
      steps,
      fc.constantFrom(0, 1e-9, Number.MIN_VALUE),
      ({ logits, size, allowed, ranked, mask }, temperature) => {
        const picked = pick(logits, size, mask, score(logits, size, mask), { temperature }, 0)
        expect(picked).toBe(ranked.find((id) => allowed[id]) ?? -1)
      },
    ),
  )
})

test("an allowed token is picked when no token has any probability", () => {
  const [logits, mask] = [new Float32Array(40).fill(-Infinity), Uint32Array.of(0, 4)]
  const scores = score(logits, 40, mask)
  expect(logits[34] - scores.logTotal).toBe(-Infinity)
  expect(pick(logits, 40, mask, scores, { temperature: 1 }, 0.5)).toBe(34)
})

test.each([NaN, Infinity])("a logit of %d is the model's fault", (bad) => {
  const logits = new Float32Array(64).fill(bad, 50, 51)
  expect(() => score(logits, 64, Uint32Array.of(1, 0))).toThrow(expect.objectContaining({ code: "model" }))
})

test("sums stay precise over a whole vocabulary", () => {
  const logits = Float32Array.from({ length: 150_001 }, (_, id) => (id === 7 ? 16 : 6 * Math.sin(id * id)))
  const total = sum(Array.from(logits, Math.exp))
  expect(score(logits, logits.length, null).logTotal).toBeCloseTo(Math.log(total), 5)
})

test("the kernel's bytes are those of its source", async () => {
  const source = readFileSync(new URL("sample-kernel.wat", import.meta.url), "utf8")
  const { buffer } = (await wabt()).parseWat("sample-kernel.wat", source).toBinary({})
  expect(Buffer.from(buffer).toString("base64")).toBe(KERNEL_BASE64)
})
