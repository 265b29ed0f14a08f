// The parts of the schemas that check data from a port, a link, a file or the database.
import * as v from "valibot"
import { EspalierError } from "./errors.ts"

const MAX_JSON_DEPTH = 100

/** Returns a copy with the known fields only, or throws an error that names the first thing amiss. */
export function parse<Value>(schema: v.GenericSchema<unknown, Value>, value: unknown): Value {
  const result = v.safeParse(schema, value, { abortEarly: true })
  if (result.success) return result.output
  const path = v.getDotPath(result.issues[0]) ?? "its content"
  throw new EspalierError("invalid-argument", `${path.slice(0, 100)} is malformed`)
}

export const text = v.string()
export const flag = v.optional(v.literal(true))
export const number = v.custom<number>(Number.isFinite)
export const count = v.custom<number>(isCount)
/** Checked in place, since a context has thousands. */
export const counts = v.custom<number[]>((value) => Array.isArray(value) && value.every(isCount))
/** In milliseconds since 1970. */
export const time = v.custom<number>((value) => isCount(value) && value <= 8.64e15)

/** Safe as the key of a plain object. */
export const id = v.custom<string>(
  (value) => typeof value === "string" && /^[\w-]{1,64}$/.test(value) && !(value in Object.prototype),
)

/** JSON writes minus infinity as null. */
export const logProb: v.GenericSchema<unknown, number> = v.pipe(
  v.nullable(v.number()),
  v.transform((value) => value ?? -Infinity),
)

/** What displays and storage can walk without running out of stack. */
export const json = v.custom<unknown>((value) => nestsWithin(value, MAX_JSON_DEPTH))

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0
}

function nestsWithin(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true
  return depth > 0 && Object.values(value).every((item) => nestsWithin(item, depth - 1))
}
