// The grammars that match a stretch of text.
import { Grammar } from "./grammar.ts"
import type { Pattern, SpanOptions, Stop } from "./nodes.ts"
import { ANY, check, checkOptions, CHUNK, fail, FLAG, TEXT } from "./options.ts"

export interface GenOptions extends SpanOptions {
  /** What the text must match, as a whole. */
  regex?: RegExp | string
  /** Ends the text and is removed from it: a string, a `special()` or a list. `[]` turns off the inferred stop. */
  stop?: string | Grammar | readonly (string | Grammar)[]
  /** Like `stop`, by pattern. */
  stopRegex?: RegExp | string | readonly (RegExp | string)[]
  /** Stops like `stop`, but stays in the text. It is not part of the capture. */
  suffix?: string
  /** `false` leaves the last tokens of the text before it as they are, to show what healing is for. */
  healing?: boolean
}

/**
 * Lets the model write until a stop, its end token or `maxTokens` (500 unless there is a regex).
 * With no stop and no regex, it stops at a quote mark, closing bracket, newline or closing tag that follows it.
 * @example lm.add`The capital is ${gen({ name: "capital", stop: "." })}.`
 */
export function gen(options: GenOptions = {}): Grammar {
  const own = { regex: ANY, stop: ANY, stopRegex: ANY, suffix: TEXT, healing: FLAG }
  const { regex, stop, stopRegex, suffix, ...span } = checkOptions("gen", options, own)
  const stops: Stop[] = [
    ...(suffix ? [{ kind: "text", text: suffix, keep: true } as const] : []),
    ...[stop ?? []].flat().map(toStop),
    ...[stopRegex ?? []].flat().map((pattern): Stop => ({ kind: "regex", pattern: toPattern(pattern) })),
  ]
  return new Grammar({
    kind: "gen",
    ...(regex !== undefined && { pattern: toPattern(regex) }),
    ...((stop !== undefined || stops.length > 0) && { stops }),
    ...span,
  })
}

/**
 * Text that matches a JavaScript regular expression as a whole.
 * @example regex(/\d{4}-\d\d-\d\d/, { name: "date" })
 */
export function regex(pattern: RegExp | string, options: SpanOptions = {}): Grammar {
  return new Grammar({ kind: "regex", pattern: toPattern(pattern), ...checkOptions("regex", options) })
}

export interface SubstringOptions extends SpanOptions {
  /** Where a span may start and end. With `"word"`, the default, punctuation marks are chunks too. */
  chunk?: "word" | "character"
}

/**
 * A non-empty span of `text`, verbatim: a quote that cannot be misquoted.
 * @example lm.add`It says "${substring(article, { name: "quote" })}"`
 */
export function substring(text: string, options: SubstringOptions = {}): Grammar {
  check(text, TEXT, "The text of substring()")
  return new Grammar({
    kind: "substring",
    text,
    chunk: "word",
    ...checkOptions("substring", options, { chunk: CHUNK }),
  })
}

/**
 * One of the model's control tokens, which no string can spell.
 * @example special("<|endoftext|>")
 */
export function special(token: string, options: SpanOptions = {}): Grammar {
  check(token, TEXT, "The token of special()")
  return new Grammar({ kind: "special", token, ...checkOptions("special", options) })
}

/**
 * First in an assistant turn of a reasoning model: lets it think, and closes the thought at `maxTokens` (500).
 * Without it, turns open with thinking off.
 * @example lm.assistant`${think({ maxTokens: 200 })}${gen({ name: "answer" })}`
 */
export function think(options: SpanOptions = {}): Grammar {
  return new Grammar({ kind: "think", ...checkOptions("think", options) })
}

function toPattern(pattern: unknown): Pattern {
  if (pattern instanceof RegExp) return { source: pattern.source, flags: pattern.flags }
  check(pattern, ["a RegExp or a string", TEXT[1]], "A pattern")
  return { source: pattern as string, flags: "" }
}

function toStop(stop: unknown): Stop {
  if (stop instanceof Grammar && stop.node.kind === "special") return { kind: "special", token: stop.node.token }
  if (typeof stop === "string" && stop !== "") return { kind: "text", text: stop }
  return fail("A stop must be a string that is not empty, or a special(). For a pattern, use stopRegex.")
}
