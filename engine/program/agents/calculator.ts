import { fail } from "../../grammar/options.ts"
import type { Tool } from "./tool.ts"

/** It also bounds the parser's depth. */
export const MAX_EXPRESSION_LENGTH = 1000

const FUNCTIONS = new Map<string, (value: number) => number>([
  ["sqrt", Math.sqrt],
  ["abs", Math.abs],
  ["round", Math.round],
  ["floor", Math.floor],
  ["ceil", Math.ceil],
])

/**
 * A tool for arithmetic: `+ - * / % ^`, brackets, `sqrt`, `abs`, `round`, `floor` and `ceil`.
 * @example calculator.run({ expression: "(1912 - 1815) / 2" }) // 48.5
 */
export const calculator: Tool<{ expression: string }> = {
  name: "calculator",
  description: "Works out arithmetic on numbers, such as (7 - 2) * 3.",
  parameters: {
    type: "object",
    properties: {
      expression: { type: "string", pattern: `^(?:[-+*/%^(). 0-9]|${[...FUNCTIONS.keys()].join("|")})+$` },
    },
    required: ["expression"],
  },
  run: ({ expression }) => calculate(expression),
}

export function calculate(expression: string): number {
  if (typeof expression !== "string") fail("The calculator needs an expression.")
  if (expression.length > MAX_EXPRESSION_LENGTH) fail(`An expression may have ${MAX_EXPRESSION_LENGTH} characters.`)
  const tokens = expression.match(/(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[a-z]+|\*\*|\S/giu) ?? []
  let at = 0
  const take = (...wanted: string[]): string | undefined => (wanted.includes(tokens[at]) ? tokens[at++] : undefined)
  const expected = (what: string): never =>
    fail(`Expected ${what}, but ${at < tokens.length ? `found "${tokens[at]}"` : "the expression ended"}.`)

  function sum(): number {
    let value = product()
    for (let sign; (sign = take("+", "-"));) value += sign === "+" ? product() : -product()
    return finite(value)
  }

  function product(): number {
    let value = signed()
    for (let operator; (operator = take("*", "/", "%"));) {
      const right = signed()
      if (operator !== "*" && right === 0) fail("Division by zero.")
      value = operator === "*" ? value * right : operator === "/" ? value / right : value % right
    }
    return finite(value)
  }

  // As in mathematics, -2^2 is -4 and 2^3^2 is 2^9.
  function signed(): number {
    const sign = take("+", "-")
    if (sign) return sign === "+" ? signed() : -signed()
    const base = atom()
    return finite(take("^", "**") ? base ** signed() : base)
  }

  function atom(): number {
    if (/^\.?\d/.test(tokens[at] ?? "")) return Number(tokens[at++])
    const apply = FUNCTIONS.get(take(...FUNCTIONS.keys()) ?? "")
    if (!take("(")) expected(apply ? '"("' : "a number")
    const value = sum()
    if (!take(")")) expected('")"')
    return apply ? apply(value) : value
  }

  const value = sum()
  if (at < tokens.length) expected("an operator")
  // Fifteen digits hide the noise of binary fractions, as in 0.1 + 0.2. Adding 0 turns -0 into 0.
  return (Number.isSafeInteger(value) ? value : Number(value.toPrecision(15))) + 0
}

function finite(value: number): number {
  if (Number.isFinite(value)) return value
  return fail(Number.isNaN(value) ? "The result is not a real number." : "The result is too large.")
}
