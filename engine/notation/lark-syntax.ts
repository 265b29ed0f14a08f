// Reads the text of a Lark grammar, with llguidance's additions, into definitions.
import { createScanner } from "jsonc-parser"
import type { GrammarNode } from "../grammar/nodes.ts"
import type { TextRange } from "../grammar/sentences.ts"
import { escapeMember, escapeText, type GrammarText } from "./grammar-text.ts"
import { translateRegex } from "./python-regex.ts"

export type LarkExpression = TextRange &
  (
    | { kind: "text"; text: string }
    /** In JavaScript's syntax, for the flag `v`. */
    | { kind: "pattern"; source: string }
    | { kind: "name"; name: string; args?: LarkExpression[] }
    | { kind: "sequence" | "choice" | "and"; items: LarkExpression[] }
    | { kind: "repeat"; item: LarkExpression; min: number; max: number }
    | { kind: "not"; item: LarkExpression }
    | { kind: "token"; node: GrammarNode }
    /** The JSON text after `%json` or `%regex`. */
    | { kind: "json" | "substring"; json: string }
  )

export interface LarkDefinition extends TextRange {
  /** Absent for a terminal that is only declared. */
  body?: LarkExpression
  /** Of a template. */
  parameters?: string[]
  /** What stands in square brackets after the name. */
  attributes?: Map<string, TextRange & { value?: LarkExpression | number }>
}

export interface LarkFile {
  definitions: Map<string, LarkDefinition>
  ignored: LarkExpression[]
  /** llguidance's `ignore_once`. */
  ignoresOnce: boolean
}

const SPACE = /(?:[ \t]+|(?:\/\/|#)[^\r\n]*|\\ *\r?\n)*/y
const SPACE_AND_LINES = /(?:\s+|(?:\/\/|#)[^\r\n]*)*/y
const NAME = /[A-Za-z_]\w*(?:-\w+)*/y
const STRING = /"((?:[^"\\\r\n]|\\.)*)"(i(?!\w))?/y
const REGEX = /\/((?:[^/\\]|\\[^])+)\/([imslux]*)/y
const COUNTS = /~ *(\d+)(?: *(\.\.) *(\d+))?|\{ *(?=[\d,])(\d*) *(?:(,) *(\d*) *)?\}/y
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", f: "\f", "\\": "\\", '"': '"' }

export const isTerminal = (name: string): boolean => /^_*[A-Z]/.test(name)

/** `library` gives the pattern of a terminal that can be imported, by a path such as `common.INT`. */
export function readLark(source: GrammarText, library: ReadonlyMap<string, string>): LarkFile {
  const reader = new LarkReader(source, library)
  while (source.take(SPACE_AND_LINES) && !source.isAtEnd) {
    reader.statement()
    if (!source.isAtEnd && !source.take(/[\r\n]/y)) source.expected("the end of the line")
  }
  return reader
}

class LarkReader implements LarkFile {
  readonly definitions = new Map<string, LarkDefinition>()
  readonly ignored: LarkExpression[] = []
  ignoresOnce = false
  readonly #source: GrammarText
  readonly #library: ReadonlyMap<string, string>
  /** Inside brackets, line breaks are space too. */
  #space = SPACE

  constructor(source: GrammarText, library: ReadonlyMap<string, string>) {
    this.#source = source
    this.#library = library
  }

  statement(): void {
    const start = this.#source.at
    const [directive] = this.#take(/%\w+/y) ?? []
    switch (directive) {
      case undefined:
        return this.#define(...this.#definition())
      case "%ignore":
        return void this.ignored.push(this.#choice())
      case "%import":
        return this.#import()
      case "%declare":
        do this.#define(...this.#name())
        while (/\w/.test(this.#source.text[this.#source.at] ?? ""))
        return
      case "%override":
      case "%extend": {
        const [name, next] = this.#definition()
        const known = this.definitions.get(name) ?? this.#source.refuse(`There is no "${name}" to change.`, next)
        const items = [known.body ?? [], next.body!].flat()
        const extended: LarkDefinition = { ...known, body: { ...next.body!, kind: "choice", items } }
        return void this.definitions.set(name, directive === "%extend" ? extended : next)
      }
      case "%llguidance":
        this.ignoresOnce ||= /"ignore_once"\s*:\s*true/.test(this.#json())
        return
      default:
        this.#source.refuse(`${directive} is not a directive.`, { start, end: start + directive.length })
    }
  }

  #define(name: string, definition: LarkDefinition): void {
    if (this.definitions.has(name)) this.#source.refuse(`"${name}" is defined twice.`, definition)
    this.definitions.set(name, definition)
  }

  #definition(): [string, LarkDefinition] {
    // The marks before a name, priorities and aliases shape the tree that Lark builds, and not the language.
    this.#source.take(/[!?]{1,2}/y)
    const [name, place] = this.#name()
    if (this.#source.text.startsWith("::=", this.#source.at)) {
      this.#source.refuse("This is GBNF. Use gbnf().", { start: place.start, end: this.#source.at + 3 })
    }
    if (this.#skip("::")) this.#source.refuse("Parametric rules are not supported.", place, "unsupported")
    const parameters = this.#skip("{") ? this.#list("}", () => this.#name()[0]) : undefined
    const attributes = this.#skip("[") ? new Map(this.#list("]", () => this.#attribute())) : undefined
    this.#take(/\. *[+-]?\d+/y)
    this.#expect(":")
    return [name, { start: place.start, end: place.end, parameters, attributes, body: this.#choice() }]
  }

  #attribute(): [string, TextRange & { value?: LarkExpression | number }] {
    const [name, place] = this.#name()
    if (!this.#skip("=")) return [name, place]
    const [number] = this.#take(/\d+(\.\d*)?|\.\d+/y) ?? []
    return [name, { ...place, value: number ? Number(number) : (this.#atom() ?? this.#source.expected("a value")) }]
  }

  #import(): void {
    const source: GrammarText = this.#source
    const start = source.at
    const [path] = this.#take(/[\w.]+/y) ?? source.expected("what to import")
    const add = (from: string, name: string, place: TextRange): void => {
      const pattern = this.#library.get(from)
      if (!pattern) source.refuse(`${from} cannot be imported: only the terminals of common can.`, place, "unsupported")
      const known = this.definitions.get(name)?.body
      if (known?.kind === "pattern" && known.source === pattern) return
      this.#define(name, { ...place, body: { ...place, kind: "pattern", source: pattern } })
    }
    if (this.#skip("("))
      for (const [name, place] of this.#list(")", () => this.#name())) add(`${path}.${name}`, name, place)
    else add(path, this.#skip("->") ? this.#name()[0] : path.split(".").at(-1)!, { start, end: start + path.length })
  }

  #choice(): LarkExpression {
    const options: LarkExpression[] = []
    do {
      const conditions = [this.#sequence()]
      while (this.#skip("&")) conditions.push(this.#sequence())
      options.push(joined("and", conditions))
      if (this.#skip("->")) this.#name()
    } while (this.#skipBar())
    return joined("choice", options)
  }

  /** The next option may start on a later line. */
  #skipBar(): boolean {
    const lineEnd = this.#source.at
    this.#source.pass(SPACE_AND_LINES)
    if (this.#skip("|")) return true
    this.#source.at = lineEnd
    return false
  }

  #sequence(): LarkExpression {
    const start = this.#source.at
    const items: LarkExpression[] = []
    for (let atom = this.#atom(); atom; atom = this.#atom()) items.push(this.#repeated(atom))
    return items.length === 1 ? items[0] : { kind: "sequence", items, start, end: items.at(-1)?.end ?? start }
  }

  #repeated(item: LarkExpression): LarkExpression {
    const source = this.#source
    const start = source.at
    if (!"?*+~{".includes(source.text[start])) return item
    const [mark] = this.#take(/[?*+]/y) ?? []
    const { start: from } = item
    if (mark) {
      return {
        kind: "repeat",
        item,
        min: mark === "+" ? 1 : 0,
        max: mark === "?" ? 1 : Infinity,
        start: from,
        end: start + 1,
      }
    }
    const counts = this.#take(COUNTS)
    if (!counts) return item
    const [written, least, range, most] = counts[1] ? counts : [counts[0], ...counts.slice(4)]
    const end = start + written.length
    return {
      kind: "repeat",
      item,
      ...source.counts(least || "0", range ? most : least, { start, end }),
      start: from,
      end,
    }
  }

  #atom(): LarkExpression | undefined {
    const source: GrammarText = this.#source
    const start = source.at
    switch (source.text[start]) {
      case '"':
        return this.#string()
      case "/": {
        const [written, body, flags] =
          this.#take(REGEX) ?? source.refuse("This regex is never closed.", placeOf(start, "/"))
        return { kind: "pattern", source: translateRegex(source, body, flags, start + 1), ...placeOf(start, written) }
      }
      case "(":
        return this.#group(")")
      case "[":
        return { kind: "repeat", item: this.#group("]"), min: 0, max: 1, ...source.since(start) }
      case "~": {
        this.#skip("~")
        source.nest(1)
        const item = this.#atom() ?? source.expected("a count or a terminal")
        source.nest(-1)
        return { kind: "not", item, start, end: item.end }
      }
      case "<": {
        const [written] = this.#take(/<[^<>\s]+>/y) ?? source.expected("a token such as <|end|>")
        return { kind: "token", node: this.#token(written, placeOf(start, written)), ...placeOf(start, written) }
      }
      case "%":
      case "@": {
        const [word] = this.#take(/.[\w-]*/y)!
        if (word !== "%json" && word !== "%regex")
          source.refuse(`${word} is not supported here.`, placeOf(start, word), "unsupported")
        return { kind: word === "%json" ? "json" : "substring", json: this.#json(), ...placeOf(start, word) }
      }
    }
    const name = this.#take(NAME)?.[0]
    if (name === undefined) return undefined
    const end = start + name.length
    if (this.#skip("::")) source.refuse("Parametric rules are not supported.", { start, end }, "unsupported")
    if (source.text[source.at] !== "{" || !this.#take(/\{(?! *[\d,])/y)) return { kind: "name", name, start, end }
    source.nest(1)
    const args = this.#list("}", () => this.#atom() ?? source.expected("an argument"))
    source.nest(-1)
    return { kind: "name", name, args, start, end }
  }

  #group(closer: string): LarkExpression {
    const source = this.#source
    const [start, outer] = [source.at++, this.#space]
    source.nest(1)
    source.pass((this.#space = SPACE_AND_LINES))
    const group = this.#choice()
    this.#space = outer
    source.nest(-1)
    if (!this.#skip(closer)) source.refuse("This bracket is never closed.", { start, end: start + 1 })
    return group
  }

  #string(): LarkExpression {
    const source: GrammarText = this.#source
    const start = source.at
    const [written, body, anyCase] =
      this.#take(STRING) ?? source.refuse("This string is never closed.", { start, end: start + 1 })
    const place = { start, end: start + written.length }
    const text = body.replace(/\\(?:x\w{0,2}|u\w{0,4}|U\w{0,8}|.)/g, (escape) => {
      if (!/^\\[xuU]/.test(escape)) return ESCAPES[escape[1]] ?? escape
      const code = /^.(x.{2}|u.{4}|U.{8})$/.test(escape) ? Number(`0x${escape.slice(2)}`) : NaN
      return code <= 0x10ffff ? String.fromCodePoint(code) : source.refuse(`${escape} is not a character.`, place)
    })
    if (anyCase) return { kind: "pattern", source: Array.from(text, inAnyCase).join(""), ...place }
    if (!this.#skip("..")) return { kind: "text", text, start, end: place.end }

    const last = source.text[source.at] === '"' ? this.#string() : source.expected("the last character of the range")
    const range = { start, end: last.end }
    if (last.kind !== "text" || [text, last.text].some((end) => Array.from(end).length !== 1)) {
      source.refuse("A range runs from one character to another.", range)
    }
    if (text.codePointAt(0)! > last.text.codePointAt(0)!) source.refuse("This range runs backwards.", range)
    return { kind: "pattern", source: `[${escapeMember(text)}-${escapeMember(last.text)}]`, ...range }
  }

  #token(written: string, place: TextRange): GrammarNode {
    if (written === "<[*]>") return this.#source.anyTokenBut([], place)
    const [, not, list] = /^<\[(\^?)(\d+(?:-\d+)?(?:,\d+(?:-\d+)?)*)\]>$/.exec(written) ?? []
    if (!list) return { kind: "special", token: written }
    const tokens = list.split(",").map((range): [number, number] => {
      const [from, to = from] = range.split("-")
      const { min, max } = this.#source.counts(from, to, place)
      return [min, max]
    })
    return not ? this.#source.anyTokenBut(tokens, place) : { kind: "tokens", tokens }
  }

  /** The text of the JSON value that starts here. */
  #json(): string {
    const source = this.#source
    const start = source.at
    const scanner = createScanner(source.text, true)
    scanner.setPosition(start)
    let depth = 0
    do {
      scanner.scan()
      const first = source.text[scanner.getTokenOffset()]
      if (first === undefined) source.refuse("This JSON is never closed.", { start, end: start + 1 })
      depth += first === "{" ? 1 : first === "}" ? -1 : 0
    } while (depth > 0)
    source.at = scanner.getPosition()
    const json = source.text.slice(start, source.at)
    source.pass(this.#space)
    return json
  }

  #list<Item>(closer: string, read: () => Item): Item[] {
    const items = [read()]
    while (this.#skip(",")) items.push(read())
    this.#expect(closer)
    return items
  }

  #name(): [string, TextRange] {
    const start = this.#source.at
    const [name] = this.#take(NAME) ?? this.#source.expected("a name")
    return [name, { start, end: start + name.length }]
  }

  #expect(word: string): void {
    if (!this.#skip(word)) this.#source.expected(`"${word}"`)
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    const match = this.#source.take(pattern)
    if (match) this.#source.pass(this.#space)
    return match
  }

  #skip(word: string): boolean {
    const isHere = this.#source.skip(word)
    if (isHere) this.#source.pass(this.#space)
    return isHere
  }
}

function joined(kind: "choice" | "and", items: LarkExpression[]): LarkExpression {
  return items.length === 1 ? items[0] : { kind, items, start: items[0].start, end: items.at(-1)!.end }
}

function placeOf(start: number, written: string): TextRange {
  return { start, end: start + written.length }
}

function inAnyCase(character: string): string {
  const cases = new Set([character, character.toLowerCase(), character.toUpperCase()])
  const single = [...cases].filter((each) => each.length === character.length)
  return single.length > 1 ? `[${single.map(escapeMember).join("")}]` : escapeText(character)
}
