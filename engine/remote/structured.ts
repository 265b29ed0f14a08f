// For servers whose one constraint is a JSON Schema: a grammar as a schema, and their answer as that grammar's text.
import { EspalierError } from "../errors.ts"
import type { GrammarNode, NodeOf } from "../grammar/nodes.ts"
import { isPlainObject } from "../grammar/parts.ts"
import { parseJson } from "../http/json.ts"
import type { Job } from "./server.ts"

type Schema = Record<string, unknown>

export interface Structured {
  schema: NonNullable<Job["schema"]>
  textOf(answer: string): string
}

/** Undefined for a grammar that no schema can stand for. */
export function structured(node: GrammarNode): Structured | undefined {
  if (node.kind === "json") return forJson(node)
  const pattern = node.kind === "regex" || node.kind === "gen" ? node.pattern : undefined
  if (pattern && !/[ims]/.test(pattern.flags))
    return wrapped({ type: "string", pattern: `^(${pattern.source})$` }, String)
  const options = node.kind === "select" ? node.options : []
  if (options.length === 0 || !options.every((option) => option.kind === "literal")) return undefined
  return wrapped({ type: "string", enum: options.map(({ text }) => text) }, String)
}

function forJson(node: NodeOf<"json">): Structured | undefined {
  const parsed = parse(node.schema)
  const given = isPlainObject(parsed) ? parsed : {}
  const schema = (node.extraKeys ? given : closed(given)) as Schema
  const write = (value: unknown): string => spell(value, given, node.whitespace === "compact" ? "" : " ")
  if (schema.type === "object") return { schema: described(schema), textOf: (answer) => write(parse(answer)) }
  // The root has to be an object, and inside one the schema's references would point to the wrong place.
  return node.schema.includes('"$ref"') ? undefined : wrapped(schema, write)
}

function wrapped(schema: Schema, write: (value: unknown) => string): Structured {
  const value = { ...schema, $schema: undefined }
  return {
    schema: described({ type: "object", properties: { value }, required: ["value"], additionalProperties: false }),
    textOf(answer) {
      const reply = parse(answer)
      if (isPlainObject(reply) && "value" in reply) return write(reply.value)
      throw new EspalierError("model", "The server's answer does not follow the schema that it was given.")
    },
  }
}

/** OpenAI enforces a schema only if it is strict, and it refuses to call one strict that leaves any key open. */
function described(schema: Schema): Structured["schema"] {
  const isStrict = (part: unknown): boolean => {
    if (part === null || typeof part !== "object") return true
    const { type, properties = {}, required, additionalProperties } = part as Schema
    const needed = Array.isArray(required) ? required : []
    const isShut =
      additionalProperties === false && Object.keys(properties as object).every((key) => needed.includes(key))
    return (type !== "object" || isShut) && Object.values(part).every(isStrict)
  }
  return { schema, strict: isStrict(schema) }
}

/** Where an object declares keys and is silent on others, there are to be none. */
function closed(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(closed)
  if (!isPlainObject(schema)) return schema
  const inner = Object.entries(schema).map(([key, value]) => [key, OPEN_KEYWORDS.includes(key) ? value : closed(value)])
  const declares = schema.type === "object" && "properties" in schema && !("allOf" in schema)
  return { ...(declares && { additionalProperties: false }), ...Object.fromEntries(inner) }
}

const OPEN_KEYWORDS = ["allOf", "not", "if", "const", "enum", "default", "examples"]

/** Servers lay JSON out and order its keys in their own ways. */
function spell(value: unknown, schema: unknown, space: string): string {
  const { properties = {}, items } = Object(schema) as { properties?: Schema; items?: unknown }
  if (Array.isArray(value)) return `[${value.map((item) => spell(item, items, space)).join(`,${space}`)}]`
  if (!isPlainObject(value)) return JSON.stringify(value)
  const keys = new Set([...Object.keys(properties).filter((key) => Object.hasOwn(value, key)), ...Object.keys(value)])
  const members = Array.from(
    keys,
    (key) => `${JSON.stringify(key)}:${space}${spell(value[key], properties[key], space)}`,
  )
  return `{${members.join(`,${space}`)}}`
}

function parse(text: string): unknown {
  const value = parseJson(text)
  if (value !== undefined) return value
  throw new EspalierError("model", `The server's answer is not JSON: ${JSON.stringify(text.slice(0, 80))}`)
}
