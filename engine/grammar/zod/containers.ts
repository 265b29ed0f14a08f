// Objects, records, arrays and tuples as JSON Schema. Several that describe one value become one.
import { type $ZodCheck, type $ZodChecks, type $ZodType, regexes } from "zod/v4/core"
import { allOf, type DefOf, type Joint, type JsonSchema, passes, Unenforceable, UNKNOWN } from "./stages.ts"

/** The schema of a part of the value, which has to pass each of `schemas`. */
export type Child = (schemas: $ZodType[], ...path: (string | number)[]) => JsonSchema

type Keyed = DefOf<"object" | "record">

/** What one object or record does with a key: checks its value, strips it, or rejects it. */
type KeyHandling = $ZodType | "stripped" | "rejected"

/** Where they have no `joint`, each is piped into the next. `keysOf` gives the schema of a record's keys. */
export function objectSchema(
  defs: Keyed[],
  joint: Joint,
  child: Child,
  keysOf: (keys: $ZodType) => JsonSchema,
): JsonSchema {
  const pooled = joint === "pooled"
  const isRefused = (verdicts: KeyHandling[]): boolean =>
    pooled ? verdicts.every((verdict) => verdict === "rejected") : verdicts.includes("rejected")
  const required = new Set(defs.flatMap(requiredKeys))
  const isLoneRecord = defs.length === 1 && defs[0].type === "record"
  const declared = isLoneRecord ? [] : [...new Set(defs.flatMap(declaredKeys))]
  const properties = declared.map((key) => {
    const verdicts = defs.map((def) => verdictOn(def, key))
    // What follows in a pipe never sees a key that was stripped, and can at best fill it in.
    const stripped = joint === "none" ? verdicts.indexOf("stripped") : -1
    const blind = stripped < 0 ? [] : verdicts.slice(stripped).filter(isSchema)
    if (blind.length > 0 && blind.every((field) => field._zod.optin)) required.delete(key)
    const isNever = isRefused(verdicts) || blind.length > 0
    return [key, isNever ? { not: {} } : child(verdicts.filter(isSchema), "properties", key)] as const
  })
  const schema: JsonSchema = { type: "object" }
  if (!isLoneRecord) schema.properties = Object.fromEntries(properties)

  const others = defs.map((def) => (isLoneRecord && def.type === "record" ? def.valueType : verdictOn(def)))
  const values: $ZodType[] = []
  const names: JsonSchema[] = []
  const patterned = new Map<string, $ZodType[]>()
  for (const [index, def] of isRefused(others) ? [] : defs.entries()) {
    const verdict = others[index]
    if (!isSchema(verdict)) continue
    const keys = def.type === "record" ? keysOf(def.keyType) : undefined
    const isOptional = def.type === "record" && (def.mode === "loose" || (pooled && defs.length > 1))
    if (isOptional && typeof keys?.pattern === "string" && Object.keys(keys).length === 2) {
      patterned.set(keys.pattern, [...(patterned.get(keys.pattern) ?? []), verdict])
      continue
    }
    values.push(verdict)
    if (keys) names.push(declared.length > 0 ? { anyOf: [{ enum: declared }, keys] } : keys)
  }
  if (patterned.size > 0) {
    const members = Array.from(patterned, ([keys, own]) => [
      keys,
      child([...own, ...values], "patternProperties", keys),
    ])
    schema.patternProperties = Object.fromEntries(members)
  }
  if (names.length > 0) schema.propertyNames = allOf(names)
  if (required.size > 0) schema.required = [...required]
  schema.additionalProperties = values.length > 0 && child(values, "additionalProperties")
  return schema
}

function isSchema(verdict: KeyHandling): verdict is $ZodType {
  return typeof verdict !== "string"
}

/** Without `key`: on the keys that nothing declares. */
function verdictOn(def: Keyed, key?: string): KeyHandling {
  if (def.type === "object") {
    if (key !== undefined && Object.hasOwn(def.shape, key)) return def.shape[key]
    return def.catchall?._zod.def.type === "never" ? "rejected" : (def.catchall ?? "stripped")
  }
  const fits =
    key === undefined
      ? !def.keyType._zod.values
      : passes(def.keyType, key) || (regexes.number.test(key) && passes(def.keyType, Number(key)))
  if (fits) return def.valueType
  if (def.mode !== "loose") return "rejected"
  return key === undefined ? "stripped" : UNKNOWN
}

function declaredKeys(def: Keyed): string[] {
  if (def.type === "record") {
    return [...(def.keyType._zod.values ?? [])].filter((key) => ["string", "number"].includes(typeof key)).map(String)
  }
  if (Object.getOwnPropertySymbols(def.shape).length > 0) throw new Unenforceable("JSON has no symbol keys")
  return Object.keys(def.shape)
}

function requiredKeys(def: Keyed): string[] {
  if (def.type === "record") return def.partial ? [] : declaredKeys(def)
  // Where "constructor" or "valueOf" is left out, Zod finds the one that every object inherits.
  return declaredKeys(def).filter((key) => !isOmissible(def.shape[key]) || key in Object.prototype)
}

/** A field with a default is always written, so that the capture has the type of Zod's output. */
function isOmissible({ _zod }: $ZodType): boolean {
  return _zod.optin !== undefined && _zod.optout === "optional"
}

export function arraySchema(defs: DefOf<"array" | "tuple">[], checks: $ZodCheck[], child: Child): JsonSchema {
  const lists = defs.map((def) => (def.type === "array" ? { items: [], rest: def.element } : def))
  let min = Math.max(...lists.map(({ items }) => items.findLastIndex((item) => !isOmissible(item)) + 1))
  let max = Math.min(...lists.map(({ items, rest }) => (rest ? Infinity : items.length)))
  for (const check of checks) {
    const def = check._zod.def as $ZodChecks["_zod"]["def"]
    if (def.check === "min_length") min = Math.max(min, def.minimum)
    else if (def.check === "max_length") max = Math.min(max, def.maximum)
    else if (def.check === "length_equals") [min, max] = [Math.max(min, def.length), Math.min(max, def.length)]
    else if (def.check !== "overwrite") throw new Unenforceable(`the check "${def.check}" has no meaning for an array`)
  }

  const at = (index: number): $ZodType[] => lists.flatMap(({ items, rest }) => items.at(index) ?? rest ?? [])
  const length = Math.max(...lists.map(({ items }) => items.length))
  return {
    type: "array",
    ...(length > 0 && { prefixItems: Array.from({ length }, (_, index) => child(at(index), "prefixItems", index)) }),
    items: lists.every(({ rest }) => rest) && child(at(length), "items"),
    ...(min > 0 && { minItems: Math.ceil(min) }),
    ...(max < Infinity && { maxItems: Math.floor(max) }),
  }
}
