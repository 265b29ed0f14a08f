// Named rules as the productions that an Earley parser reads. Each is written out when the parser first needs it.
import { childrenOf, defines, type GrammarNode, type NodeOf } from "../../grammar/nodes.ts"
import { hasOptions } from "../../grammar/options.ts"
import { noWayOut, RuleGraph } from "../../grammar/rule-graph.ts"
import type { ByteSet } from "../byte-set.ts"
import type { MatchState } from "../match-state.ts"
import { literalsState } from "../parser/literals.ts"
import { literal, movesOf, type Term, union } from "../regex/index.ts"
import { concat, EMPTY, repeat, sequence } from "../regex/term.ts"
import { terminalStart } from "./counted-run.ts"
import { termOf } from "./terms.ts"

/** A repeat or a choice of texts up to this long becomes one terminal, or the parser would run for each character. */
const SHORT = 12
const MAX_INLINED_DEPTH = 30

/** A terminal or a nonterminal. */
export interface GrammarSymbol {
  readonly id: number
  readonly isNullable: boolean
  /** Of a terminal. */
  readonly start?: MatchState
  readonly firstBytes?: ByteSet
  /** Of a nonterminal: the first item of each production. */
  productions?: () => Item[]
}

/** A production with a dot in it. */
export interface Item {
  readonly id: number
  /** What the production defines. */
  readonly rule: GrammarSymbol
  /** The symbol after the dot, and the item after that. Absent at the end. */
  readonly symbol?: GrammarSymbol
  readonly next?: Item
}

export class Productions {
  /** What follows a whole text. No text matches it. */
  readonly end: GrammarSymbol = {
    id: 0,
    isNullable: false,
    start: undefined,
    firstBytes: undefined,
    productions: undefined,
  }
  /** No part that has been found plain starts with ASCII letters, or none, and goes on beyond ASCII. */
  hasAsciiWords = true
  readonly #node: NodeOf<"rules">
  /** The rules that hold more than text and one another: a capture, a control token, JSON. */
  readonly #others: Set<string>
  readonly #nullable: Set<string>
  readonly #symbols = new Map<GrammarNode | Term | string, GrammarSymbol>()
  readonly #terms = new Map<GrammarNode, Term | undefined>()
  #ids = 1

  /** Throws if a pattern is refused, or a plain rule has no way out. */
  constructor(node: NodeOf<"rules">) {
    this.#node = node
    const graph = new RuleGraph(node.rules)
    this.#others = graph.closure((body, others) => !this.isPlain(body, others))
    this.#nullable = graph.closure((body, nullable) => this.#isNullable(body, nullable))
    const endless = graph.ruleWithNoWayOut(this.#others)
    if (endless !== undefined) throw noWayOut(endless)
  }

  /** Whether a part of these rules is only a set of texts, with nothing to record on the way. */
  isPlain(node: GrammarNode, others: ReadonlySet<string> = this.#others): boolean {
    switch (node.kind) {
      case "literal":
        this.hasAsciiWords &&= !/^[a-zA-Z]*[\x80-\uffff]/.test(node.text)
        return true
      case "ref":
        return defines(this.#node, node) && !others.has(node.rule as string)
      case "regex":
        this.hasAsciiWords = startsAscii(termOf(node.pattern)) && this.hasAsciiWords
        return !hasOptions(node) && !node.lazy
      case "sequence":
      case "select":
      case "repeat": {
        const parts = childrenOf(node)
        const isRefused = node.kind === "repeat" ? node.min > (node.max ?? Infinity) : parts.length === 0
        return !isRefused && !hasOptions(node) && parts.every((part) => this.isPlain(part, others))
      }
      default:
        return false
    }
  }

  /** The first item of a production for a plain part, and then the end. */
  whole(node: GrammarNode): Item {
    return this.#production(this.end, [this.symbolOf(node), this.end])
  }

  symbolOf(node: GrammarNode): GrammarSymbol {
    const target = node.kind === "ref" ? this.#node.rules[node.rule] : node
    const key = target.kind === "literal" ? target.text : target.kind === "regex" ? termOf(target.pattern) : target
    let symbol = this.#symbols.get(key)
    if (!symbol) this.#symbols.set(key, (symbol = this.#define(target)))
    return symbol
  }

  #define(node: GrammarNode): GrammarSymbol {
    if (node.kind === "literal") return this.#terminal(literalsState([node.text]))
    if (node.kind === "select" && node.options.every(isLiteral)) return this.#literals(node.options)
    const term =
      node.kind === "regex" ? termOf(node.pattern) : node.kind === "sequence" ? undefined : this.#termOf(node, 0)
    if (term) return this.#terminal(terminalStart(term))
    return this.#nonterminal(this.#isNullable(node, this.#nullable), () => this.#optionsOf(node))
  }

  #optionsOf(node: GrammarNode): GrammarSymbol[][] {
    if (node.kind !== "select") return [this.#symbolsOf(node)]
    const texts = node.options.filter(isLiteral)
    if (texts.length < 2) return node.options.map((option) => this.#symbolsOf(option))
    const others = node.options.filter((option) => !isLiteral(option))
    return [[this.#literals(texts)], ...others.map((option) => this.#symbolsOf(option))]
  }

  #symbolsOf(node: GrammarNode): GrammarSymbol[] {
    if (node.kind === "sequence") return node.items.map((item) => this.symbolOf(item))
    if (node.kind !== "repeat" || this.#termOf(node, 0)) return [this.symbolOf(node)]
    const { min, max = Infinity, separator } = node
    const item = this.symbolOf(node.item)
    if (!separator || max === 0) return this.#between(item, min, max)
    const more = this.#between(this.#group([this.symbolOf(separator), item]), Math.max(min - 1, 0), max - 1)
    return min === 0 ? [this.#optional([item, ...more])] : [item, ...more]
  }

  /** Counts are halved and halved again, so a count of a million takes forty symbols or so. */
  #between(item: GrammarSymbol, min: number, max: number): GrammarSymbol[] {
    if (max === 0) return []
    if (min % 2 === 1) return [item, ...this.#between(item, min - 1, max - 1)]
    if (min > 0)
      return [...this.#between(this.#group([item, item]), min / 2, min / 2), ...this.#between(item, 0, max - min)]
    if (max === Infinity) return [this.#nonterminal(true, (self) => [[], [self, item]])]
    if (max % 2 === 0) return [this.#optional([item, ...this.#between(item, 0, max - 1)])]
    return [...this.#between(this.#group([item, item]), 0, (max - 1) / 2), this.#optional([item])]
  }

  #group(symbols: GrammarSymbol[]): GrammarSymbol {
    return this.#nonterminal(
      symbols.every(({ isNullable }) => isNullable),
      () => [symbols],
    )
  }

  #optional(symbols: GrammarSymbol[]): GrammarSymbol {
    return this.#nonterminal(true, () => [symbols])
  }

  #literals(options: NodeOf<"literal">[]): GrammarSymbol {
    return this.#terminal(literalsState(options.map(({ text }) => text)))
  }

  #terminal(start: MatchState): GrammarSymbol {
    return { id: this.#ids++, isNullable: start.accepts, start, firstBytes: start.nextBytes(), productions: undefined }
  }

  #nonterminal(isNullable: boolean, options: (self: GrammarSymbol) => GrammarSymbol[][]): GrammarSymbol {
    let items: Item[] | undefined
    const self: GrammarSymbol = {
      id: this.#ids++,
      isNullable,
      start: undefined,
      firstBytes: undefined,
      productions: undefined,
    }
    self.productions = (): Item[] => (items ??= options(self).map((symbols) => this.#production(self, symbols)))
    return self
  }

  #production(rule: GrammarSymbol, symbols: GrammarSymbol[]): Item {
    const last: Item = { id: this.#ids++, rule, symbol: undefined, next: undefined }
    return symbols.reduceRight((next, symbol): Item => ({ id: this.#ids++, rule, symbol, next }), last)
  }

  #isNullable(node: GrammarNode, nullable: ReadonlySet<string>): boolean {
    switch (node.kind) {
      case "literal":
        return node.text === ""
      case "regex":
        return termOf(node.pattern).accepts
      case "ref":
        return nullable.has(node.rule as string)
      case "select":
        return node.options.some((part) => this.#isNullable(part, nullable))
      case "repeat":
        return childrenOf(node)
          .slice(0, node.min)
          .every((part) => this.#isNullable(part, nullable))
      default:
        return node.kind === "sequence" && node.items.every((part) => this.#isNullable(part, nullable))
    }
  }

  /** A part as one term, if all that it is made of is short. */
  #termOf(node: GrammarNode, depth: number): Term | undefined {
    if (this.#terms.has(node) || depth > MAX_INLINED_DEPTH) return this.#terms.get(node)
    this.#terms.set(node, undefined)
    const term = this.#combine(node, depth + 1)
    this.#terms.set(node, term)
    return term
  }

  #combine(node: GrammarNode, depth: number): Term | undefined {
    if (node.kind === "literal")
      return node.text.length <= SHORT && !/\p{Cs}/u.test(node.text) ? literal(node.text) : undefined
    if (node.kind === "ref") return this.#termOf(this.#node.rules[node.rule], depth)
    if (node.kind === "regex") {
      const term = termOf(node.pattern)
      // These speak of the text around them.
      return term.looksAhead || term.shape.kind === "after" || term.shape.kind === "utf16" ? undefined : term
    }
    const parts: Term[] = []
    for (const child of childrenOf(node)) {
      const part = this.#termOf(child, depth)
      if (!part || part.maxLength > SHORT) return undefined
      parts.push(part)
    }
    if (node.kind !== "repeat") return node.kind === "select" ? union(parts) : sequence(parts)
    const { min, max = Infinity } = node
    const [item, separator] = parts
    if (!separator || max === 0) return repeat(item, min, max)
    const some = concat(item, repeat(concat(separator, item), Math.max(min - 1, 0), max - 1))
    return min === 0 ? union([EMPTY, some]) : some
  }
}

function startsAscii(term: Term): boolean {
  const reached = new Set([term])
  for (const from of reached) {
    for (const { from: first, to, target } of movesOf(from)) {
      if (to >= 0x80 || reached.size > 40) return false
      if (to >= 0x41 && first <= 0x7a) reached.add(target)
    }
  }
  return true
}

const isLiteral = (node: GrammarNode): node is NodeOf<"literal"> => node.kind === "literal"
