import fc from "fast-check"
import { expect, test } from "vitest"
import { stringifyGently } from "./stringify-gently.ts"

test("it writes what JSON.stringify writes", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.anything()), fc.nat(4), async (value, depth) => {
      expect(await stringifyGently(value, depth)).toBe(JSON.stringify(value))
    }),
  )
})
