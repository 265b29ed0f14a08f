// A cell's values as text, so that they outlive a sandbox that had to be removed.
import { Grammar } from "../grammar/index.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { isRecord } from "../program/copy-plain.ts"
import { restoreStates, State } from "../program/index.ts"
import type { TraceNode } from "../program/trace.ts"
import { evaluate } from "./evaluate.ts"
import type { CellResult, Kernel } from "./kernel.ts"
import { box, type Definitions, missing } from "./scope.ts"

export const MAX_SAVED_LENGTH = 4_000_000
const MAX_DEPTH = 100

type Encoded = null | boolean | number | string | [tag: string, content?: unknown]

interface Saved {
  declared: string[]
  values: [name: string, value: Encoded][]
  functions: [name: string, source: string][]
  lost: string[]
}

/** Keeps states, grammars, plain values, and functions declared at the top of the cell. The rest is noted as lost. */
export function saveDefinitions({ definitions, declarations, reporter }: CellResult): string {
  const declared = [...definitions.bindings.keys()]
  const saved: Saved = { declared, values: [], functions: [], lost: [] }
  let left = MAX_SAVED_LENGTH

  function encode(value: unknown, depth: number): Encoded {
    left -= typeof value === "string" ? value.length + 8 : 8
    if (left < 0 || depth > MAX_DEPTH) throw new RangeError("Too large to save")
    const all = (items: Iterable<unknown>): Encoded[] => Array.from(items, (item) => encode(item, depth + 1))
    if (value === null || typeof value === "string" || typeof value === "boolean") return value
    if (typeof value === "number") return Number.isFinite(value) ? value : ["number", String(value)]
    if (typeof value === "bigint") return ["bigint", String(value)]
    if (value === undefined) return ["undefined"]
    if (value instanceof State) return ["state", reporter.refer(value)]
    if (value instanceof Grammar) return ["grammar", encode(JSON.stringify(value.node), depth)]
    if (value instanceof Date) return ["date", String(value.getTime())]
    if (value instanceof RegExp) return ["regexp", [value.source, value.flags]]
    if (value instanceof Map) return ["map", all(value)]
    if (value instanceof Set) return ["set", all(value)]
    if (Array.isArray(value)) return ["array", all(value)]
    if (isRecord(value)) return ["object", all(Object.entries(value))]
    throw new TypeError("Not plain")
  }

  for (const [name, value] of definitions.values) {
    const source = declarations.find((declaration) => declaration.name === name)?.functionSource
    const before = left
    try {
      if (typeof value === "function" && String(value) === source) saved.functions.push([name, source])
      else saved.values.push([name, encode(value, 0)])
    } catch {
      left = before
      saved.lost.push(name)
    }
  }
  return JSON.stringify(saved)
}

/** `nodes` are those that the cell's run made or inherited. */
export function restoreDefinitions(
  kernel: Kernel,
  text: string,
  nodes: TraceNode[],
  above: Definitions[],
): Definitions {
  const saved = JSON.parse(text) as Saved
  const states = restoreStates(
    kernel.model,
    nodes.map((node) => kernel.nodes.get(node.id) ?? node),
  )
  for (const node of nodes) kernel.nodes.add(node)

  function decode(encoded: Encoded): unknown {
    if (!Array.isArray(encoded)) return encoded
    const [tag, content] = encoded
    const items = <Item>(): Item[] => (content as Encoded[]).map(decode) as Item[]
    const decoders: Record<string, () => unknown> = {
      undefined: () => undefined,
      number: () => Number(content),
      bigint: () => BigInt(content as string),
      state: () => (content === null ? kernel.model : states.get(content as string)),
      grammar: () => new Grammar(JSON.parse(content as string) as GrammarNode),
      date: () => new Date(Number(content)),
      regexp: () => new RegExp(...(content as [string, string])),
      map: () => new Map(items<[unknown, unknown]>()),
      set: () => new Set(items()),
      array: items,
      object: () => Object.fromEntries(items<[string, unknown]>()),
    }
    return decoders[tag]()
  }

  const values = new Map(saved.values.map(([name, encoded]) => [name, decode(encoded)]))
  const bindings = new Map(
    saved.declared.map((name) => [name, values.has(name) ? box(undefined) : missing(name, "did not finish")]),
  )
  for (const name of saved.lost) bindings.set(name, missing(name, "lost it when the sandbox restarted"))
  for (const [name] of saved.functions) bindings.set(name, box(undefined))
  const scope = kernel.scopeOf([...above, { bindings, values }])
  for (const [name, source] of saved.functions) values.set(name, evaluate(source, scope))
  return { bindings, values }
}
