import type { Appended, Token, TokenDelta } from "../program/trace.ts"

/** A segment without its first `streamed` tokens, which the receiver has already. */
export interface Abridged {
  segment: Appended
  streamed: number
}

/** The sum of an append's deltas. With one at each end of a port, a long segment need not cross it a second time. */
export class StreamedTokens implements TokenDelta {
  /** How many of the parent's tokens are taken back. */
  retract = 0
  readonly tokens: Token[] = []

  apply(delta: TokenDelta): void {
    this.retract += Math.max(0, delta.retract - this.tokens.length)
    this.tokens.length = Math.max(0, this.tokens.length - delta.retract)
    for (const token of delta.tokens) this.tokens.push(token)
  }

  abridge(segment: Appended): Abridged {
    const differing = segment.tokens.findIndex((token, index) => !isSame(token, this.tokens[index]))
    const streamed = differing < 0 ? segment.tokens.length : differing
    return { segment: { ...segment, tokens: segment.tokens.slice(streamed) }, streamed }
  }

  complete({ segment, streamed }: Abridged): Appended {
    return { ...segment, tokens: this.tokens.slice(0, streamed).concat(segment.tokens) }
  }
}

/** For plain JSON. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false
  const keys = Object.keys(a) as (keyof object)[]
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && isSame(a[key], b[key]))
}
