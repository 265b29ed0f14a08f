import fc from "fast-check"
import { expect, test } from "vitest"
import { BATCH_TOKENS, Reader } from "./reader.ts"
import { fakeRoute, scoresAfter } from "./testing/fake-route.ts"

const FAST = { batches: true, rollback: true }
const count = (length) => Array.from({ length }, (_, index) => index)

test("whatever came before, the scores are those of a cold read", async () => {
  const edit = fc.record({ keep: fc.nat(700), add: fc.array(fc.nat(2), { maxLength: 600, size: "max" }) })
  const strategy = fc.record({ batches: fc.boolean(), rollback: fc.boolean() })
  const pass = fc.constantFrom(1, 64, 512, 1024)
  await fc.assert(
    fc.asyncProperty(strategy, fc.boolean(), pass, fc.array(edit), async (strategy, hybrid, passTokens, edits) => {
      // The route has each fault that the strategy is meant to avoid.
      const route = fakeRoute({ hybrid, passTokens, badBatches: !strategy.batches, badRollback: !strategy.rollback })
      const reader = new Reader(route, strategy, passTokens)
      let context = [0]
      for (const { keep, add } of edits) {
        context = [...context.slice(0, 1 + keep), ...add.slice(0, keep % 3 ? 4 : undefined)]
        expect(await reader.read(context)).toEqual(scoresAfter(context))
      }
    }),
  )
})

test("only what changed is fed, in one batch", async () => {
  const route = fakeRoute()
  const reader = new Reader(route, FAST, 1024)
  const read = []
  for (const context of [
    [1, 2, 3],
    [1, 2, 3, 4, 5],
    [1, 2, 3, 4, 5],
    [1, 2, 7, 8],
    [1, 2],
  ]) {
    await reader.read(context, { onRead: (tokens) => read.push(tokens) })
  }
  expect(route.fed).toEqual([[1, 2, 3], [4, 5], [7, 8], [2]])
  expect(read).toEqual([3, 2, 0, 2, 1])
})

test("without batches, a long addition is read afresh and a short one token by token", async () => {
  const route = fakeRoute()
  const reader = new Reader(route, { batches: false, rollback: true }, 1024)
  for (const length of [100, 103, 200]) await reader.read(count(length))
  expect(route.fed.map((batch) => batch.length)).toEqual([100, 1, 1, 1, 200])
})

test("timed passes feed one token each, and the next read goes on from them", async () => {
  const route = fakeRoute()
  const reader = new Reader(route, FAST, 1024)
  expect(await reader.timePasses([1, 2], [3, 4])).toHaveLength(2)
  expect(await reader.read([1, 2, 3, 4, 5])).toEqual(scoresAfter([1, 2, 3, 4, 5]))
  expect(route.fed).toEqual([[1, 2], [3], [4], [5]])
})

test("a stopped read ends between batches, and keeps what it had read", async () => {
  const route = fakeRoute()
  const reader = new Reader(route, FAST, 1024)
  const stop = new AbortController()
  const context = count(3 * BATCH_TOKENS)
  const reading = reader.read(context, { signal: stop.signal })
  await route.firstFeed.then(() => stop.abort())
  await expect(reading).rejects.toMatchObject({ code: "aborted" })

  expect(await reader.read(context)).toEqual(scoresAfter(context))
  expect(route.fed.flat()).toEqual(context)
})

test("the mask is asked for once, during the last batch", async () => {
  const route = fakeRoute()
  const batchesFed = []
  await new Reader(route, FAST, 1024).read(count(2 * BATCH_TOKENS), {
    onSubmitted: () => batchesFed.push(route.fed.length),
  })
  expect(batchesFed).toEqual([2])
})
