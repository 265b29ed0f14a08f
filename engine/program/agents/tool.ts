import { type $ZodType, parseAsync } from "zod/v4/core"
import { messageOf } from "../../errors.ts"
import { parseExact, stringifyExact } from "../../grammar/exact-json.ts"
import { json } from "../../grammar/index.ts"
import type { NodeOf } from "../../grammar/nodes.ts"
import { ANY, check, checkSettings, fail, TEXT, type Rule } from "../../grammar/options.ts"
import { isPlainObject } from "../../grammar/parts.ts"

/** A function that an agent may call. */
// oxlint-disable-next-line typescript/no-explicit-any -- a JSON Schema gives the editor no type to infer
export interface Tool<Arguments = any> {
  /** One word, which the model writes to call it. */
  name: string
  /** Tells the model what it is for. */
  description: string
  /** A Zod schema or a JSON Schema. The model can only write arguments that fit it. Without one, there are none. */
  parameters?: { _zod: { output: Arguments } } | object | string
  /** The model reads what this returns: a string as it is, anything else as JSON. If it throws, it reads the message. */
  run(args: Arguments): unknown
}

const NAME: Rule = ["letters, digits, _ . or -", (name) => typeof name === "string" && /^[\p{L}\p{N}_.-]+$/u.test(name)]
const FUNCTION: Rule = ["a function", (value) => typeof value === "function"]
const NO_ARGUMENTS = { type: "object", properties: {}, additionalProperties: false }

/**
 * Declares a tool for `react`.
 * @example tool({ name: "shout", description: "Puts text in capitals.", parameters: z.object({ text: z.string() }),
 *   run: ({ text }) => text.toUpperCase() })
 */
// oxlint-disable-next-line typescript/no-explicit-any -- as above
export function tool<Arguments = any>(definition: Tool<Arguments>): Tool<Arguments> {
  checkSettings("tool", definition, { name: ANY, description: ANY, parameters: ANY, run: ANY })
  check(definition.name, NAME, "The name of a tool")
  check(definition.description, TEXT, `The description of ${definition.name}`)
  check(Reflect.get(definition, "run"), FUNCTION, `The run of ${definition.name}`)
  schemaOf(definition)
  return { ...definition }
}

export function parametersOf({ parameters }: Tool): object | string {
  return parameters ?? NO_ARGUMENTS
}

/** What `run` is given for the JSON that the model wrote. A Zod schema's transforms are applied. */
export async function argumentsOf({ parameters }: Tool, text: string): Promise<unknown> {
  const isZod = typeof parameters === "object" && "_zod" in parameters
  return isZod ? parseAsync(parameters as $ZodType, JSON.parse(text)) : parseExact(text)
}

/** A tool's line in the prompt, such as `search {"query": string}: Looks things up.` */
export function describe(tool: Tool): string {
  return `${tool.name} ${sketch(schemaOf(tool))}: ${tool.description}`
}

function schemaOf(tool: Tool): unknown {
  const { schema } = json(parametersOf(tool)).node as NodeOf<"json">
  try {
    return parseExact(schema)
  } catch (error) {
    return fail(`The parameters of ${tool.name} are not JSON: ${messageOf(error)}`)
  }
}

/** Small models follow a likeness of the value better than its schema, and the grammar enforces the details. */
function sketch(schema: unknown): string {
  if (!isPlainObject(schema)) return "any"
  return typeof schema.description === "string" ? `${outline(schema)} (${schema.description})` : outline(schema)
}

function outline({ properties, required, items, type, anyOf, oneOf, ...rest }: Record<string, unknown>): string {
  const values = "const" in rest ? [rest.const] : rest.enum
  const branches = anyOf ?? oneOf
  if (Array.isArray(values)) return values.map((value) => stringifyExact(value)).join(" | ")
  if (Array.isArray(branches)) return branches.map(sketch).join(" | ")
  if (items !== undefined) return `[${sketch(items)}, ...]`
  if (!isPlainObject(properties)) return [type ?? "any"].flat().map(String).join(" | ")

  const mark = (key: string): string => (Array.isArray(required) && required.includes(key) ? "" : "?")
  const fields = Object.entries(properties).map(([key, field]) => `"${key}"${mark(key)}: ${sketch(field)}`)
  return `{${fields.join(", ")}}`
}
