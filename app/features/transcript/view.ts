import type { Token } from "../../../engine/index.ts"

export type Colouring = "origin" | "probability" | "entropy" | "time"

/** How the transcripts of a cell are shown. */
export interface View {
  colouring: Colouring
  /** Token boundaries and white space, and in the raw prompt ids too. */
  boundaries: boolean
  raw: boolean
  /** The top of the scale of time. */
  slowestMs: number
}

export const DEFAULT_VIEW: View = { colouring: "origin", boundaries: false, raw: false, slowestMs: 1 }

/** The top of the scale of entropy, in nats: an even choice among 55 tokens. */
export const HIGHEST_ENTROPY = 4

/** From 0 to 1: how unlikely, unsure or slow. Undefined for a token with no such measure. */
export function heatOf({ logProb, entropy, ms }: Token, { colouring, slowestMs }: View): number | undefined {
  if (colouring === "probability" && logProb !== undefined) return 1 - Math.exp(logProb)
  if (colouring === "entropy" && entropy !== undefined) return Math.min(1, entropy / HIGHEST_ENTROPY)
  if (colouring === "time" && ms !== undefined) return Math.min(1, ms / slowestMs)
  return undefined
}

/** A round number that all but the slowest twentieth stay under, so that reading a prompt does not flatten the scale. */
export function slowestMsOf(tokens: Token[]): number {
  const times = Float64Array.from(tokens.flatMap(({ ms }) => ms ?? [])).sort()
  const slow = Math.max(1, times[Math.floor((times.length - 1) * 0.95)] ?? 1)
  const power = 10 ** Math.floor(Math.log10(slow))
  return power * ([1, 2, 5].find((step) => step * power >= slow) ?? 10)
}
