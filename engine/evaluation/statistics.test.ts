import { expect, test } from "vitest"
import { seededRandom } from "../program/seeds.ts"
import { estimate, pairedTest, signTest } from "./statistics.ts"

const near = (value: number) => expect.closeTo(value, 4)
const passes = (right: number, count: number) => Array.from({ length: count }, (_, index) => Number(index < right))

// The expected figures are SciPy's: binomtest, its Wilson interval, and t.interval.
test("intervals are Wilson's for pass or fail, and Student's otherwise", () => {
  expect(estimate(passes(8, 10))).toEqual({ mean: 0.8, low: near(0.49016), high: near(0.94332) })
  expect(estimate(passes(0, 20))).toEqual({ mean: 0, low: 0, high: near(0.16113) })
  expect(estimate([2, 4, 4, 4, 5, 5, 7, 9])).toEqual({
    mean: 5,
    low: expect.closeTo(3.2125, 3),
    high: expect.closeTo(6.7875, 3),
  })
})

test("the sign test is exact, at any size", () => {
  expect([signTest(9, 1), signTest(0, 0), signTest(5100, 4900)]).toEqual([near(0.02148), 1, near(0.04659)])
})

test.each([
  ["pass or fail", (draw: number) => Number(draw < 0.7)],
  ["graded", (draw: number) => draw],
])("equal %s variants are told apart in about one trial of twenty at most", (_, scoreOf) => {
  const random = seededRandom(1)
  const trials = Array.from({ length: 1000 }, () =>
    pairedTest(Array.from({ length: 40 }, () => [scoreOf(random()), scoreOf(random())])),
  )
  const share = trials.filter(({ significant }) => significant).length / trials.length
  expect(share).toBeGreaterThan(0.01)
  expect(share).toBeLessThan(0.07)
})
