// What stands inside a tag. Spaces matter in three places: `f (x)`, `f [x]` and `f -1` each pass an argument.
import type { Scanner } from "./scanner.ts"
import type { Argument, Expression } from "./syntax.ts"

const MAX_EXPRESSION_DEPTH = 200

export const NAME = /@?[\p{L}_$][\p{L}\p{N}_$]*/uy
const KEYWORD_ARGUMENT = /([\p{L}_][\p{L}\p{N}_]*)\s*=(?!=)/uy
const END_OF_ARGUMENTS = /\s*(?:~?\}\}|\)|$)/y
const STRING = /"((?:[^"\\]|\\[^])*)"|'((?:[^'\\]|\\[^])*)'/y
const CONSTANTS = new Map(
  Object.entries({ True: true, true: true, False: false, false: false, None: null, null: null }),
)
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\", '"': '"', "'": "'" }

/** From the loosest to the tightest. */
const OPERATORS: { infix?: RegExp; prefix?: RegExp }[] = [
  { infix: /\s+(or)\b/y },
  { infix: /\s+(and)\b/y },
  { prefix: /(not)\b/y },
  { infix: /\s*(==|!=|<=|>=|<|>|\b(?:not in|in|is not|is)\b)/y },
  { infix: /(?:\s+(?=\+|-\s))?([+-])/y },
  { infix: /\s*([*/%])/y },
  { prefix: /(-)/y },
]

/** An expression, or a name followed by the arguments that it is called with. */
export function parseCommand(scanner: Scanner, depth = 0): Expression {
  const callee = parseExpression(scanner, depth)
  const args = callee.type === "name" || callee.type === "member" ? parseArguments(scanner, depth) : []
  return args.length > 0 ? { type: "call", callee, args, ...scanner.since(callee.from) } : callee
}

export function parseArguments(scanner: Scanner, depth = 0): Argument[] {
  const args: Argument[] = []
  while (!scanner.sees(END_OF_ARGUMENTS)) {
    scanner.expect(/\s*,\s*|\s+/y, '"}}"')
    args.push(parseArgument(scanner, depth))
  }
  return args
}

function parseArgument(scanner: Scanner, depth: number): Argument {
  const from = scanner.at
  const name = scanner.take(KEYWORD_ARGUMENT)?.[1]
  const value = parseExpression(scanner, depth)
  return { name, value, ...scanner.since(from) }
}

function parseExpression(scanner: Scanner, depth = 0, level = 0): Expression {
  scanner.take(/\s*/y)
  const from = scanner.at
  checkDepth(scanner, depth)
  if (level === OPERATORS.length) return parsePath(scanner, depth)

  const { infix, prefix } = OPERATORS[level]
  const sign = prefix && scanner.take(prefix)
  if (sign) {
    const operands = [parseExpression(scanner, depth + 1, level)]
    return { type: "operation", operator: sign[1], operands, ...scanner.since(from) }
  }
  let left = parseExpression(scanner, depth, level + 1)
  for (let match; (match = infix && scanner.take(infix));) {
    const operands = [left, parseExpression(scanner, ++depth, level + 1)]
    left = { type: "operation", operator: match[1], operands, ...scanner.since(from) }
    // Read from the left, 1 < a < 3 would compare true or false with 3.
    if (/[<>]/.test(match[1]) && scanner.take(/\s*[<>]=?/y)) {
      scanner.fail('Comparisons do not chain. Join them with "and", as in 1 < a and a < 3.', scanner.since(from))
    }
  }
  return left
}

function parsePath(scanner: Scanner, depth: number): Expression {
  const from = scanner.at
  for (let owner = parseAtom(scanner, depth + 1); ; checkDepth(scanner, ++depth)) {
    if (scanner.take(/\./y)) {
      const [value] = scanner.expect(/[\p{L}\p{N}_$]+/uy, "a name")
      owner = {
        type: "member",
        owner,
        key: { type: "constant", value, ...scanner.since(from) },
        ...scanner.since(from),
      }
    } else if (scanner.take(/\[/y)) {
      const key = parseExpression(scanner, depth + 1)
      scanner.expect(/\s*\]/y, '"]"')
      owner = { type: "member", owner, key, ...scanner.since(from) }
    } else if (scanner.take(/\(/y)) {
      const args = parseList(scanner, ")", () => parseArgument(scanner, depth + 1))
      owner = { type: "call", callee: owner, args, ...scanner.since(from) }
    } else return owner
  }
}

function parseAtom(scanner: Scanner, depth: number): Expression {
  const from = scanner.at
  if (scanner.sees(/["']/y)) {
    const { value, raw } = parseString(scanner)
    return { type: "constant", value, raw, ...scanner.since(from) }
  }
  const number = scanner.take(/(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?/y)
  if (number) return { type: "constant", value: Number(number[0]), ...scanner.since(from) }
  if (scanner.take(/\(/y)) {
    const inner = parseCommand(scanner, depth)
    scanner.expect(/\s*\)/y, '")"')
    // `(now)` calls a helper that takes no arguments. A value that is no function is left as it is.
    return inner.type === "name" ? { type: "call", callee: inner, args: [], ...scanner.since(from) } : inner
  }
  if (scanner.take(/\[/y)) {
    const items = parseList(scanner, "]", () => parseExpression(scanner, depth))
    return { type: "array", items, ...scanner.since(from) }
  }
  if (scanner.take(/\{/y)) {
    const entries = parseList(scanner, "}", (): [string, Expression] => {
      const key = (scanner.take(NAME) ?? scanner.take(/\d+/y))?.[0] ?? parseString(scanner).value
      scanner.expect(/\s*:/y, '":"')
      return [key, parseExpression(scanner, depth)]
    })
    return { type: "object", entries, ...scanner.since(from) }
  }
  const [name] = scanner.expect(NAME, "a name or a value")
  const range = scanner.since(from)
  return CONSTANTS.has(name)
    ? { type: "constant", value: CONSTANTS.get(name), ...range }
    : { type: "name", name, ...range }
}

function parseString(scanner: Scanner): { value: string; raw: string } {
  const match = scanner.expect(STRING, "a string with its closing quote")
  const raw = match[1] ?? match[2]
  return { raw, value: raw.replace(/\\([^])/g, (escape, code: string) => ESCAPES[code] ?? escape) }
}

const CLOSERS = { ")": /\s*\)/y, "]": /\s*\]/y, "}": /\s*\}/y }

function parseList<Item>(scanner: Scanner, closer: keyof typeof CLOSERS, parseItem: () => Item): Item[] {
  const items: Item[] = []
  while (!scanner.take(CLOSERS[closer])) {
    scanner.take(/\s*/y)
    items.push(parseItem())
    if (!scanner.sees(CLOSERS[closer])) scanner.expect(/\s*,/y, `"," or "${closer}"`)
  }
  return items
}

function checkDepth(scanner: Scanner, depth: number): void {
  if (depth <= MAX_EXPRESSION_DEPTH) return
  scanner.fail(`An expression may nest ${MAX_EXPRESSION_DEPTH} deep at most.`, scanner.since(scanner.at), "limit")
}
