// For servers whose one constraint is a JSON Schema: a grammar as a schema, and their answer as that grammar's text.
import { EspalierError } from "../errors.ts"
import type { GrammarNode, NodeOf } from "../grammar/nodes.ts"
import { isPlainObject } from "../grammar/parts.ts"
import { parseJson } from "../json.ts"
import type { CompletionRequest } from "./server.ts"

type SchemaKeywords = Record<string, unknown>

export interface StructuredOutput {
  schema: NonNullable<CompletionRequest["schema"]>
  textOf(answer: string): string
  /** For JSON: the start of the text, from an answer that was cut short. Its keys stay in the server's order. */
  startOf?(answer: string): string
}

/** Undefined for a grammar that no schema can stand for. */
export function structuredOutput(node: GrammarNode): StructuredOutput | undefined {
  if (node.kind === "json") return forJson(node)
  const pattern = node.kind === "regex" || node.kind === "gen" ? node.pattern : undefined
  const asText = (value: unknown): string => (typeof value === "string" ? value : stringify(value, {}, ""))
  if (pattern && !/[ims]/.test(pattern.flags)) {
    return inObject({ type: "string", pattern: `^(${pattern.source})$` }, asText)
  }
  const options = node.kind === "select" ? node.options : []
  if (options.length === 0 || !options.every((option) => option.kind === "literal")) return undefined
  return inObject({ type: "string", enum: options.map(({ text }) => text) }, asText)
}

function forJson(node: NodeOf<"json">): StructuredOutput | undefined {
  const parsed = parseJson(node.schema)
  const given = isPlainObject(parsed) ? parsed : {}
  const schema = node.extraKeys ? given : (mapSchema(given, forbidExtraKeys, ["allOf", "not", "if"]) as SchemaKeywords)
  const space = node.whitespace === "compact" ? "" : " "
  const write = (value: unknown): string => stringify(value, given, space)
  const startOf = (answer: string): string => withSpacing(answer, space)
  if (schema.type === "object") {
    return { schema: withStrict(schema), textOf: (answer) => write(parseAnswer(answer)), startOf }
  }
  // The root has to be an object, and inside one the schema's references would point to the wrong place.
  if (node.schema.includes('"$ref"')) return undefined
  return { ...inObject(schema, write), startOf: (answer) => startOf(answer).replace(/^[^:]*:? ?/, "") }
}

/** JSON that may end anywhere, with `space` after each comma and colon and no other whitespace between its tokens. */
function withSpacing(json: string, space: string): string {
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|[\s,:]/g, (token) =>
    token === "," || token === ":" ? token + space : token.startsWith('"') ? token : "",
  )
}

function inObject(schema: SchemaKeywords, write: (value: unknown) => string): StructuredOutput {
  const value = { ...schema, $schema: undefined }
  return {
    schema: withStrict({ type: "object", properties: { value }, required: ["value"], additionalProperties: false }),
    textOf(answer) {
      const reply = parseAnswer(answer)
      if (isPlainObject(reply) && "value" in reply) return write(reply.value)
      throw new EspalierError("model", "The server's answer does not follow the schema that it was given.")
    },
  }
}

/** OpenAI enforces a schema only if it is strict, and refuses as strict one with an optional or undeclared key. */
function withStrict(schema: SchemaKeywords): StructuredOutput["schema"] {
  let strict = true
  mapSchema(schema, (part) => {
    const { type, properties = {}, required, additionalProperties } = part
    const isRequired = (key: string): boolean => Array.isArray(required) && required.includes(key)
    const isClosed = additionalProperties === false && Object.keys(properties as object).every(isRequired)
    if (type === "object" && !isClosed) strict = false
    return part
  })
  return { schema, strict }
}

/** Where an object declares keys and is silent on others, there are to be none. */
function forbidExtraKeys(schema: SchemaKeywords): SchemaKeywords {
  const declares = schema.type === "object" && "properties" in schema && !("allOf" in schema)
  return { ...(declares && { additionalProperties: false }), ...schema }
}

const DATA_KEYWORDS = ["const", "enum", "default", "examples"]
const SCHEMAS_BY_NAME = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]

/** Applies `change` to a schema and to every schema inside it, but for those under the `skipped` keywords. */
export function mapSchema(
  schema: unknown,
  change: (schema: SchemaKeywords) => SchemaKeywords,
  skipped: string[] = [],
): unknown {
  const inner = (part: unknown): unknown => mapSchema(part, change, skipped)
  if (Array.isArray(schema)) return schema.map(inner)
  if (!isPlainObject(schema)) return schema
  return change(
    mapValues(schema, (value, keyword) => {
      if (DATA_KEYWORDS.includes(keyword) || skipped.includes(keyword)) return value
      return SCHEMAS_BY_NAME.includes(keyword) && isPlainObject(value) ? mapValues(value, inner) : inner(value)
    }),
  )
}

function mapValues(object: SchemaKeywords, change: (value: unknown, key: string) => unknown): SchemaKeywords {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))
}

/** A number with more digits than a double holds, as the server wrote it. */
class LongNumber {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

/** Writes JSON with the grammar's whitespace and key order, since servers have their own. */
function stringify(value: unknown, schema: unknown, space: string): string {
  const { properties = {}, items } = Object(schema) as { properties?: SchemaKeywords; items?: unknown }
  if (value instanceof LongNumber) return value.text
  if (Array.isArray(value)) return `[${value.map((item) => stringify(item, items, space)).join(`,${space}`)}]`
  if (!isPlainObject(value)) return JSON.stringify(value)
  const keys = new Set([...Object.keys(properties).filter((key) => Object.hasOwn(value, key)), ...Object.keys(value)])
  const members = Array.from(
    keys,
    (key) => `${JSON.stringify(key)}:${space}${stringify(value[key], properties[key], space)}`,
  )
  return `{${members.join(`,${space}`)}}`
}

function parseAnswer(text: string): unknown {
  if (parseJson(text) === undefined) {
    throw new EspalierError("model", `The server's answer is not JSON: ${JSON.stringify(text.slice(0, 80))}`)
  }
  // Long numbers pass through JSON.parse as strings, behind a mark that no answer can hold.
  const mark = `\0${Math.random()}\0`
  const quoted = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?[\d.]{16,}(?:[eE][+-]?\d+)?/g, (token) =>
    token.startsWith('"') ? token : JSON.stringify(mark + token),
  )
  return JSON.parse(quoted, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? new LongNumber(value.slice(mark.length)) : value,
  )
}
