import { expect, test } from "vitest"
import { checkSplitRead } from "./self-check.ts"
import { fakeRoute } from "./testing/fake-route.ts"

const PROBE = Array.from({ length: 40 }, (_, index) => index)

/** A sound route whose scores go through `change`. */
function altered(change) {
  const route = fakeRoute()
  return { ...route, feed: async (ids) => (await route.feed(ids)).map(change) }
}

test.each([
  [{}, { batches: true, rollback: true }, undefined],
  [{ hybrid: true }, { batches: true, rollback: true }, undefined],
  [{ badBatches: true }, { batches: false, rollback: true }, expect.stringContaining("one token at a time")],
  [{ badRollback: true }, { batches: false, rollback: false }, expect.stringContaining("whole context again")],
])("a route with %o gets %o", async (traits, strategy, warning) => {
  expect(await checkSplitRead(fakeRoute(traits), PROBE)).toEqual({ strategy, warning })
})

test("rounding, and tokens that the model rules out, are no disagreement", async () => {
  let calls = 0
  const route = altered((score, id) => (id < 5 ? -Infinity : score + 0.02 * Math.sin(calls++)))
  expect((await checkSplitRead(route, PROBE)).warning).toBeUndefined()
})

test("a GPU that never agrees with itself is said to be unreliable", async () => {
  let calls = 0
  expect(
    (
      await checkSplitRead(
        altered(() => Math.sin((calls++) ** 2)),
        PROBE,
      )
    ).warning,
  ).toMatch("may be wrong")
})

test("scores that overflowed are refused", async () => {
  await expect(
    checkSplitRead(
      altered(() => NaN),
      PROBE,
    ),
  ).rejects.toThrow("32-bit build")
})
