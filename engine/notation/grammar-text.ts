// The text of a grammar file, as it is read: a cursor, and errors that say where.
import { EspalierError, type ErrorCode } from "../errors.ts"
import type { GrammarNode, NodeOf } from "../grammar/nodes.ts"
import { fail } from "../grammar/options.ts"
import { noWayOut, RuleGraph } from "../grammar/rule-graph.ts"
import type { TextRange } from "../grammar/sentences.ts"

const MAX_GRAMMAR_TEXT = 2_000_000
const MAX_TEXT_NESTING = 100

/** A grammar file that is refused, and the place in it. */
export class GrammarTextError extends EspalierError {
  /** Both from 1. */
  readonly line: number
  readonly column: number
  readonly #text: string
  readonly #range: TextRange

  constructor(code: ErrorCode, problem: string, text: string, range: TextRange) {
    const lines = text.slice(0, range.start).split(/\r\n?|\n/)
    const [line, column] = [lines.length, lines.at(-1)!.replace(/^\uFEFF/, "").length + 1]
    super(code, `Line ${line}, column ${column} of the grammar: ${problem}`)
    this.line = line
    this.column = column
    this.#text = text
    this.#range = range
  }

  /** The whole grammar, and the part of it that is at fault. */
  get place(): TextRange & { text: string } {
    return { text: this.#text, ...this.#range }
  }
}

export class GrammarText {
  readonly text: string
  at: number
  #depth = 0
  /** Each "any token but these" that has yet to be repeated. */
  readonly #negations = new Map<GrammarNode, TextRange>()

  constructor(owner: string, text: unknown) {
    if (text instanceof Promise) fail(`${owner}() was given a promise. Put await before it.`)
    if (typeof text !== "string") {
      fail(`${owner}() takes the text of a grammar, as in ${owner}(await file("name.${owner}").text()).`)
    }
    if (text.length > MAX_GRAMMAR_TEXT) {
      throw new EspalierError("limit", `A grammar may have ${MAX_GRAMMAR_TEXT.toLocaleString("en")} characters.`)
    }
    this.text = text
    this.at = text.startsWith("\uFEFF") ? 1 : 0
  }

  get isAtEnd(): boolean {
    return this.at === this.text.length
  }

  /** Moves past a match of a sticky pattern, if there is one here. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at
    const match = pattern.exec(this.text)
    if (match) this.at = pattern.lastIndex
    return match
  }

  /** Moves past space, by a sticky pattern that may match nothing. */
  pass(space: RegExp): void {
    space.lastIndex = this.at
    if (space.test(this.text)) this.at = space.lastIndex
  }

  skip(word: string): boolean {
    const isHere = this.text.startsWith(word, this.at)
    if (isHere) this.at += word.length
    return isHere
  }

  since(start: number): TextRange {
    return { start, end: this.at }
  }

  /** Call it on the way into a bracket or a repeat, and with -1 on the way out. */
  nest(levels: number, place?: TextRange): void {
    this.#depth += levels
    if (this.#depth > MAX_TEXT_NESTING) {
      this.refuse(`A grammar nests ${MAX_TEXT_NESTING} deep at most.`, place ?? this.since(this.at - 1), "limit")
    }
  }

  expected(what: string): never {
    const start = this.at
    const [found] = this.take(/[\w-]{1,40}|[^\r\n]/uy) ?? []
    const instead = found ? JSON.stringify(found) : `the end of the ${this.isAtEnd ? "grammar" : "line"}`
    this.refuse(`Expected ${what}, but found ${instead}.`, this.since(start))
  }

  refuse(problem: string, range: TextRange, code: ErrorCode = "invalid-argument"): never {
    throw new GrammarTextError(code, problem, this.text, range)
  }

  /** Gives the place to whatever `check` refuses. */
  checking<Result>(range: TextRange, check: () => Result): Result {
    try {
      return check()
    } catch (error) {
      if (!(error instanceof EspalierError) || error instanceof GrammarTextError) throw error
      return this.refuse(error.message, range, error.code)
    }
  }

  anyTokenBut(tokens: NodeOf<"tokens">["tokens"], range: TextRange): GrammarNode {
    const node: GrammarNode = { kind: "tokens", tokens, except: true }
    this.#negations.set(node, range)
    return node
  }

  repeat(item: GrammarNode, min: number, max: number): GrammarNode {
    if (max < Infinity) return { kind: "repeat", item, min, max }
    if (min <= 1) this.#negations.delete(item)
    return { kind: "repeat", item, min }
  }

  /** The bounds of a repeat, from their digits. */
  counts(least: string, most: string | undefined, range: TextRange): { min: number; max: number } {
    const [min, max] = [Number(least), most ? Number(most) : Infinity]
    if (least.length > 9 || (most?.length ?? 0) > 9) this.refuse("A count may have 9 digits.", range, "limit")
    if (min > max) this.refuse(`The least count, ${min}, is above the most, ${max}.`, range)
    return { min, max }
  }

  /** The last checks, of what only all the rules together can show. */
  finish(start: string, bodies: Map<string, GrammarNode>, placeOf: (rule: string) => TextRange): NodeOf<"rules"> {
    for (const range of this.#negations.values()) {
      this.refuse("Tokens cannot be counted. Put * or + after this, for any text.", range, "unsupported")
    }
    const rules = Object.fromEntries(bodies)
    const endless = new RuleGraph(rules).ruleWithNoWayOut()
    if (endless !== undefined) this.refuse(noWayOut(endless).message, placeOf(endless), "empty-grammar")
    return { kind: "rules", start, rules }
  }
}

export const sequenceOf = (items: GrammarNode[]): GrammarNode =>
  items.length === 1 ? items[0] : items.length === 0 ? { kind: "literal", text: "" } : { kind: "sequence", items }

export const selectOf = (options: GrammarNode[]): GrammarNode =>
  options.length === 1 ? options[0] : { kind: "select", options }

/** Text as it is written in a pattern with the flag `v`, inside a class or out of one. */
export function escapeText(text: string): string {
  return text.replace(/[^\w "',:;<=>@#%]/gu, (character) =>
    /[$()*+./?[\\\]^{|}]/.test(character) ? `\\${character}` : `\\u{${character.codePointAt(0)!.toString(16)}}`,
  )
}

/** As `escapeText`, for one character of a class, where a doubled punctuation mark would be an operator. */
export function escapeMember(character: string): string {
  return /[,:;<=>@#%]/.test(character) ? `\\${character}` : escapeText(character)
}
