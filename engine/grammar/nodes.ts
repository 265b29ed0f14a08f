// Grammars as plain JSON, so that they can cross a port and be stored with a trace.

export interface Sampling {
  /** 0, the default, always takes the likeliest token. */
  temperature?: number
  /** Samples among the likeliest tokens that together have this probability. */
  topP?: number
  /** Samples among this many of the likeliest tokens. */
  topK?: number
  /** Samples among the tokens that are at least this share as likely as the best. */
  minP?: number
  /** Above 1, discourages every token in the context, the prompt's too: divides a positive logit, multiplies others. */
  repetitionPenalty?: number
  /** Taken once from the logit of each token that this span has generated so far. */
  presencePenalty?: number
  /** Taken from a token's logit once for each time that this span has generated it. */
  frequencyPenalty?: number
  /** Added to logits, by token id. -100 all but bans a token, and 100 all but forces it. */
  logitBias?: Record<number, number>
  /** Makes sampling repeatable. */
  seed?: number
}

export interface SpanOptions extends Sampling {
  /** Captures the text under this name, for `get`. */
  name?: string
  /** Adds the capture to a list under `name`. */
  listAppend?: boolean
  /** The most tokens that the model may sample here. */
  maxTokens?: number
  /** What a span that is unfinished at `maxTokens` does: `"throw"`, the default, or `"close"` by a shortest valid ending. */
  onLimit?: "throw" | "close"
}

/** A JavaScript regular expression. */
export interface Pattern {
  source: string
  flags: string
}

export type Stop =
  | { kind: "text"; text: string; keep?: boolean }
  | { kind: "regex"; pattern: Pattern; keep?: boolean }
  | { kind: "special"; token: string }

/** A stretch of a document. */
export interface SourceText {
  text: string
  /** The document's name. */
  source: string
  /** In a PDF, the page on which the passage begins, from 1. */
  page?: number
  /** Where it begins in the document's text, in UTF-16 units. */
  start: number
}

export type QuoteChunk = "word" | "sentence"

export type JsonWhitespace = "spaced" | "compact" | "flexible"

export type KeyOrder = "schema" | "any"

export type GrammarNode = SpanOptions &
  (
    | { kind: "literal"; text: string }
    /** `stops` is absent where none were named, and one may then be inferred. */
    | { kind: "gen"; pattern?: Pattern; stops?: Stop[]; healing?: boolean }
    /** A `lazy` one ends at its first match, and with it every other reading of the text. */
    | { kind: "regex"; pattern: Pattern; lazy?: boolean }
    | { kind: "substring"; text: string; chunk: "word" | "character" }
    | { kind: "quote"; passages: SourceText[]; chunk: QuoteChunk }
    /** `schema` is JSON text, which keeps the order of keys and the spelling of numbers. */
    /** With `doubles`, the capture holds no BigInt, which a Zod number would reject. */
    | {
        kind: "json"
        schema: string
        whitespace: JsonWhitespace
        extraKeys: boolean
        keyOrder?: KeyOrder
        doubles?: boolean
      }
    | { kind: "special"; token: string }
    /** One of these tokens, by name or by a range of ids. With `except`, a character of text, which is none of them. */
    | { kind: "tokens"; tokens: (string | [from: number, to: number])[]; except?: boolean }
    /** The decoder fills in `until`, the control token that ends a thought. */
    | { kind: "think"; until?: string }
    /** With `whole`, every option is a literal. */
    | { kind: "select"; options: GrammarNode[]; whole?: boolean }
    | { kind: "sequence"; items: GrammarNode[] }
    /** No `max` means no bound. */
    | { kind: "repeat"; item: GrammarNode; min: number; max?: number; separator?: GrammarNode }
    /** Inside `body`, a `ref` with the same number stands for the rule itself. */
    | { kind: "rule"; rule: number; body: GrammarNode }
    /** A `ref` with a name stands for the rule of the nearest `rules` around it that has that name and its `scope`. */
    | { kind: "rules"; start: string; rules: Record<string, GrammarNode>; scope?: number }
    | { kind: "ref"; rule: number | string; scope?: number }
  )

/** Starts the names of the rules that stand for a grammar's shared parts. */
export const UNNAMED_RULE = "#"

/** Starts the names of the rules for what a Lark grammar ignores. */
export const IGNORED_RULE = "%ignore"

export const isIgnoredRule = (name: string | undefined): boolean => name?.startsWith(IGNORED_RULE) === true

export type NodeOf<Kind extends GrammarNode["kind"]> = Extract<GrammarNode, { kind: Kind }>

/** A sequence with no options of its own, which only groups its items. */
export function isBareSequence(node: GrammarNode): boolean {
  return node.kind === "sequence" && Object.keys(node).length === 2
}

/** An append of fixed text, which needs no model. */
export function isOnlyText(node: GrammarNode): boolean {
  return node.kind === "sequence" && node.items.every(({ kind }) => kind === "literal")
}

/** Whether `ref` stands for a rule of `node`, if no nearer one has it. */
export function defines(node: NodeOf<"rule" | "rules">, ref: NodeOf<"ref">): boolean {
  if (node.kind === "rule") return node.rule === ref.rule
  return typeof ref.rule === "string" && node.scope === ref.scope && Object.hasOwn(node.rules, ref.rule)
}

export function childrenOf(node: GrammarNode): GrammarNode[] {
  switch (node.kind) {
    case "select":
      return node.options
    case "sequence":
      return node.items
    case "repeat":
      return node.separator ? [node.item, node.separator] : [node.item]
    case "rule":
      return [node.body]
    case "rules":
      return Object.values(node.rules)
    default:
      return []
  }
}

export function mapChildren(node: GrammarNode, change: (child: GrammarNode) => GrammarNode): GrammarNode {
  switch (node.kind) {
    case "select":
      return { ...node, options: node.options.map(change) }
    case "sequence":
      return { ...node, items: node.items.map(change) }
    case "repeat":
      return { ...node, item: change(node.item), ...(node.separator && { separator: change(node.separator) }) }
    case "rule":
      return { ...node, body: change(node.body) }
    case "rules": {
      const rules = Object.entries(node.rules).map(([name, body]) => [name, change(body)] as const)
      return { ...node, rules: Object.fromEntries(rules) }
    }
    default:
      return node
  }
}
