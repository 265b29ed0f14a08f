// What a trace says of how a span's text came about.
import type { Appended, Origin, Span, Token } from "../program/trace.ts"

/** The first release called a sampled token given or forced where it held nothing but such text. */
export function originOf({ origin, draw }: Token): Origin {
  return draw === undefined ? origin : "generated"
}

/**
 * The tokens that spell a span, each with where it ends in the segment's text. A sampled token that is only held-back
 * text just before the span is among them, since it was the first step of the span's choice.
 */
export function tokensIn({ text, tokens }: Appended, { from, to }: Span): { token: Token; end: number }[] {
  const found = []
  let end = text.length
  for (let index = tokens.length - 1; index >= 0 && end >= from; end -= tokens[index--].text.length) {
    const token = tokens[index]
    const isInside = end > from && end - token.text.length < to
    if (isInside || (end === from && isOnlyHealed(token))) found.push({ token, end })
  }
  return found.reverse()
}

/** Whether the span's `logProb` is that of all its text. It is not where some of that was forced, and so not scored. */
export function isScoredWhole(segment: Appended, span: Span): boolean {
  const tokens = tokensIn(segment, span)
  return tokens.length > 0 && tokens.every(({ token, end }) => token.logProb !== undefined && end > span.from)
}

/** A sampled token that adds nothing to the text that was held back for it, as a lone space does. */
export function isOnlyHealed({ healed, text }: Token): boolean {
  return healed !== undefined && text !== "" && healed >= new TextEncoder().encode(text).length
}
