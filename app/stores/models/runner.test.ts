import { expect, onTestFinished, test, vi } from "vitest"
import { createModelRunner } from "./runner.ts"

const model = vi.hoisted(() => ({ runner: () => ({ contextLength: async () => 100 }) }))
vi.mock("./lifecycle.ts", () => ({
  async loadModel() {
    vi.setSystemTime(Math.max(Date.now(), 60_000))
    return model
  },
}))

test("the wait for a model is counted, and the time between calls is not", async () => {
  onTestFinished(() => void vi.useRealTimers())
  vi.setSystemTime(10_000)
  const { runner, wait } = createModelRunner()
  await runner.contextLength()
  vi.setSystemTime(70_000)
  await runner.contextLength()
  expect(wait).toEqual({ ms: 50_000 })
})
