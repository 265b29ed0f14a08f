// GBNF, the grammar format of llama.cpp.
import { termOf } from "../matcher/rules/terms.ts"
import type { RulesOptions } from "../grammar/compose.ts"
import { Grammar } from "../grammar/grammar.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { checkOptions, TEXT } from "../grammar/options.ts"
import type { TextRange } from "../grammar/sentences.ts"
import { escapeMember, GrammarText, selectOf, sequenceOf } from "./grammar-text.ts"

const NAME = /[\w-]+/y
const SPACE = /(?:[ \t]+|#[^\r\n]*)*/y
const SPACE_AND_LINES = /(?:[ \t\r\n]+|#[^\r\n]*)*/y
const COUNTS = /\{\s*(\d+)\s*(,\s*(\d+)?\s*)?\}/y
const HEX = /x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})/y
const ESCAPES: Record<string, string> = { t: "\t", r: "\r", n: "\n" }

/**
 * A grammar from the text of a llama.cpp GBNF file. It starts at the rule `root`, unless `start` names another.
 * @example gbnf(await file("chess.gbnf").text(), { name: "moves" })
 */
export function gbnf(text: string, options: RulesOptions = {}): Grammar {
  const source = new GrammarText("gbnf", text)
  const { start = "root", ...span } = checkOptions("gbnf", options, { start: TEXT })
  return new Grammar({ ...new GbnfReader(source).read(start), ...span })
}

interface GbnfRule {
  body: GrammarNode
  place: TextRange
  /** The names in its body, and where each first stands. */
  uses: Map<string, TextRange>
}

class GbnfReader {
  readonly #source: GrammarText
  #uses = new Map<string, TextRange>()

  constructor(source: GrammarText) {
    this.#source = source
  }

  read(start: string): GrammarNode {
    const source: GrammarText = this.#source
    const rules = new Map<string, GbnfRule>()
    // As in llama.cpp, the later of two rules with one name holds.
    while (source.take(SPACE_AND_LINES) && !source.isAtEnd) rules.set(...this.#rule())
    for (const [name, place] of [...rules.values()].flatMap(({ uses }) => [...uses])) {
      if (!rules.has(name)) source.refuse(`There is no rule "${name}".`, place)
    }
    if (!rules.has(start)) source.refuse(`There is no rule "${start}" to start with.`, { start: 0, end: 0 })

    const reached = new Map([[start, rules.get(start)!.body]])
    for (const [user] of reached) for (const [name] of rules.get(user)!.uses) reached.set(name, rules.get(name)!.body)
    return source.finish(start, reached, (name) => rules.get(name)!.place)
  }

  #rule(): [string, GbnfRule] {
    const source: GrammarText = this.#source
    const start = source.at
    const [name] = source.take(NAME) ?? source.expected("the name of a rule")
    const place = source.since(start)
    source.pass(SPACE)
    if (!source.skip("::=")) source.expected('"::="')
    this.#uses = new Map()
    const body = this.#options(SPACE)
    if (!source.isAtEnd && !source.take(/[\r\n]/y)) source.expected("the end of the rule")
    return [name, { body, place, uses: this.#uses }]
  }

  /** Only inside brackets does `space` take line breaks. */
  #options(space: RegExp): GrammarNode {
    const options: GrammarNode[] = []
    do {
      const items: GrammarNode[] = []
      this.#source.pass(SPACE_AND_LINES)
      for (let item = this.#item(); item; item = this.#item()) items.push(this.#repeated(item, space))
      options.push(sequenceOf(items))
    } while (this.#source.take(/\s*\|/y))
    return selectOf(options)
  }

  #repeated(item: GrammarNode, space: RegExp): GrammarNode {
    const source: GrammarText = this.#source
    source.pass(space)
    const start = source.at
    const mark = source.text[start]
    let counts: { min: number; max: number }
    if (mark === "{") {
      const [, least, comma, most] = source.take(COUNTS) ?? source.expected("a count such as {3}, {3,} or {3,5}")
      counts = source.counts(least, comma ? most : least, source.since(start))
    } else if (mark === "*" || mark === "+" || mark === "?") {
      source.at++
      counts = { min: mark === "+" ? 1 : 0, max: mark === "?" ? 1 : Infinity }
    } else return item
    source.nest(1)
    const repeated = this.#repeated(source.repeat(item, counts.min, counts.max), space)
    source.nest(-1)
    return repeated
  }

  #item(): GrammarNode | undefined {
    const source: GrammarText = this.#source
    const start = source.at
    if (source.skip('"')) {
      let text = ""
      while (!source.skip('"')) text += this.#character(start)
      return { kind: "literal", text }
    }
    if (source.skip("[")) return this.#class(start)
    if (source.skip(".")) return { kind: "regex", pattern: { source: "[^]", flags: "v" } }
    if (source.skip("(")) {
      source.nest(1)
      const group = this.#options(SPACE_AND_LINES)
      source.nest(-1)
      if (source.isAtEnd) source.refuse("This bracket is never closed.", { start, end: start + 1 })
      return source.skip(")") ? group : source.expected('")"')
    }
    const token = source.take(/(!?)(<\[(\d+)\]>|<[^>\r\n]+>)/y)
    if (token) {
      const [, not, name, id] = token
      const ids: [number, number] = [Number(id), Number(id)]
      if (not) return source.anyTokenBut([id ? ids : name], source.since(start))
      return id ? { kind: "tokens", tokens: [ids] } : { kind: "special", token: name }
    }
    const [rule] = source.take(NAME) ?? []
    if (rule === undefined) return undefined
    if (!this.#uses.has(rule)) this.#uses.set(rule, source.since(start))
    return { kind: "ref", rule }
  }

  #class(start: number): GrammarNode {
    const source: GrammarText = this.#source
    let members = source.skip("^") ? "^" : ""
    while (!source.skip("]")) {
      const rangeStart = source.at
      const first = this.#character(start)
      members += escapeMember(first)
      if (!source.take(/-(?!\])/y)) continue
      const last = this.#character(start)
      if (last.codePointAt(0)! < first.codePointAt(0)!)
        source.refuse("This range runs backwards.", source.since(rangeStart))
      members += `-${escapeMember(last)}`
    }
    const pattern = { source: `[${members}]`, flags: "v" }
    source.checking(source.since(start), () => termOf(pattern))
    return { kind: "regex", pattern }
  }

  /** One character of the string or class that was opened at `opening`. */
  #character(opening: number): string {
    const source: GrammarText = this.#source
    const start = source.at
    const [character] = source.take(/[^]/uy) ?? []
    if (character === undefined) {
      const what = source.text[opening] === '"' ? "string" : "class"
      source.refuse(`This ${what} is never closed.`, { start: opening, end: opening + 1 })
    }
    if (character !== "\\") return character
    const [plain] = source.take(/[trn\\"[\]-]/y) ?? []
    if (plain) return ESCAPES[plain] ?? plain
    const code = parseInt(source.take(HEX)?.[0].slice(1) ?? "", 16)
    const isHalf = code >= 0xd800 && code <= 0xdfff && source.text[opening] === '"'
    if (code <= 0x10ffff && !isHalf) return String.fromCodePoint(code)
    const range = { start, end: Math.max(source.at, start + 2) }
    return source.refuse(`${source.text.slice(start, range.end)} is not an escape for a character.`, range)
  }
}
