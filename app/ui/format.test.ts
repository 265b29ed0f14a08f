import { expect, test } from "vitest"
import { formatBytes, formatPercent } from "./format.ts"

test("no probability is rounded to certainty or to nothing", () => {
  expect([0, 1e-9, 0.00123, 0.5, 0.9999, 1].map(formatPercent)).toEqual([
    "0%",
    "<0.01%",
    "0.12%",
    "50.0%",
    ">99.9%",
    "100%",
  ])
})

test("a size takes the next unit before it would round to a thousand", () => {
  const sizes = [1, 999_000, 999_001, 9_950_000, 999_499_999, 999_500_000]
  expect(sizes.map(formatBytes)).toEqual(["1 kB", "999 kB", "1.0 MB", "10 MB", "999 MB", "1.0 GB"])
})
