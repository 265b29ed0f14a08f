import { EspalierError } from "../errors.ts"
import { childrenOf, type GrammarNode } from "./nodes.ts"
import {
  check,
  CHUNK,
  COUNT,
  FLAG,
  KEY_ORDER,
  SPAN_RULES,
  TEXT,
  WHITESPACE,
  type OptionRule,
  type OptionRules,
} from "./options.ts"
import { isPlainObject } from "./parts.ts"
import { PASSAGES, QUOTE_CHUNK } from "./quote.ts"

export const MAX_GRAMMAR_DEPTH = 500
/** A grammar that is used twice counts twice. */
const MAX_GRAMMAR_NODES = 250_000

/** Returns `value` if it is a well-formed grammar within the limits. For data from a sandbox, a link or a file. */
export function checkGrammar(value: unknown): GrammarNode {
  let nodes = 0
  function visit(node: unknown, depth: number): void {
    if (depth > MAX_GRAMMAR_DEPTH) throw new EspalierError("limit", `Grammars nest ${MAX_GRAMMAR_DEPTH} deep at most.`)
    if (++nodes > MAX_GRAMMAR_NODES) {
      throw new EspalierError("limit", `A grammar has ${MAX_GRAMMAR_NODES.toLocaleString("en")} parts at most.`)
    }
    check(node, NODE, "A grammar")
    for (const child of childrenOf(node as GrammarNode)) visit(child, depth + 1)
  }
  visit(value, 0)
  return value as GrammarNode
}

const maybe = ([expected, holds]: OptionRule): OptionRule => [expected, (value) => value === undefined || holds(value)]

function shape(rules: OptionRules): OptionRule {
  const fields = Object.entries(rules)
  return ["well formed", (value) => isPlainObject(value) && fields.every(([key, [, holds]]) => holds(value[key]))]
}

/** An object whose `kind` says which fields it has, beside any of the common ones. */
function variants(kinds: Record<string, OptionRules>, common: OptionRules = {}): OptionRule {
  const shapes = new Map(Object.entries(kinds).map(([kind, rules]) => [kind, shape(rules)[1]]))
  const optional = new Map(Object.entries(common))
  function holds(value: unknown): boolean {
    const fields = value as Record<string, unknown> | null
    if (!shapes.get(fields?.kind as string)?.(value)) return false
    for (const key in fields) if (optional.get(key)?.[1](fields[key]) === false) return false
    return true
  }
  return ["well formed", holds]
}

const LIST: OptionRule = ["a list", Array.isArray]
const PATTERN = shape({ source: TEXT, flags: TEXT })
const [, isStop] = variants({
  text: { text: TEXT, keep: maybe(FLAG) },
  regex: { pattern: PATTERN, keep: maybe(FLAG) },
  special: { token: TEXT },
})
const STOPS: OptionRule = ["a list of stops", (value) => Array.isArray(value) && Array.from(value).every(isStop)]
const isRange = (value: unknown): boolean => Array.isArray(value) && [value[0], value[1]].every(COUNT[1])
const TOKENS: OptionRule = [
  "a list of tokens",
  (value) => Array.isArray(value) && Array.from(value).every((token) => typeof token === "string" || isRange(token)),
]

const FIELDS: Record<GrammarNode["kind"], OptionRules> = {
  literal: { text: TEXT },
  gen: { pattern: maybe(PATTERN), stops: maybe(STOPS), healing: maybe(FLAG) },
  regex: { pattern: PATTERN, lazy: maybe(FLAG) },
  substring: { text: TEXT, chunk: CHUNK },
  quote: { passages: PASSAGES, chunk: QUOTE_CHUNK },
  json: { schema: TEXT, whitespace: WHITESPACE, extraKeys: FLAG, keyOrder: maybe(KEY_ORDER), doubles: maybe(FLAG) },
  special: { token: TEXT },
  tokens: { tokens: TOKENS, except: maybe(FLAG) },
  think: { until: maybe(TEXT) },
  select: { options: LIST, whole: maybe(FLAG) },
  sequence: { items: LIST },
  repeat: { min: COUNT, max: maybe(COUNT), separator: maybe(shape({})) },
  rule: { rule: COUNT },
  rules: { start: TEXT, rules: shape({}), scope: maybe(COUNT) },
  ref: { rule: ["a number or a name", (value) => COUNT[1](value) || TEXT[1](value)], scope: maybe(COUNT) },
}
const NODE = variants(FIELDS, Object.fromEntries(Object.entries(SPAN_RULES).map(([key, rule]) => [key, maybe(rule)])))
