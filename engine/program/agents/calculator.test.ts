import fc from "fast-check"
import { expect, test } from "vitest"
import { calculate, MAX_EXPRESSION_LENGTH } from "./calculator.ts"

test.each([
  ["2 + 5", 7],
  ["10 - 4 - 3", 3],
  ["2 + 3 * (4 - 1) / 2", 6.5],
  ["-2^2", -4],
  ["2^3**2", 512],
  ["2^-1", 0.5],
  ["0.1 + .2", 0.3],
  ["1.5e3 % 7", 2],
  ["abs(1815 - 1912) + sqrt(9) + round(2.5)", 103],
  ["2^53 - 1", Number.MAX_SAFE_INTEGER],
  ["-0", 0],
])("%s is %d", (expression, value) => expect(calculate(expression)).toBe(value))

test.each([
  ["", "Expected a number, but the expression ended."],
  ["(1 + 2", 'Expected ")"'],
  ["1,000", 'Expected an operator, but found ","'],
  ["1 / (2 - 2)", "Division by zero."],
  ["sqrt(-1)", "not a real number"],
  ["1 / 9^9^9", "too large"],
  ["constructor(1)", 'found "constructor"'],
])("%j is refused", (expression, message) => expect(() => calculate(expression)).toThrow(message))

test("the deepest expression that fits the limit works, and one character more is refused", () => {
  const depth = MAX_EXPRESSION_LENGTH / 2 - 1
  const deepest = `${"(".repeat(depth)}42${")".repeat(depth)}`
  expect(calculate(deepest)).toBe(42)
  expect(() => calculate(`${deepest} `)).toThrow(/may have 1000/)
})

test("it agrees with JavaScript", () => {
  const { expression } = fc.letrec<{ expression: string }>((tie) => ({
    expression: fc.oneof(
      { maxDepth: 3 },
      fc.integer({ min: -30, max: 30 }).map(String),
      tie("expression").map((inner) => `(${inner})`),
      fc.tuple(tie("expression"), fc.constantFrom("+", "-", "*"), tie("expression")).map((parts) => parts.join(" ")),
    ),
  }))
  // oxlint-disable-next-line no-eval -- the reference, on text that this test made
  fc.assert(fc.property(expression, (text) => calculate(text) === (0, eval)(text)))
})
