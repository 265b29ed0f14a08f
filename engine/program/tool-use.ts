// What a program tells a runner of its tools.
import * as v from "valibot"
import type { GrammarNode } from "../grammar/nodes.ts"
import { checkGrammar } from "../grammar/check.ts"
import { isPlainObject } from "../grammar/parts.ts"
import { parseJson } from "../json.ts"
import { text } from "../schema.ts"
import { message } from "./messages.ts"

export const grammar: v.GenericSchema<unknown, GrammarNode> = v.pipe(v.unknown(), v.transform(checkGrammar))

/** A tool, less its function. */
export interface ToolDefinition extends v.InferOutput<typeof toolDefinition> {}
export const toolDefinition = v.object({ name: text, description: text, parameters: grammar })

export type ToolChoice = NonNullable<ToolUse["choice"]>

/** An append with one of these has to do with tools. Its segment keeps them. */
export interface ToolUse extends v.InferOutput<typeof toolUse> {}
export const toolUse = v.object({
  /** Adds no text, but lists these tools wherever in the conversation the model expects them. */
  tools: v.optional(v.array(toolDefinition)),
  /** The model may call the listed tools, or must, instead of writing the append's grammar, which is one `gen`. */
  choice: v.optional(v.union([v.picklist(["auto", "required", "none"]), v.object({ name: text })])),
  /** The turn, if it has calls or is a result. Its text is this in the model's format. */
  message: v.optional(message),
})

/** What the segment of such an append keeps of its request. */
export function toolUseIn({
  choice,
  message,
  grammar: answer,
}: ToolUse & { grammar: GrammarNode }): ToolUse & { answer?: GrammarNode } {
  return choice ? { choice, answer } : message ? { message } : {}
}

/** A tool as chat templates and servers take it. */
export interface FunctionTool {
  type: "function"
  function: { name: string; description: string; parameters: object }
}

/** Every format wants the arguments as an object. Any other value, and a grammar's text, goes under this key. */
export const INPUT_KEY = "input"
/** The most calls in one turn. */
export const MAX_CALLS = 16

export function takesObject({ parameters }: ToolDefinition): boolean {
  const root = schemaOf(parameters)
  const followed = new Set<string>()
  // A schema that names no type and lists no values, such as `{}`, is meant for an object.
  function isForObjects(schema: unknown): boolean {
    if (!isPlainObject(schema)) return true
    const { type, $ref } = schema
    if (type !== undefined) return [type].flat().every((name) => name === "object")
    const values = "const" in schema ? [schema.const] : schema.enum
    if (Array.isArray(values)) return values.every(isPlainObject)
    const parts = [schema.allOf, schema.anyOf, schema.oneOf].flat()
    if (isPointer($ref) && !followed.has($ref)) {
      followed.add($ref)
      parts.push(
        $ref
          .split("/")
          .slice(1)
          .reduce<unknown>((node, key) => Reflect.get(Object(node), key), root),
      )
    }
    return parts.every(isForObjects)
  }
  return isForObjects(root)
}

/** The tool's parameters, which are held to an object where their schema leaves that unsaid. */
export function argumentsOf(tool: ToolDefinition): GrammarNode {
  const { parameters } = tool
  if (parameters.kind !== "json" || !takesObject(tool)) return parameters
  const schema = schemaOf(parameters)
  if ("type" in schema || parameters.schema.trim() === "false") return parameters
  // As text, the schema keeps its digits and the order of its keys.
  const isBlank = Object.keys(schema).length === 0
  return { ...parameters, schema: isBlank ? '{"type":"object"}' : parameters.schema.replace("{", '{"type":"object",') }
}

export function asFunction(tool: ToolDefinition): FunctionTool {
  const { name, description } = tool
  const schema = schemaOf(tool.parameters)
  return { type: "function", function: { name, description, parameters: takesObject(tool) ? schema : wrapped(schema) } }
}

/** An object with the schema under `INPUT_KEY`, where its references have to point from then on. */
function wrapped(schema: Record<string, unknown>): object {
  const moved: unknown = JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === "$ref" && isPointer(value) && !schema.$id ? `#/properties/${INPUT_KEY}${value.slice(1)}` : value,
  )
  return { type: "object", properties: { [INPUT_KEY]: moved }, required: [INPUT_KEY] }
}

function isPointer(reference: unknown): reference is string {
  return typeof reference === "string" && /^#(\/|$)/.test(reference)
}

/** The tools that the model may call. */
export function callable(tools: ToolDefinition[], choice: ToolChoice): ToolDefinition[] {
  return choice === "none" ? [] : tools.filter(({ name }) => typeof choice === "string" || name === choice.name)
}

/** Of a grammar, as much as a schema can say. */
function schemaOf(node: GrammarNode): Record<string, unknown> {
  if (node.kind === "json") {
    const schema = parseJson(node.schema)
    if (!isPlainObject(schema)) return {}
    // Zod's converter names its dialect, which tells a model nothing.
    return node.doubles ? Object.fromEntries(Object.entries(schema).filter(([key]) => key !== "$schema")) : schema
  }
  const pattern = node.kind === "regex" || node.kind === "gen" ? node.pattern : undefined
  if (pattern) return { type: "string", ...(pattern.flags === "" && { pattern: `^(?:${pattern.source})$` }) }
  const words =
    node.kind === "select" ? node.options.map((option) => option.kind === "literal" && option.text) : [false]
  return { type: "string", ...(!words.includes(false) && { enum: words }) }
}
