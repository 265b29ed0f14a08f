// A verbatim quote that knows its source. The grammar holds its passages, so a trace alone says where a quote is from.
import { Grammar } from "./grammar.ts"
import { childrenOf, type GrammarNode, type NodeOf, type QuoteChunk, type SourceText } from "./nodes.ts"
import type { SpanOptions } from "./nodes.ts"
import { check, checkOptions, COUNT, fail, oneOf, TEXT, type OptionRule } from "./options.ts"
import { quotableSentencesOf, wordsOf, type TextRange } from "./sentences.ts"

/** What `quote` captures. */
export interface Quote extends SourceText {
  /** `text` is the source's text from `start` to `end`. */
  end: number
}

export interface QuoteOptions extends SpanOptions {
  /** Where a quote may start and end: at a `"word"`, the default, or only at a `"sentence"`. */
  chunk?: QuoteChunk
}

export const QUOTE_CHUNK = oneOf("word", "sentence")

export const PASSAGES: OptionRule = [
  "a list of { source, start, text }, as a search of an index gives",
  (value) => Array.isArray(value) && Array.from(value).every(isSourceText),
]

/**
 * A verbatim quote from one of the passages, captured as `{ text, source, page, start, end }`.
 * @example lm.assistant`It says: "${quote(await docs.search(question), { name: "quote", chunk: "sentence" })}"`
 */
export function quote(passages: readonly SourceText[], options: QuoteOptions = {}): Grammar {
  if (passages instanceof Promise) fail("quote() was given a search that is still under way. Put await before it.")
  check(passages, PASSAGES, "The first argument of quote()")
  if (!passages.some(({ text }) => text.trim())) {
    fail("quote() has no passage to quote from. A search may find nothing, so check its length first.")
  }
  return new Grammar({
    kind: "quote",
    passages: passages.map(placed),
    chunk: "word",
    ...checkOptions("quote", options, { chunk: QUOTE_CHUNK }),
  })
}

/** A quote is one or more of these in a row, with what stands between them. */
export function chunksOf(text: string, chunk: QuoteChunk): TextRange[] {
  return chunk === "word" ? wordsOf(text) : quotableSentencesOf(text)
}

/**
 * The first place from which `grammar` could quote `text` under `name`, and the passage around it. There may be none
 * for a quote that a failed append left unfinished.
 */
export function locateQuote(
  text: string,
  name: string | undefined,
  grammar: GrammarNode,
): { quote: Quote; passage: SourceText } | undefined {
  for (const { passages, chunk } of quotesIn(grammar).filter((node) => node.name === name)) {
    for (const passage of passages.filter((each) => each.text.includes(text))) {
      const chunks = chunksOf(passage.text, chunk)
      const ends = new Set(chunks.map(({ end }) => end))
      const first = chunks.find(({ start }) => ends.has(start + text.length) && passage.text.startsWith(text, start))
      if (!first) continue
      const start = passage.start + first.start
      return { quote: { ...placed({ ...passage, text, start }), end: start + text.length }, passage }
    }
  }
  return undefined
}

function quotesIn(node: GrammarNode): NodeOf<"quote">[] {
  return node.kind === "quote" ? [node] : childrenOf(node).flatMap(quotesIn)
}

/** Only these fields, and no `page` where there is none. */
function placed({ text, source, page, start }: SourceText): SourceText {
  return { text, source, ...(page !== undefined && { page }), start }
}

function isSourceText(value: unknown): boolean {
  const { text, source, page = 1, start } = Object(value) as Record<string, unknown>
  return [text, source].every(TEXT[1]) && [page, start].every(COUNT[1])
}
