import { unknownName } from "./analyze.ts"
import { commandOf } from "./commands.ts"
import { isDefaultSystemPrompt, DEFAULT_SYSTEM_PROMPT, pythonMethod } from "./python.ts"
import { TemplateError, type Argument, type CallExpression, type Expression, type Range } from "./syntax.ts"
import { isTrue, OPERATIONS } from "./values.ts"
import { memberOf, type Variables } from "./variables.ts"

/** What an expression needs of the template that it is in. */
export interface ExpressionScope {
  readonly source: string
  readonly variables: Variables
  /** Runs a command inside an expression, where it prints nothing. */
  runNested(call: { name: string; args: Argument[] } & Range): Promise<unknown>
  /** Gives any failure of `work` the place of `range`. */
  at<Result>(range: Range, work: () => Result | Promise<Result>): Promise<Result>
}

export async function evaluate(expression: Expression, within: ExpressionScope): Promise<unknown> {
  const command = commandOf(expression)
  if (command) return within.runNested(command)
  if (isDefaultSystemPrompt(expression)) {
    const path = expression.type === "name" ? expression.name : "llm.default_system_prompt"
    return within.variables.getPath(path) ?? DEFAULT_SYSTEM_PROMPT
  }
  switch (expression.type) {
    case "constant":
      return expression.value
    case "name":
      return lookUp(expression, "text", within)
    case "member":
      return memberOf(await evaluate(expression.owner, within), await evaluate(expression.key, within))
    case "array":
      return evaluateAll(expression.items, within)
    case "object": {
      const values = await evaluateAll(
        expression.entries.map(([, value]) => value),
        within,
      )
      return Object.fromEntries(expression.entries.map(([key], index) => [key, values[index]]))
    }
    case "operation": {
      const { operator, operands } = expression
      if (operator === "and" || operator === "or") {
        const left = await evaluate(operands[0], within)
        return isTrue(left) === (operator === "and") ? evaluate(operands[1], within) : left
      }
      const values = await evaluateAll(operands, within)
      return within.at(expression, () => OPERATIONS[operator](...values))
    }
    case "call":
      return callHelper(expression, within)
  }
}

export function evaluateUnnamed(args: Argument[], within: ExpressionScope): Promise<unknown[]> {
  return evaluateAll(
    args.filter(({ name }) => !name).map(({ value }) => value),
    within,
  )
}

/** The arguments that have names, by name. */
export async function evaluateNamed(args: Argument[], within: ExpressionScope): Promise<Map<string, unknown>> {
  const named = new Map<string, unknown>()
  for (const { name, value } of args) if (name) named.set(name, await evaluate(value, within))
  return named
}

/** A helper gets the plain arguments in order, and then the named ones, if any, as one object. */
async function callHelper(call: CallExpression, within: ExpressionScope): Promise<unknown> {
  const { callee } = call
  const owner = callee.type === "member" ? await evaluate(callee.owner, within) : undefined
  const helper =
    callee.type === "member"
      ? methodOf(owner, await evaluate(callee.key, within))
      : callee.type === "name"
        ? lookUp(callee, "helper", within)
        : await evaluate(callee, within)
  if (typeof helper !== "function") {
    if (callee.type === "name" && call.args.length === 0) return helper
    const problem = `"${within.source.slice(callee.from, callee.to)}" is not a function.`
    throw new TemplateError("invalid-argument", problem, within.source, callee)
  }
  const args = await evaluateUnnamed(call.args, within)
  const named = await evaluateNamed(call.args, within)
  if (named.size > 0) args.push(Object.fromEntries(named))
  return within.at(call, () => helper.apply(owner, args) as unknown)
}

function methodOf(owner: unknown, name: unknown): unknown {
  return pythonMethod(owner, String(name)) ?? memberOf(owner, name)
}

function lookUp(
  name: Range & { name: string },
  as: "text" | "helper",
  { source, variables }: ExpressionScope,
): unknown {
  if (!variables.has(name.name)) throw unknownName(source, { ...name, as })
  return variables.get(name.name)
}

/** In order, for an expression may generate or ask. */
async function evaluateAll(expressions: Expression[], within: ExpressionScope): Promise<unknown[]> {
  const values: unknown[] = []
  for (const expression of expressions) values.push(await evaluate(expression, within))
  return values
}
