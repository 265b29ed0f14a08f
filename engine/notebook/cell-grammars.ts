// Where a cell wrote its grammars. A grammar is refused only when it is compiled, which may be lines or cells later.
import { tokenizer, tokTypes } from "acorn"
import { EspalierError, type ErrorCode } from "../errors.ts"
import type { Grammar } from "../grammar/index.ts"
import type { GrammarNode } from "../grammar/nodes.ts"
import { compile } from "../matcher/parser/compile.ts"
import { GrammarTextError } from "../notation/grammar-text.ts"
import type { Position } from "./compile.ts"

/** The functions whose grammars may be refused for what they were given. */
export const REFUSABLE = ["gen", "json", "recursive", "regex", "rules", "special", "substring"] as const
const REFUSALS: ErrorCode[] = ["invalid-argument", "unsupported", "empty-grammar", "limit"]
/** Of the different grammars in a loop, only the first few are kept. */
const MAX_KEPT = 200

/** `length` counts the characters to underline. */
export type SourceMark = Position & { length?: number }

interface Written {
  node: GrammarNode
  maker: string
  /** Its stack names the call. */
  call: Error
}

export class CellGrammars {
  readonly #written = new Map<string, Written>()
  /** The refusals that the cell has been thrown, and may have caught. */
  readonly #met = new Set<string>()

  note(maker: string, { node }: Grammar): void {
    if (this.#written.size === MAX_KEPT) return
    const key = JSON.stringify(node)
    if (!this.#written.has(key)) this.#written.set(key, { node, maker, call: new Error() })
  }

  met(refusal: EspalierError): void {
    if (this.#met.size < MAX_KEPT) this.#met.add(refusal.message)
  }

  /** Throws if a grammar that the cell has yet to use will be refused by every model. */
  check(): void {
    for (const { node } of this.#written.values()) {
      const refusal = refusalOf(node, () => true)
      // Rules may be refused on their own for what stands around them.
      const isCertain = (node.kind !== "rule" && node.kind !== "rules") || refusal?.code === "empty-grammar"
      if (refusal && isCertain && !this.#met.has(refusal.message)) throw refusal
    }
  }

  /** The place in the cell's source of the grammar that an error refuses, if it is there. */
  markOf(error: unknown, source: string, positionOf: (error: unknown) => Position | undefined): SourceMark | undefined {
    if (error instanceof GrammarTextError) return markInLiteral(error.place, source)
    if (!(error instanceof EspalierError) || !REFUSALS.includes(error.code)) return undefined
    const written = [...this.#written.values()].find(
      ({ node }) => refusalOf(node, () => false)?.message === error.message,
    )
    const position = written && positionOf(written.call)
    return position && { ...position, length: written.maker.length }
  }
}

function refusalOf(node: GrammarNode, isControl: () => boolean): EspalierError | undefined {
  try {
    compile(node, isControl)
    return undefined
  } catch (error) {
    if (error instanceof EspalierError) return error
    throw error
  }
}

/** Finds a grammar's text among the cell's strings, or else the line at fault, since the text may be put together. */
function markInLiteral({ text, start, end }: GrammarTextError["place"], source: string): SourceMark | undefined {
  const lineStart = start > 0 ? text.lastIndexOf("\n", start - 1) + 1 : 0
  const [line] = text.slice(lineStart).split("\n", 1)
  const literals = literalsIn(source)
  for (const [wanted, from] of [[text, 0] as const, [line, lineStart] as const]) {
    for (const { value, offsetOf } of wanted.trim() ? literals : []) {
      const found = value.indexOf(wanted)
      if (found < 0) continue
      const [first, last] = [start, Math.min(end, lineStart + line.length)].map((at) => offsetOf(found + at - from))
      const lines = source.slice(0, first).split("\n")
      return { line: lines.length, column: lines.at(-1)!.length + 1, length: Math.max(last - first, 1) }
    }
  }
  return undefined
}

interface Literal {
  value: string
  /** Where in the source a character of the value is written. */
  offsetOf: (index: number) => number
}

/** Each string and stretch of a template, both as it is read and as `String.raw` reads it. */
function literalsIn(source: string): Literal[] {
  const literals: Literal[] = []
  try {
    for (const token of tokenizer(source, { ecmaVersion: "latest" })) {
      const quote = token.type === tokTypes.string ? 1 : 0
      if (!quote && token.type !== tokTypes.template && token.type !== tokTypes.invalidTemplate) continue
      const from = token.start + quote
      const raw = source.slice(from, token.end - quote)
      const value = (token as { value?: string }).value ?? ""
      literals.push({ value, offsetOf: (index) => from + rawOffset(raw, index) })
      literals.push({ value: raw, offsetOf: (index) => from + index })
    }
  } catch {
    // TypeScript has tokens that JavaScript lacks. The strings before them will have to do.
  }
  return literals
}

function rawOffset(raw: string, index: number): number {
  let read = 0
  for (const { 0: piece, index: at } of raw.matchAll(/\\(?:u\{\w+\}|u\w{4}|x\w\w|\r?\n|[^])|\r\n|[^]/g)) {
    if (read >= index) return at
    if (!/^\\\r?\n/.test(piece)) read += /^\\u\{0*[1-9a-f]\w{4}/i.test(piece) ? 2 : 1
  }
  return raw.length
}
