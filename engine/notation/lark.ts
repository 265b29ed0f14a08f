// A Lark grammar as named rules. Each terminal becomes one pattern, with what may be ignored written before it.
import * as v from "valibot"
import { EspalierError } from "../errors.ts"
import { parseJson } from "../json.ts"
import { jsonState } from "../matcher/json/index.ts"
import { type CharSet, single } from "../matcher/regex/char-set.ts"
import { movesOf } from "../matcher/regex/index.ts"
import { termOf } from "../matcher/rules/terms.ts"
import type { RulesOptions } from "../grammar/compose.ts"
import { Grammar } from "../grammar/grammar.ts"
import { json } from "../grammar/json.ts"
import {
  IGNORED_RULE,
  isIgnoredRule,
  type GrammarNode,
  type JsonWhitespace,
  type NodeOf,
  type SpanOptions,
  type Stop,
} from "../grammar/nodes.ts"
import { checkOptions, TEXT } from "../grammar/options.ts"
import type { TextRange } from "../grammar/sentences.ts"
import { GrammarText, selectOf, sequenceOf } from "./grammar-text.ts"
import { Ignored } from "./ignored.ts"
import { isTerminal, readLark, type LarkDefinition, type LarkExpression, type LarkFile } from "./lark-syntax.ts"
import { LARK_LIBRARY, LarkTerminals, patternOf } from "./terminal.ts"

const MAX_TEMPLATE_USES = 2000
const MAX_RULE_NAME_LENGTH = 1000
/** Stands for the first characters of what is not a terminal. */
const VISIBLE: CharSet = [0x21, 0x7f]

const SUBSTRING = v.union([
  v.strictObject({ substring_chunks: v.array(v.string()) }),
  v.strictObject({ substring_words: v.string() }),
  v.strictObject({ substring_chars: v.string() }),
])

/** llguidance's options for the layout of `%json`, which stand in its schema. */
const LAYOUT = v.object({
  "x-guidance": v.object({
    whitespace_flexible: v.optional(v.boolean(), true),
    whitespace_pattern: v.nullish(v.string()),
    item_separator: v.optional(v.string(), ","),
    key_separator: v.optional(v.string(), ":"),
  }),
})

function whitespaceOf(schema: unknown): JsonWhitespace {
  if (!v.is(LAYOUT, schema)) return "flexible"
  const layout = v.parse(LAYOUT, schema)["x-guidance"]
  const separators = layout.whitespace_pattern == null && layout.item_separator + layout.key_separator
  if (separators === ",:") return layout.whitespace_flexible ? "flexible" : "compact"
  if (separators === ", : ") return "spaced"
  throw new EspalierError(
    "unsupported",
    'x-guidance may set the separators to ", " and ": ", and no whitespace_pattern.',
  )
}

/**
 * A grammar from the text of a Lark file, as Lark or llguidance would read it. It starts at the rule `start`.
 * @example lark(await file("sql.lark").text(), { name: "query" })
 */
export function lark(text: string, options: RulesOptions = {}): Grammar {
  const source = new GrammarText("lark", text)
  const { start = "start", ...span } = checkOptions("lark", options, { start: TEXT })
  return new Grammar({ ...new LarkRules(source, readLark(source, LARK_LIBRARY)).from(start), ...span })
}

type LarkName = LarkExpression & { kind: "name" }
type LarkTerminal = NodeOf<"literal" | "regex">

/** A rule, or a template with its arguments. */
interface RuleUse {
  name: string
  definition: LarkDefinition
  args: Map<string, LarkExpression>
}

class LarkRules {
  readonly #source: GrammarText
  readonly #terminals: LarkTerminals
  readonly #ignored?: Ignored
  readonly #bodies = new Map<string, GrammarNode>()
  readonly #uses = new Map<string, RuleUse>()
  /** By name: what stands for a use of it. */
  readonly #references = new Map<string, GrammarNode[]>()
  /** By pattern: the rule for a kind of ignored text. */
  readonly #gaps = new Map<string, GrammarNode[]>([["", []]])
  /** By the characters that a terminal may start with. */
  readonly #gapsBefore = new Map<number | string, GrammarNode[]>()
  #templateUses = 0
  #within?: RuleUse

  constructor(source: GrammarText, file: LarkFile) {
    this.#source = source
    this.#terminals = new LarkTerminals(source, file)
    const ignored = file.ignored.map((each) => this.#terminals.pattern(each).source)
    if (ignored.length > 0) this.#ignored = new Ignored(ignored, { once: file.ignoresOnce })
  }

  from(start: string): GrammarNode {
    const first = this.#reference({ kind: "name", name: start, start: 0, end: 0 })
    this.#bodies.set("%start", sequenceOf([...first, ...this.#gap()]))
    for (const use of this.#uses.values()) {
      this.#within = use
      this.#bodies.set(use.name, this.#rule(use.definition))
    }
    this.#terminals.checkLookaheads(this.#bodies)
    const isPlain = first.length === 1 && !this.#ignored && !isTerminal(start)
    if (isPlain) this.#bodies.delete("%start")
    return this.#source.finish(isPlain ? start : "%start", this.#bodies, (name) => this.#uses.get(name)!.definition)
  }

  #rule({ body, attributes }: LarkDefinition): GrammarNode {
    if (!attributes) return this.#node(body!)
    const source: GrammarText = this.#source
    const options: SpanOptions = {}
    const stops: Stop[] = []
    for (const [key, { value, ...place }] of attributes) {
      const text = typeof value === "object" && value.kind === "text" ? value.text : undefined
      if (key === "capture" && (value === undefined || text)) options.name = text ?? this.#within!.name
      else if (key === "max_tokens" && Number.isSafeInteger(value)) options.maxTokens = Number(value)
      else if (key === "temperature" && typeof value === "number") options.temperature = value
      else if ((key === "stop" || key === "suffix") && typeof value === "object") {
        const stop = this.#terminals.node(value)
        const keep = key === "suffix"
        if (stop.kind === "regex") stops.push({ kind: "regex", pattern: stop.pattern, keep })
        else if (stop.text !== "") stops.push({ kind: "text", text: stop.text, keep })
      } else if (key !== "lazy" || value !== undefined) {
        const known = 'capture, capture="name", max_tokens=9, temperature=0.5, stop=…, suffix=… and lazy'
        source.refuse(`A rule cannot have this ${key}. It can have ${known}.`, place, "unsupported")
      }
    }
    if (attributes.has("stop") || attributes.has("suffix")) {
      return { kind: "gen", pattern: this.#terminals.pattern(body!), stops, ...options }
    }
    if (attributes.has("lazy"))
      return { kind: "regex", pattern: this.#terminals.pattern(body!), lazy: true, ...options }
    if (body!.kind === "json") return { ...this.#json(body!), ...options }
    return { kind: "sequence", items: this.#items(body!), ...options }
  }

  #node(expression: LarkExpression): GrammarNode {
    return sequenceOf(this.#items(expression))
  }

  #items(expression: LarkExpression): GrammarNode[] {
    switch (expression.kind) {
      case "sequence": {
        const items: GrammarNode[] = []
        for (const item of expression.items) for (const node of this.#items(item)) items.push(node)
        return items
      }
      case "choice":
        return this.#choice(expression.items.map((item) => this.#items(item)))
      case "repeat": {
        const { item, min, max } = expression
        // Ignored text has no place between the tokens of "any text".
        const isText = item.kind === "token" && item.node.kind === "tokens" && item.node.except
        return [this.#source.repeat(isText ? item.node : this.#node(item), min, max)]
      }
      case "name":
        return this.#reference(expression)
      case "token":
        return [...this.#gap(), expression.node]
      case "json":
        return [...this.#gap(VISIBLE), this.#json(expression)]
      case "substring":
        return [...this.#gap(), this.#substring(expression)]
      default:
        return this.#afterGap(this.#terminals.node(expression))
    }
  }

  /** Where every option starts with the same ignored text, it is written once. */
  #choice(options: GrammarNode[][]): GrammarNode[] {
    const [gap] = options[0]
    const isShared = gap?.kind === "ref" && isIgnoredRule(String(gap.rule)) && options.every(([first]) => first === gap)
    if (!isShared) return [selectOf(options.map(sequenceOf))]
    return [gap, selectOf(options.map((items) => sequenceOf(items.slice(1))))]
  }

  #reference(reference: LarkName): GrammarNode[] {
    const bound = this.#bind(reference)
    if (bound.kind !== "name") return this.#outside(() => this.#items(bound))
    const { name, args = [] } = bound
    const known = args.length === 0 && this.#references.get(name)
    if (known) return known
    const definition = this.#terminals.definitionOf(bound)
    const { parameters = [], body, attributes } = definition
    if (parameters.length !== args.length) {
      this.#source.refuse(`"${name}" takes ${parameters.length} arguments, not ${args.length}.`, bound)
    }
    if (isTerminal(name)) {
      if (body.kind === "substring") return this.#items(body)
      if (!this.#bodies.has(name)) this.#bodies.set(name, this.#terminals.node(bound))
      this.#references.set(name, this.#afterGap(this.#bodies.get(name) as LarkTerminal, { kind: "ref", rule: name }))
      return this.#references.get(name)!
    }

    const rule = this.#label(bound)
    if (!this.#uses.has(rule)) {
      if (args.length > 0 && ++this.#templateUses > MAX_TEMPLATE_USES) this.#refuseGrowth(bound)
      const values = new Map(parameters.map((parameter, index) => [parameter, args[index]]))
      this.#uses.set(rule, { name: rule, definition, args: values })
    }
    // Ignored text before a rule with options stays out of its capture.
    const items: GrammarNode[] = [{ kind: "ref", rule }]
    if (!attributes) this.#references.set(rule, items)
    return attributes && rule !== this.#within?.name ? [...this.#gap(VISIBLE), ...items] : items
  }

  /** The expression with the template's arguments in place of its parameters. */
  #bind(expression: LarkExpression): LarkExpression {
    if (expression.kind !== "name") return expression
    const value = this.#within?.args.get(expression.name) ?? expression
    if (!expression.args) return value
    if (value.kind !== "name") this.#source.refuse("This is not a template.", value)
    return { ...value, args: expression.args.map((arg) => this.#bind(arg)) }
  }

  /** An argument is read where it was written, away from the template's parameters. */
  #outside<Result>(read: () => Result): Result {
    const within = this.#within
    this.#within = undefined
    const result = read()
    this.#within = within
    return result
  }

  #label(expression: LarkExpression): string {
    if (expression.kind !== "name") return this.#source.text.slice(expression.start, expression.end)
    if (!expression.args) return expression.name
    const label = `${expression.name}{${expression.args.map((arg) => this.#label(arg)).join(", ")}}`
    return label.length > MAX_RULE_NAME_LENGTH ? this.#refuseGrowth(expression) : label
  }

  #refuseGrowth(place: TextRange): never {
    this.#source.refuse("This template makes new rules without end.", place, "limit")
  }

  #json(expression: TextRange & { json: string }): GrammarNode {
    return this.#source.checking(expression, () => {
      const whitespace = whitespaceOf(parseJson(expression.json))
      const node = json(expression.json, { whitespace, extraKeys: true }).node as NodeOf<"json">
      jsonState(node.schema, node)
      return node
    })
  }

  /** Any number of chunks in a row, as a rule for each chunk. */
  #substring(expression: TextRange & { json: string }): GrammarNode {
    const parsed = v.safeParse(SUBSTRING, parseJson(expression.json))
    if (!parsed.success) {
      this.#source.refuse("%regex takes substring_chunks, substring_words or substring_chars.", expression)
    }
    const optional = (item: GrammarNode): GrammarNode => ({ kind: "repeat", item, min: 0, max: 1 })
    const { output } = parsed
    if ("substring_chars" in output)
      return optional({ kind: "substring", text: output.substring_chars, chunk: "character" })
    const chunks =
      "substring_chunks" in output
        ? output.substring_chunks
        : (output.substring_words.match(/[\p{L}\p{N}_]+|\s+|[^\s\p{L}\p{N}_]+/gu) ?? [])
    const names = chunks.map((_, index) => `%regex ${expression.start}.${index}`)
    const rules = names.map((rule): GrammarNode => ({ kind: "ref", rule }))
    for (const [index, text] of chunks.entries()) {
      const rest = rules.slice(index + 1, index + 2).map(optional)
      this.#bodies.set(names[index], sequenceOf([{ kind: "literal", text }, ...rest]))
    }
    return selectOf([...rules, sequenceOf([])])
  }

  /** What may be ignored before a terminal, and then its `use`. */
  #afterGap(terminal: LarkTerminal, use: GrammarNode = terminal): GrammarNode[] {
    if (!this.#ignored) return [use]
    if (terminal.kind === "literal") {
      return terminal.text === "" ? [use] : [...this.#gap(single(terminal.text.codePointAt(0)!)), use]
    }
    const first = movesOf(termOf(terminal.pattern)).flatMap(({ from, to }) => [from, to + 1])
    const overlap = this.#ignored.overlap(first)
    if (!overlap) return [...this.#gap(first), use]
    // Straight after a comment, it can start only with what the comment would not have taken.
    const pattern = patternOf(`(?!${overlap.source})(?:${terminal.pattern.source})`)
    const options = [
      [...this.#gap(overlap.taken), use],
      [...this.#gap(first), { kind: "regex", pattern } as const],
    ]
    return [selectOf(options.map(sequenceOf))]
  }

  /** What may be ignored before one of the `first` characters, or else before the end of the text. */
  #gap(first?: CharSet): GrammarNode[] {
    if (!this.#ignored) return []
    const key = first?.length === 2 && first[1] === first[0] + 1 ? first[0] : String(first)
    if (!this.#gapsBefore.has(key)) {
      const source = this.#ignored.before(first)
      if (!this.#gaps.has(source)) {
        const rule = this.#gaps.size === 1 ? IGNORED_RULE : `${IGNORED_RULE} ${this.#gaps.size}`
        this.#bodies.set(rule, { kind: "regex", pattern: patternOf(source) })
        this.#gaps.set(source, [{ kind: "ref", rule }])
      }
      this.#gapsBefore.set(key, this.#gaps.get(source)!)
    }
    return this.#gapsBefore.get(key)!
  }
}
