import { expect, onTestFinished, test, vi } from "vitest"
import { realTokenizer } from "../models/testing/real-tokenizers.ts"
import { measureSpeed } from "./speed.ts"

/** On a clock of its own, a guided pass takes 12 ms and a bare one 10, and each look at the clock takes 0.001. */
function clockedBackend() {
  let now = 0
  vi.spyOn(performance, "now").mockImplementation(() => (now += 0.001))
  onTestFinished(() => void vi.restoreAllMocks())
  const tokenizer = realTokenizer("llama2")
  const [asked, timed] = [[], []]
  return {
    tokenizer,
    contextLength: 256,
    asked,
    timed,
    async logits(context) {
      asked.push(context.join())
      now += 12
      return new Float32Array(tokenizer.size)
    },
    async timePasses(context, ids) {
      timed.push(...ids.map((_, index) => [...context, ...ids.slice(0, index + 1)].join()))
      return ids.map(() => 10)
    },
  }
}

test("guided tokens and bare passes are timed on the same contexts, within the shortest window", async () => {
  const backend = clockedBackend()
  const speed = await measureSpeed(backend, { seconds: 0.2 })
  expect(speed).toMatchObject({ samples: 16, bareMs: 10, promptTokens: 240 })
  expect(speed.guidedMs - speed.outsideMs).toBeCloseTo(12, 1)
  expect(speed.outsideMs).toBeGreaterThan(0)
  expect(backend.timed).toHaveLength(16)
  expect(backend.asked).toEqual(expect.arrayContaining(backend.timed))
})

test("it can be stopped", async () => {
  await expect(measureSpeed(clockedBackend(), { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: "aborted",
  })
})
