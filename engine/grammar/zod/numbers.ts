// Zod's checks on a number, as JSON Schema, and numbers that are written inside strings.
import { $ZodNumber, type $ZodCheck, registry, toJSONSchema } from "zod/v4/core"
import { type JsonSchema, Unenforceable } from "./stages.ts"

const CHECKS = ["greater_than", "less_than", "multiple_of", "number_format"]
/** Doubles tell all whole numbers of 15 digits apart. */
const LARGEST = 10 ** 15 - 1

export function numberSchema(checks: $ZodCheck[]): JsonSchema {
  const kept = checks.filter(({ _zod: { def } }) => def.check !== "overwrite")
  const unknown = kept.find(({ _zod: { def } }) => !CHECKS.includes(def.check))
  if (unknown) throw new Unenforceable(`the check "${unknown._zod.def.check}" has no meaning for a number`)
  const number = new $ZodNumber({ type: "number", checks: kept })
  // An infinite bound comes out as null.
  const keywords = Object.entries(toJSONSchema(number, { metadata: registry() }))
  return Object.fromEntries(keywords.filter(([keyword, value]) => keyword !== "$schema" && value !== null))
}

/** The schema with each number that it allows as a string of its digits. Between bounds, only whole ones are kept. */
export function asText(schema: JsonSchema): JsonSchema {
  const { type, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, ...rest } = schema
  const text = { ...rest, type: "string" }
  if (Array.isArray(schema.anyOf)) return { ...schema, anyOf: (schema.anyOf as JsonSchema[]).map(asText) }
  if ("const" in schema) return { ...text, const: String(schema.const) }
  if (Array.isArray(schema.enum)) return { ...text, enum: schema.enum.map(String) }
  if (type !== "number" && type !== "integer" && !Array.isArray(type)) return schema
  if (Array.isArray(type)) return type.includes("string") ? text : asText({ ...schema, type: "number" })
  if (multipleOf !== undefined) throw new Unenforceable("multipleOf() cannot be held for a number inside a string")

  const bound = (value: unknown, otherwise: number): number => (typeof value === "number" ? value : otherwise)
  const low = Math.max(Math.ceil(bound(minimum, -Infinity)), Math.floor(bound(exclusiveMinimum, -Infinity)) + 1)
  const high = Math.min(Math.floor(bound(maximum, Infinity)), Math.ceil(bound(exclusiveMaximum, Infinity)) - 1)
  if (type === "number" && low === -Infinity && high === Infinity) {
    return { ...text, pattern: String.raw`^-?\d{1,32}(?:\.\d+)?$` }
  }
  const positive = between(Math.max(low, 0), Math.min(high, LARGEST))
  const negative = between(Math.max(-high, 1), Math.min(-low, LARGEST)).map((digits) => `-${digits}`)
  return { ...text, pattern: `^(?:${[...positive, ...negative].join("|") || "[]"})$` }
}

/** Patterns for the whole numbers from `low`, which is not negative, to `high`. Each is a prefix and any digits. */
function between(low: number, high: number): string[] {
  const patterns: string[] = []
  while (low <= high) {
    let free = 0
    while (low > 0 && low % 10 ** (free + 1) === 0 && low + 10 ** (free + 1) - 1 <= high) free++
    const [unit, prefix] = [10 ** free, low / 10 ** free]
    const last = Math.min(9, (prefix % 10) + Math.floor((high - low + 1) / unit) - 1)
    patterns.push(`${String(prefix).slice(0, -1)}[${prefix % 10}-${last}]${free > 0 ? `\\d{${free}}` : ""}`)
    low += (last - (prefix % 10) + 1) * unit
  }
  return patterns
}
