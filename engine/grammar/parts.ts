import { EspalierError } from "../errors.ts"
import { dedent } from "./dedent.ts"
import { Grammar } from "./grammar.ts"
import type { GrammarNode, NodeOf } from "./nodes.ts"

/** The arguments of a call or of a tagged template, as a sequence in which no literal is empty or follows another. */
export function toSequence(args: readonly unknown[]): NodeOf<"sequence"> {
  const [first, ...values] = args
  const parts = isTemplate(first)
    ? dedent(first).flatMap((text, index) => (index < values.length ? [text, values[index]] : [text]))
    : args

  const items: GrammarNode[] = []
  for (const node of parts.map(toNode)) {
    const last = items.at(-1)
    if (node.kind !== "literal") items.push(node)
    else if (last?.kind === "literal") last.text += node.text
    else if (node.text !== "") items.push(node)
  }
  return { kind: "sequence", items }
}

export function toNode(part: unknown): GrammarNode {
  if (part instanceof Grammar) return part.node
  if (typeof part === "string") return { kind: "literal", text: part }
  if (typeof part === "number" || typeof part === "bigint" || typeof part === "boolean") {
    return { kind: "literal", text: String(part) }
  }
  throw new EspalierError("invalid-argument", `Expected text, a number or a grammar, but got ${diagnose(part)}`)
}

export function isTemplate(value: unknown): value is TemplateStringsArray {
  return Array.isArray(value) && "raw" in value
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]" && !(value instanceof Grammar)
}

function diagnose(value: unknown): string {
  if (value === undefined || value === null) return `${value}.`
  if (typeof value === "function") return "a function. Call it, or chain it with pipe()."
  if (typeof value !== "object") return `a ${typeof value}.`
  if ("then" in value) return "a promise. Await it first."
  if (Array.isArray(value)) return "an array. Join it, or choose from it with select()."
  if (value instanceof RegExp) return "a RegExp. Wrap it in regex()."
  return "an object. Pick a field, or use JSON.stringify()."
}
