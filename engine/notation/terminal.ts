// What a Lark terminal means, as a pattern that is matched whole.
import { type AST, RegExpParser } from "@eslint-community/regexpp"
import { EspalierError } from "../errors.ts"
import { showPattern } from "../matcher/regex/parse.ts"
import { termOf } from "../matcher/rules/terms.ts"
import type { GrammarNode, NodeOf, Pattern } from "../grammar/nodes.ts"
import { followersIn } from "./followers.ts"
import { escapeText, type GrammarText } from "./grammar-text.ts"
import { isTerminal, type LarkDefinition, type LarkExpression, type LarkFile } from "./lark-syntax.ts"
import { looksInto, mayBeEmpty } from "./lookahead.ts"

const MAX_TERMINAL_LENGTH = 200_000

/** `.*?(?<!\\)` and `.*?(?<!\\)(\\\\)*?`, perhaps from two parts of a terminal: the only lookbehinds that are taken. */
const UNESCAPED = /\[\^(\\n)?\]\*\?(\)(?:\(\?:)+)?\(\?<!\\\\\)(\(\\\\\\\\\)\*\?)?/g

export const patternOf = (source: string): Pattern => ({ source, flags: "v" })

export function alternativesOf(source: string): AST.Alternative[] {
  return new RegExpParser().parsePattern(source, 0, source.length, { unicodeSets: true }).alternatives
}

export class LarkTerminals {
  readonly #source: GrammarText
  readonly #definitions: LarkFile["definitions"]
  /** By name. Null while it is being written. */
  readonly #written = new Map<string, string | null>()
  /** The terminals that were written with a lookahead. Those that stand for laziness are not in `pattern`. */
  readonly #lookingAhead = new Map<GrammarNode, { pattern: Pattern; place: LarkExpression }>()

  constructor(source: GrammarText, { definitions }: LarkFile) {
    this.#source = source
    this.#definitions = definitions
  }

  definitionOf(use: LarkExpression & { name: string }): LarkDefinition & { body: LarkExpression } {
    const source: GrammarText = this.#source
    const definition = this.#definitions.get(use.name)
    if (!definition) source.refuse(`There is no ${isTerminal(use.name) ? "terminal" : "rule"} "${use.name}".`, use)
    if (!definition.body) source.refuse(`"${use.name}" is only declared, so it has no text.`, use, "unsupported")
    return definition as LarkDefinition & { body: LarkExpression }
  }

  node(expression: LarkExpression): NodeOf<"literal" | "regex"> {
    const body = this.#bodyOf(expression)
    if (body.kind === "text") return { kind: "literal", text: body.text }
    const node = { kind: "regex", pattern: this.pattern(expression) } as const
    const source = withoutLookbehind(this.#write(expression, true))
    // The lookaheads that stand for & and ~ end in an anchor, and are meant to stop with the terminal.
    if (/\(\?[=!]/.test(source) && !source.includes(")$)")) {
      this.#lookingAhead.set(node, { pattern: patternOf(source), place: body })
    }
    return node
  }

  /** Refuses a lookahead that the text after its terminal would decide, in these rules. */
  checkLookaheads(bodies: ReadonlyMap<string, GrammarNode>): void {
    if (this.#lookingAhead.size === 0) return
    const followers = followersIn(bodies, mayBeEmpty)
    for (const [node, { pattern, place }] of this.#lookingAhead) {
      if (!this.#source.checking(place, () => looksInto(pattern, followers.get(node) ?? []))) continue
      const problem = "A lookahead here can see into the next terminal, which is not supported."
      this.#source.refuse(`${problem} Require a space or a mark between the two.`, place, "unsupported")
    }
  }

  pattern(expression: LarkExpression): Pattern {
    return this.#source.checking(this.#bodyOf(expression), () => terminalPattern(this.#write(expression, true)))
  }

  #bodyOf(expression: LarkExpression): LarkExpression {
    return expression.kind === "name" ? this.definitionOf(expression).body : expression
  }

  /** `isLast` says that nothing follows in the terminal, which lets a lookahead stand for `&` and `~`. */
  #write(expression: LarkExpression, isLast: boolean): string {
    const source: GrammarText = this.#source
    switch (expression.kind) {
      case "text":
        return escapeText(expression.text)
      case "pattern":
        return expression.source
      case "name":
        return this.#named(expression, isLast)
      case "choice":
        return this.#join(expression.items, "|", (item) => this.#write(item, isLast))
      case "sequence":
        return this.#join(
          expression.items,
          "",
          (item) => `(?:${this.#write(item, isLast && item === expression.items.at(-1))})`,
        )
      case "repeat": {
        const { item, min, max } = expression
        return `(?:${this.#write(item, isLast && max <= 1)}){${min},${max === Infinity ? "" : max}}`
      }
      case "and":
      case "not":
        if (!isLast) source.refuse("& and ~ are supported only at the end of a terminal.", expression, "unsupported")
        if (expression.kind === "not") return `(?!(?:${this.#write(expression.item, true)})$)[^]*`
        return `${this.#join(expression.items, "", (item) => `(?=(?:${this.#write(item, true)})$)`)}[^]*`
      default:
        return source.refuse("This can stand only in a rule, and not in a terminal.", expression)
    }
  }

  #join(items: LarkExpression[], separator: string, write: (item: LarkExpression) => string): string {
    let length = 0
    const parts = items.map((item) => {
      const part = write(item)
      if ((length += part.length) > MAX_TERMINAL_LENGTH)
        this.#source.refuse("This terminal is too long.", item, "limit")
      return part
    })
    return parts.join(separator)
  }

  #named(use: LarkExpression & { name: string }, isLast: boolean): string {
    const source: GrammarText = this.#source
    const { body } = this.definitionOf(use)
    if (!isTerminal(use.name)) source.refuse(`The rule "${use.name}" cannot stand where a terminal must.`, use)
    const key = `${use.name} ${isLast}`
    if (this.#written.get(key) === null) source.refuse(`The terminal "${use.name}" contains itself.`, use)
    if (!this.#written.has(key)) {
      this.#written.set(key, null)
      source.nest(1, use)
      this.#written.set(key, this.#write(body, isLast))
      source.nest(-1, use)
    }
    return this.#written.get(key)!
  }
}

function withoutLookbehind(written: string): string {
  return written.replace(UNESCAPED, (_, line: string = "", between: string = "", inPairs?: string) => {
    const plain = `[^\\\\${line}]`
    return `(?:${inPairs ? `${plain}|\\\\[^${line}]` : `\\\\*${plain}`})*?${between}`
  })
}

/** Lark takes the match that Python finds, so a lazy repeat ends as soon as the rest of the terminal can match. */
function terminalPattern(written: string): Pattern {
  const source = withoutLookbehind(written)
  // This refuses what is not a regex.
  termOf(patternOf(source))
  if (!/[*+?}]\?|\(\?[=!]|\\[bB]/.test(source)) return patternOf(source)
  const pattern = patternOf(rewrite(alternativesOf(source), { rest: "", isFirst: true, isLast: true }))
  termOf(pattern)
  return pattern
}

interface PatternSurroundings {
  /** The pattern for the rest of the terminal. */
  rest: string
  /** Whether it may be that no character of the terminal comes before, or after. */
  isFirst: boolean
  isLast: boolean
}

function rewrite(alternatives: AST.Alternative[], { rest, isFirst, isLast }: PatternSurroundings): string {
  const written = alternatives.map(({ elements, raw, start }) => {
    const [first, last] = [elements.findIndex(reads), elements.findLastIndex(reads)]
    return elements.map((element, index) =>
      rewriteElement(element, {
        rest: raw.slice(element.end - start) + rest,
        isFirst: isFirst && (first < 0 || index <= first),
        isLast: isLast && index >= last,
      }),
    )
  })
  return written.map((elements) => elements.join("")).join("|")
}

function rewriteElement(element: AST.Element, around: PatternSurroundings): string {
  if (element.type === "Group") {
    return `${element.raw.slice(0, element.raw.indexOf(":") + 1)}${rewrite(element.alternatives, around)})`
  }
  if (element.type === "Quantifier") {
    const { min, max, greedy, element: item } = element
    const inner = rewriteElement(item, max > 1 ? { ...around, rest: `${item.raw}*${around.rest}` } : around)
    if (greedy) return inner + element.raw.slice(item.raw.length)
    const more = `(?:(?!${around.rest})${inner}){0,${max === Infinity ? "" : max - min}}`
    return min === 0 ? more : `${inner}{${min}}${more}`
  }
  if (element.type === "Assertion") {
    // Only the lookaheads that stand for & and ~ end in an anchor.
    if (element.raw.endsWith(")$)")) return element.raw
    const looksOut = around.isLast || (around.isFirst && element.kind === "word")
    const shown = showPattern({ source: element.raw, flags: "" })
    if (looksOut) throw new EspalierError("unsupported", `${shown} looks outside its terminal, which is not supported.`)
  }
  return element.raw
}

/** Whether every match holds a character. */
function reads(element: AST.Element): boolean {
  if (element.type === "Group") return element.alternatives.every(({ elements }) => elements.some(reads))
  if (element.type === "Quantifier") return element.min > 0 && reads(element.element)
  return element.type !== "Assertion"
}

const INT = "[0-9]+"
const DECIMAL = String.raw`(?:[0-9]+\.[0-9]*|\.[0-9]+)`
const EXPONENT = String.raw`[eE][+\-]?[0-9]+`
const FLOAT = `(?:${INT}${EXPONENT}|${DECIMAL}(?:${EXPONENT})?)`
const NUMBER = `(?:${INT}|${DECIMAL})(?:${EXPONENT})?`
const SIGN = String.raw`[+\-]?`

/** The terminals that come with Lark. */
export const LARK_LIBRARY: ReadonlyMap<string, string> = new Map([
  ...Object.entries({
    DIGIT: "[0-9]",
    HEXDIGIT: "[0-9a-fA-F]",
    INT,
    DECIMAL,
    FLOAT,
    NUMBER,
    _EXP: EXPONENT,
    SIGNED_INT: SIGN + INT,
    SIGNED_FLOAT: SIGN + FLOAT,
    SIGNED_NUMBER: SIGN + NUMBER,
    ESCAPED_STRING: String.raw`"(?:[^"\\\n]|\\[^\n])*"`,
    _STRING_INNER: String.raw`[^\n]*?`,
    _STRING_ESC_INNER: String.raw`(?:[^\\\n]|\\[^\n])*?`,
    LCASE_LETTER: "[a-z]",
    UCASE_LETTER: "[A-Z]",
    LETTER: "[a-zA-Z]",
    WORD: "[a-zA-Z]+",
    CNAME: "[a-zA-Z_][a-zA-Z0-9_]*",
    WS_INLINE: String.raw`[ \t]+`,
    WS: String.raw`[ \t\f\r\n]+`,
    CR: String.raw`\r`,
    LF: String.raw`\n`,
    NEWLINE: String.raw`(?:\r?\n)+`,
    SH_COMMENT: String.raw`#[^\n]*`,
    CPP_COMMENT: String.raw`\/\/[^\n]*`,
    C_COMMENT: String.raw`\/\*[^]*?\*\/`,
    SQL_COMMENT: String.raw`--[^\n]*`,
  }).map(([name, source]): [string, string] => [`common.${name}`, source]),
  ["unicode.WS_INLINE", String.raw`[ \t\xa0]+`],
  ["unicode.WS", String.raw`[ \t\xa0\f\r\n]+`],
])
