// Counted repeats that can split a text in many ways, each beside the same grammar without its counts.
import { type Grammar, json, Matcher, regex, repeat, sequence } from "../../engine/index.ts"
import { clearCaches } from "../../engine/matcher/masks.ts"
import type { Tokenizer } from "../../engine/models/tokenizer.ts"
import { now } from "./clock.ts"

interface Pair {
  counted: Grammar
  free: Grammar
  /** A text that uses up the counts, from words. */
  text(words: string[]): string
}

const WORD = regex(/\S+\s*/)
const hundred = (words: string[]): string => words.slice(0, 100).join(" ")
const lines = (words: string[]): string =>
  Array.from({ length: 30 }, (_, line) => words.slice(10 * line, 10 * line + 10).join(" ")).join("\n")

export const COUNTED: Record<string, Pair> = {
  "100 words, repeat": { counted: repeat(WORD, { max: 100 }), free: repeat(WORD), text: hundred },
  "50 to 100 words, repeat": { counted: repeat(WORD, { min: 50, max: 100 }), free: repeat(WORD), text: hundred },
  "100 words, regex": { counted: regex(/(\S+\s*){1,100}/), free: regex(/(\S+\s*)+/), text: hundred },
  "50 to 100 words, regex": { counted: regex(/(\S+\s*){50,100}/), free: regex(/(\S+\s*)+/), text: hundred },
  "100 words, then a literal": {
    counted: sequence(regex(/(\S+\s*){1,100}/), "\nEnd"),
    free: sequence(regex(/(\S+\s*)+/), "\nEnd"),
    text: hundred,
  },
  "100 words, in JSON": {
    counted: json({ type: "string", pattern: "^(\\S+\\s*){1,100}$" }),
    free: json({ type: "string", pattern: "^(\\S+\\s*)+$" }),
    text: (words) => JSON.stringify(hundred(words)),
  },
  "30 lines of 120, regex": { counted: regex(/(.{1,120}\n?){1,30}/), free: regex(/(.+\n?)+/), text: lines },
  "30 lines of 120, repeat": {
    counted: repeat(regex(/.{1,120}\n?/), { max: 30 }),
    free: repeat(regex(/.+\n?/)),
    text: lines,
  },
  "30 lines of 10 words, regex": {
    counted: regex(/((\S+ ?){1,10}\n?){1,30}/),
    free: regex(/((\S+ ?)+\n?)+/),
    text: lines,
  },
  "30 lines of 10 words, repeat": {
    counted: repeat(sequence(repeat(regex(/\S+ ?/), { min: 1, max: 10 }), regex(/\n?/)), { max: 30 }),
    free: repeat(sequence(repeat(regex(/\S+ ?/), { min: 1 }), regex(/\n?/))),
    text: lines,
  },
}

/** The mean time of a mask and its commit over one answer, in microseconds, from empty caches. */
export function timeAnswer(grammar: Grammar, text: string, tokenizer: Tokenizer): number {
  const tokens = tokenizer.encode(text)
  clearCaches(tokenizer)
  const started = now()
  const matcher = new Matcher(grammar, tokenizer)
  for (const token of tokens) {
    const isAllowed = matcher.mask()[token >>> 5] & (1 << token)
    if (!isAllowed || !matcher.consume(token)) throw new Error(`A token of this text was refused: ${text}`)
  }
  return (now() - started) / tokens.length
}
