// Operators and built-in helpers. Truth and equality are Python's, in which these templates were first run.
import { EspalierError } from "../errors.ts"
import { isPlainObject } from "../grammar/parts.ts"
import { isRecord } from "../program/copy-plain.ts"
import { toJsonText } from "../program/json-text.ts"

const MAX_RANGE = 100_000

export function isTrue(value: unknown): boolean {
  return isContainer(value) ? entriesOf(value).length > 0 : Boolean(value)
}

function isContainer(value: unknown): boolean {
  return Array.isArray(value) || value instanceof Map || value instanceof Set || isRecord(value)
}

export function entriesOf(value: unknown): [key: unknown, item: unknown][] {
  if (value instanceof Map) return [...value]
  if (value != null && Symbol.iterator in Object(value)) return [...Array.from(value as Iterable<unknown>).entries()]
  if (isPlainObject(value)) return Object.entries(value)
  throw new EspalierError("invalid-argument", `Expected a list or a map, but got ${toText(value) || "nothing"}.`)
}

/** Nothing prints as nothing, and lists and maps as JSON. */
export function toText(value: unknown): string {
  if (value == null) return ""
  return isContainer(value) ? toJsonText(value)! : (value as string).toString()
}

function equal(a: unknown, b: unknown): boolean {
  if (typeof a === "number" && typeof b === "string") return a === spelledNumber(b)
  if (typeof a === "string" && typeof b === "number") return b === spelledNumber(a)
  if (!(Array.isArray(a) && Array.isArray(b)) && !(isRecord(a) && isRecord(b))) return (a ?? null) === (b ?? null)
  const [own, other] = [Object.entries(a), new Map(Object.entries(b))]
  return own.length === other.size && own.every(([key, value]) => other.has(key) && equal(value, other.get(key)))
}

function contains(haystack: unknown, needle: unknown): boolean {
  if (typeof haystack === "string") return haystack.includes(toText(needle))
  const byKey = haystack instanceof Map || isRecord(haystack)
  return entriesOf(haystack).some(([key, item]) => equal(byKey ? key : item, needle))
}

/** Captures and inputs are text, so text that spells a number counts as one. Otherwise this is NaN. */
function spelledNumber(value: unknown): number {
  return typeof value === "object" || (typeof value === "string" && !value.trim()) ? NaN : Number(value)
}

export function toNumber(value: unknown): number {
  const number = spelledNumber(value)
  if (Number.isNaN(number))
    throw new EspalierError("invalid-argument", `Expected a number, but got "${toText(value)}".`)
  return number
}

function add(a: unknown, b: unknown): unknown {
  if (typeof a === "string" && typeof b === "string") return a + b
  return Array.isArray(a) && Array.isArray(b) ? [...a, ...b] : toNumber(a) + toNumber(b)
}

function less(a: unknown, b: unknown): boolean {
  return typeof a === "string" && typeof b === "string" ? a < b : toNumber(a) < toNumber(b)
}

function range(...bounds: unknown[]): number[] {
  const [from, to, step = 1] = (bounds.length === 1 ? [0, bounds[0]] : bounds).map(toNumber)
  const length = Math.max(0, Math.ceil((to - from) / step))
  if (length <= MAX_RANGE) return Array.from({ length }, (_, index) => from + index * step)
  throw new EspalierError("limit", `A range may have ${MAX_RANGE.toLocaleString("en")} numbers at most.`)
}

type Operation = (...operands: unknown[]) => unknown

/** All but `and` and `or`, which may leave an operand alone. */
export const OPERATIONS: Record<string, Operation> = {
  "+": add,
  "-": (...operands) =>
    operands.length === 1 ? -toNumber(operands[0]) : toNumber(operands[0]) - toNumber(operands[1]),
  "*": (a, b) => toNumber(a) * toNumber(b),
  "/": (a, b) => toNumber(a) / toNumber(b),
  "%": (a, b) => toNumber(a) - toNumber(b) * Math.floor(toNumber(a) / toNumber(b)),
  "==": equal,
  is: equal,
  "!=": (a, b) => !equal(a, b),
  "is not": (a, b) => !equal(a, b),
  "<": less,
  ">": (a, b) => less(b, a),
  "<=": (a, b) => !less(b, a),
  ">=": (a, b) => !less(a, b),
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
  not: (a) => !isTrue(a),
}

export const HELPERS = new Map<string, Operation>([
  ["add", (...operands) => operands.reduce((sum, operand) => add(sum, operand))],
  ["subtract", OPERATIONS["-"]],
  ["multiply", (...operands) => operands.reduce((product, operand) => OPERATIONS["*"](product, operand), 1)],
  ["equal", (first, ...others) => others.every((other) => equal(first, other))],
  ["notequal", OPERATIONS["!="]],
  ["greater", OPERATIONS[">"]],
  ["less", less],
  ["contains", contains],
  ["strip", (text) => toText(text).trim()],
  ["len", (value) => entriesOf(value).length],
  ["range", range],
  ["callable", (value) => typeof value === "function"],
])
