import { type $ZodType, parseAsync } from "zod/v4/core"
import { EspalierError, messageOf } from "../../errors.ts"
import { parseExact, stringifyExact } from "../../grammar/exact-json.ts"
import { Grammar, json } from "../../grammar/index.ts"
import { ANY, check, checkSettings, fail, TEXT, FUNCTION } from "../../grammar/options.ts"
import { isPlainObject } from "../../grammar/parts.ts"
import { toJsonText, withoutBigInts } from "../json-text.ts"
import { TOOL_NAME } from "../messages.ts"
import type { ToolDefinition } from "../tool-use.ts"
import type { Note } from "../trace.ts"

/** A function that an agent may call. */
// oxlint-disable-next-line typescript/no-explicit-any -- a JSON Schema gives the editor no type to infer
export interface Tool<Arguments = any> {
  /** One word, which the model writes to call it. */
  name: string
  /** Tells the model what it is for. */
  description: string
  /**
   * A Zod schema, a JSON Schema, or a grammar, whose text `run` is then given. The model can only write arguments that
   * fit it. Without one, there are none.
   */
  parameters?: { _zod: { output: Arguments } } | Grammar | object | string
  /** The model reads what this returns: a string as it is, anything else as JSON. If it throws, it reads the message. */
  run(args: Arguments): unknown
}

/** What came of a call. `text` is for the model. */
export interface ToolOutcome {
  arguments: unknown
  text: string
  failed: boolean
  ms: number
}

const NO_ARGUMENTS = { type: "object", properties: {}, additionalProperties: false }

/**
 * Declares a tool for `callTools` or `react`.
 * @example tool({ name: "shout", description: "Puts text in capitals.", parameters: z.object({ text: z.string() }),
 *   run: ({ text }) => text.toUpperCase() })
 */
// oxlint-disable-next-line typescript/no-explicit-any -- as above
export function tool<Arguments = any>(definition: Tool<Arguments>): Tool<Arguments> {
  checkSettings("tool", definition, { name: ANY, description: ANY, parameters: ANY, run: ANY })
  check(definition.name, TOOL_NAME, "The name of a tool")
  check(definition.description, TEXT, `The description of ${definition.name}`)
  check(Reflect.get(definition, "run"), FUNCTION, `The run of ${definition.name}`)
  schemaOf(definition)
  return { ...definition }
}

export function checkTools(owner: string, tools: readonly Tool[]): Tool[] {
  if (!Array.isArray(tools) || tools.length === 0) fail(`${owner}() needs tools: a list of one or more.`)
  const checked = tools.map((definition: Tool) => tool(definition))
  const twin = checked.find(({ name }, index) => checked.findIndex((other) => other.name === name) < index)
  if (twin) fail(`${owner}() has two tools named ${twin.name}.`)
  return checked
}

export function grammarOf({ parameters }: Tool): Grammar {
  return parameters instanceof Grammar ? parameters : json(parameters ?? NO_ARGUMENTS)
}

export function definitionOf(tool: Tool): ToolDefinition {
  return { name: tool.name, description: tool.description, parameters: grammarOf(tool).node }
}

/** `input` is a text of the tool's grammar. Only Stop is thrown: any other error is a result. */
export async function runTool(tool: Tool, input: string): Promise<ToolOutcome> {
  const { parameters } = tool
  const written = (): unknown => (schemaOf(tool) === undefined ? input : parseExact(input))
  const isZod = typeof parameters === "object" && "_zod" in parameters
  const startedAt = performance.now()
  let [text, failed] = ["", false]
  try {
    const value = await tool.run(isZod ? await parseAsync(parameters as $ZodType, JSON.parse(input)) : written())
    text = (typeof value === "string" || typeof value === "bigint" ? String(value) : toJsonText(value)) ?? "Done."
  } catch (error) {
    if (error instanceof EspalierError && error.code === "aborted") throw error
    ;[text, failed] = [`Error: ${messageOf(error)}`, true]
  }
  return { arguments: written(), text, failed, ms: performance.now() - startedAt }
}

/** For the transcript. `shown` is as much of the outcome's text as the model reads. */
export function noteOf(name: string, outcome: ToolOutcome, shown: { result: string; trimmed: number }): Note {
  const { failed, ms } = outcome
  return { type: "tool", name, arguments: withoutBigInts(outcome.arguments), ...shown, failed, ms }
}

/** A tool's line in the prompt, such as `search {"query": string}: Looks things up.` */
export function describe(tool: Tool): string {
  const schema = schemaOf(tool)
  return `${tool.name} ${schema === undefined ? "text" : sketch(schema)}: ${tool.description}`
}

/** Undefined where the parameters are a grammar of something other than JSON. */
function schemaOf(tool: Tool): unknown {
  const { node } = grammarOf(tool)
  try {
    return node.kind === "json" ? parseExact(node.schema) : undefined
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
