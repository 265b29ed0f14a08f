import type { $ZodType } from "zod/v4/core"
import { EspalierError, messageOf } from "../errors.ts"
import { stringifyExact } from "./exact-json.ts"
import { Grammar } from "./grammar.ts"
import type { JsonWhitespace, KeyOrder, SpanOptions } from "./nodes.ts"
import { checkOptions, fail, FLAG, KEY_ORDER, WHITESPACE } from "./options.ts"
import { isPlainObject } from "./parts.ts"
import { fromZod } from "./zod/index.ts"

/** The keys under which the requests of model APIs hold a schema. */
const WRAPPED = [
  "schema",
  "json_schema",
  "jsonSchema",
  "function",
  "parameters",
  "input_schema",
  "inputSchema",
  "response_format",
]
const STRUCTURE = [
  "properties",
  "patternProperties",
  "additionalProperties",
  "items",
  "prefixItems",
  "enum",
  "const",
  "$ref",
  "allOf",
  "anyOf",
  "oneOf",
]
const TYPE_NAMES: unknown[] = ["string", "number", "integer", "boolean", "array", "object"]
/** The other keywords whose value is a schema, or may look like one. */
const HOLDS_SCHEMA = /^(not|if|then|else|contains|propertyNames|additionalItems|unevaluated\w+|contentSchema|default)$/

export interface JsonOptions extends SpanOptions {
  /** `"spaced"`, the default, writes `", "` and `": "`. `"flexible"` lets the model lay it out, within bounds. */
  whitespace?: JsonWhitespace
  /** Allows undeclared keys where an object declares some and is silent on others. */
  extraKeys?: boolean
  /** `"schema"`, the default, writes keys as the schema orders them. `"any"` lets the model choose, each at most once. */
  keyOrder?: KeyOrder
}

/**
 * JSON that fits a schema: JSON Schema as an object or as text, or a Zod schema. The capture is the parsed value.
 * @example json(z.object({ city: z.string(), people: z.int() }), { name: "place" })
 */
export function json(schema: object | boolean | string = true, options: JsonOptions = {}): Grammar {
  return new Grammar({
    kind: "json",
    schema: toSchemaText(schema),
    whitespace: "spaced",
    extraKeys: false,
    ...(isZod(schema) && { doubles: true }),
    ...checkOptions("json", options, { whitespace: WHITESPACE, extraKeys: FLAG, keyOrder: KEY_ORDER }),
  })
}

function toSchemaText(schema: unknown): string {
  if (typeof schema === "boolean") return String(schema)
  if (typeof schema === "string") {
    const text = schema.replace(/^\uFEFF/, "")
    if (!text.includes('"properties"') || WRAPPED.some((key) => text.includes(`"${key}"`))) {
      refuseNonSchema(parseOrNothing(text))
    }
    return text
  }
  if (!isPlainObject(schema)) fail("json() takes a JSON Schema, as an object or as text, or a Zod schema.")
  if (isZod(schema)) return write(fromZod(schema))
  refuseNonSchema(schema)
  return write(schema)
}

function write(schema: object): string {
  try {
    return stringifyExact(schema, (key, value) => asJson(key, value, schema))
  } catch (error) {
    if (error instanceof EspalierError) throw error
    return fail(`The schema of json() is not JSON: ${messageOf(error)}`)
  }
}

/** A part of a schema as it is written, or an error where writing it would lose its meaning. */
function asJson(key: string, value: unknown, root: object): unknown {
  if (value instanceof RegExp) throw new Error(`"${key}" is a RegExp. Give its source.`)
  if (typeof value === "number" && !Number.isFinite(value) && key !== "default")
    throw new Error(`"${key}" is ${value}.`)
  if (!isPlainObject(value)) return value
  if (isZod(value)) {
    if (!constrains(root)) fail("json() was given an object of Zod schemas. Wrap it in z.object().")
    const { $schema: _, ...part } = fromZod(value)
    if (JSON.stringify(part).includes('"$ref"'))
      fail(`The Zod schema at "${key}" has references. Use Zod for the whole.`)
    return part
  }
  if ("_def" in value && typeof value.safeParse === "function") {
    fail('json() was given a Zod 3 schema. Build it with Zod 4, or import z from "zod/v4".')
  }
  // Zod's own toJSONSchema() leaves this key on plain JSON Schema.
  const vendor = (value["~standard"] as { vendor?: string } | undefined)?.vendor ?? "zod"
  if (vendor !== "zod" && !("$schema" in value)) fail(`json() was given a ${vendor} schema. Convert it to JSON Schema.`)
  return value
}

/** The keys of an API's request, or of a bare map of fields, mean nothing to JSON Schema, so any value would fit. */
function refuseNonSchema(schema: unknown): void {
  if (!isPlainObject(schema) || constrains(schema)) return
  const key = WRAPPED.find((candidate) => isPlainObject(schema[candidate]))
  if (key) fail(`json() was given a wrapper around a schema. Pass the schema itself, from under "${key}".`)
  const isField = ([name, value]: [string, unknown]): boolean =>
    !HOLDS_SCHEMA.test(name) && isPlainObject(value) && typeof value.type === "string"
  const entries = Object.entries(schema)
  if (entries.length > 0 && entries.every(isField) && !Object.values(schema).some(isZod)) {
    fail('json() was given a map of fields. Put it under "properties", in a schema of the type "object".')
  }
  if (entries.length > 0 && entries.every(([, value]) => TYPE_NAMES.includes([value].flat()[0]))) {
    fail("json() was given a map of type names. Write it as a schema, as in z.object({ name: z.string() }).")
  }
}

function constrains(schema: object): boolean {
  const { type } = schema as { type?: unknown }
  const hasType =
    Array.isArray(type) || (typeof type === "string" && !["function", "json_schema", "json_object"].includes(type))
  return hasType || STRUCTURE.some((keyword) => keyword in schema)
}

function isZod(value: unknown): value is $ZodType {
  return typeof value === "object" && value !== null && "_zod" in value
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    // The matcher says where the text is wrong.
    return undefined
  }
}
