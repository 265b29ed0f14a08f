import { expect, test } from "vitest"
import { checkSplitRead } from "./self-check.ts"
import { fakeRoute } from "./testing/fake-route.ts"

const PROBE = Array.from({ length: 40 }, (_, index) => index)

const check = (route, build = {}) =>
  checkSplitRead(route, PROBE, { id: "Qwen3-4B-q4f16_1-MLC", isF16: true, isMergeSafe: true, ...build })

/** A sound route whose scores go through `change`, which also gets the ids that were fed. */
function altered(change, traits = {}) {
  const route = fakeRoute(traits)
  return { ...route, feed: async (ids) => (await route.feed(ids)).map((score, id) => change(score, id, ids)) }
}

test.each([
  [{}, { batches: true, rollback: true }, undefined],
  [{ hybrid: true }, { batches: true, rollback: true }, undefined],
  [{ badBatches: true }, { batches: false, rollback: true }, expect.stringContaining("one token at a time")],
  [{ badRollback: true }, { batches: false, rollback: false }, expect.stringContaining("whole context again")],
])("a route with %o gets %o", async (traits, strategy, warning) => {
  expect(await check(fakeRoute(traits))).toMatchObject({ strategy, warning })
})

test("a merge kernel that is not known to be safe is avoided, with a warning, though the scores agree", async () => {
  expect(await check(fakeRoute(), { isMergeSafe: false })).toEqual({
    strategy: { batches: false, rollback: true },
    differences: [0],
    warning: expect.stringContaining("could not be made safe"),
  })
})

test.each([{}, { hybrid: true }])(
  "kernels that are wrong only for single tokens are caught, with %o",
  async (traits) => {
    const route = altered((score, _, ids) => (ids.length === 1 ? -score : score), traits)
    expect((await check(route)).warning).toMatch("may be wrong")
  },
)

test("rounding, and tokens that the model rules out, are no disagreement", async () => {
  let calls = 0
  const route = altered((score, id) => (id < 5 ? -Infinity : score + 0.02 * Math.sin(calls++)))
  expect((await check(route)).warning).toBeUndefined()
})

test("scores that are no numbers only when read in parts are a disagreement", async () => {
  expect((await check(altered((score, _, ids) => (ids.length < 10 ? NaN : score)))).warning).toMatch("may be wrong")
})

test.each([NaN, Infinity])("a score of %d is an overflow, for which the 32-bit build is offered", async (bad) => {
  const route = altered((score, id) => (id === 7 ? bad : score))
  const build32 = "Qwen3-4B-q4f32_1-MLC"
  await expect(check(route)).rejects.toMatchObject({
    code: "model",
    build32,
    message: expect.stringContaining(build32),
  })
  await expect(check(route, { id: "orchard/own" })).rejects.toThrow("Use a 32-bit build of it")
  await expect(check(route, { id: build32, isF16: false })).rejects.toThrow("though it runs in 32 bits")
})
