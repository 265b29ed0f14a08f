import { BLOCKS } from "./commands.ts"
import { NAME, parseArguments, parseCommand } from "./parse-expression.ts"
import { Scanner } from "./scanner.ts"
import type { Node, Range, Section, Template } from "./syntax.ts"

const MAX_TEMPLATE_LENGTH = 2_000_000
const MAX_BLOCK_DEPTH = 100

/** Guidance checks no closing tag, and its own programs close these blocks under a related name. */
const OTHER_CLOSERS = new Map(Object.entries({ geneach: "each", unless: "if" }))

/** Gives a tree, or throws a `TemplateError`. */
export function parseTemplate(text: string): Template {
  const source = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n")
  return { source, nodes: new Parser(source).parse() }
}

class Parser {
  readonly #scanner: Scanner
  readonly #root: Node[] = []
  /** The sections of each block that is open, outermost first. */
  readonly #open: Section[][] = []

  constructor(source: string) {
    this.#scanner = new Scanner(source)
  }

  parse(): Node[] {
    const scanner = this.#scanner
    const { source } = scanner
    if (source.length > MAX_TEMPLATE_LENGTH) {
      const problem = `A template may have ${MAX_TEMPLATE_LENGTH.toLocaleString("en")} characters at most.`
      scanner.fail(problem, { from: 0, to: 0 }, "limit")
    }
    for (;;) {
      const from = scanner.at
      // In `{{{x}}}` the outer braces are text, as JSON needs: nothing is escaped, so there is no raw form.
      const opener = scanner.take(/\\\{\{|\{\{(?!\{)~?/g)
      const text = source.slice(from, opener?.index)
      this.#addText(opener?.[0] === "{{~" ? text.trimEnd() : text)
      if (!opener) break
      if (opener[0].startsWith("\\")) this.#addText("{{")
      else this.#tag(opener.index)
    }
    const unclosed = this.#open.at(-1)?.[0]
    if (unclosed) scanner.fail(`{{#${unclosed.name}}} is never closed. Add {{/${unclosed.name}}}.`, unclosed)
    return this.#root
  }

  #tag(from: number): void {
    const scanner = this.#scanner
    if (scanner.sees(/!/y)) {
      const end = scanner.take(scanner.sees(/!--/y) ? /--(~?)\}\}/g : /(~?)\}\}/g)
      if (!end) scanner.fail("This comment is never closed.", { from, to: from + 3 })
      if (end?.[1]) scanner.take(/\s*/y)
    } else if (scanner.take(/\s*#\s*/y)) {
      this.#openBlock(this.#section(scanner.expect(NAME, "a block's name")[0], from))
    } else if (scanner.take(/\s*\/\s*/y)) {
      this.#closeBlock(scanner.expect(NAME, "a block's name")[0], this.#endTag(from))
    } else if (scanner.take(/\s*>/y)) {
      const command = parseCommand(scanner)
      const [name, args] = command.type === "call" ? [command.callee, command.args] : [command, []]
      this.#body().push({ type: "partial", name, args, ...this.#endTag(from) })
    } else {
      const divider = scanner.take(/\s*(else\s+if|elif|else|or)(?=[\s~}(])/y)?.[1]
      if (divider) return this.#divide(this.#section(divider.endsWith("if") ? "elif" : divider, from))
      this.#body().push({ type: "print", value: parseCommand(scanner) })
      this.#endTag(from)
    }
  }

  #section(name: string, from: number): Section {
    return { name, args: parseArguments(this.#scanner), body: [], ...this.#endTag(from) }
  }

  #endTag(from: number): Range {
    const [, trim] = this.#scanner.expect(/\s*(~?)\}\}/y, '"}}"')
    const range = this.#scanner.since(from)
    if (trim) this.#scanner.take(/\s*/y)
    return range
  }

  #openBlock(section: Section): void {
    if (!BLOCKS.has(section.name)) {
      this.#scanner.fail(`There is no block "${section.name}". There are ${[...BLOCKS.keys()].join(", ")}.`, section)
    }
    if (this.#open.length === MAX_BLOCK_DEPTH) {
      this.#scanner.fail(`Blocks may nest ${MAX_BLOCK_DEPTH} deep at most.`, section, "limit")
    }
    const sections = [section]
    this.#body().push({ type: "block", sections })
    this.#open.push(sections)
  }

  #closeBlock(name: string, range: Range): void {
    const open = this.#open.pop()?.[0]
    if (!open) this.#scanner.fail(`{{/${name}}} closes nothing: no block is open.`, range)
    else if (open.name !== name && OTHER_CLOSERS.get(open.name) !== name)
      this.#scanner.fail(`Expected {{/${open.name}}}, but found {{/${name}}}.`, range)
  }

  #divide(section: Section): void {
    const sections = this.#open.at(-1) ?? []
    const owners = section.name === "or" ? ["select"] : ["if", "unless"]
    if (!owners.includes(sections[0]?.name)) {
      this.#scanner.fail(`{{${section.name}}} belongs directly inside {{#${owners[0]}}}.`, section)
    }
    if (sections.at(-1)!.name === "else") this.#scanner.fail(`{{${section.name}}} cannot follow {{else}}.`, section)
    sections.push(section)
  }

  #addText(text: string): void {
    const last = this.#body().at(-1)
    if (last?.type === "text") last.text += text
    else if (text) this.#body().push({ type: "text", text })
  }

  #body(): Node[] {
    return this.#open.at(-1)?.at(-1)?.body ?? this.#root
  }
}
