import fc from "fast-check"
import { expect, test } from "vitest"
import { stringifyInSlices } from "./stringify-in-slices.ts"

test("it writes what JSON.stringify writes", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.anything()), fc.nat(4), async (value, depth) => {
      expect(await stringifyInSlices(value, depth)).toBe(JSON.stringify(value))
    }),
  )
})
