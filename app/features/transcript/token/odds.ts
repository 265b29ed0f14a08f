import type { Candidate, Token } from "../../../../engine/index.ts"
import { spellingOf } from "../spelling.ts"
import type { Entry } from "../timeline.ts"

export interface Odds {
  candidate: Candidate
  /** Its probability as the model gave it, and among the tokens that it could choose from. */
  before: number
  after: number
  /** Where the whole append may end nothing is masked: a token that does not go on with the grammar `ends` it. */
  fate: "allowed" | "masked" | "ends"
  chosen: boolean
  /** It is not among the model's best ten. */
  beyond: boolean
}

/** `logMass` is rounded, so a mask that took less than this cannot be told from none. */
const LEAST_MASKED = 1e-6

/** The model's best ten, then the best allowed tokens beyond them, and the chosen one wherever it stood. */
export function oddsOf(token: Token): Odds[] {
  const { id, logProb, candidates = [], runnersUp = [], logMass = 0 } = token
  const listed = [...candidates, ...runnersUp]
  if (id !== undefined && logProb !== undefined && !listed.some((candidate) => candidate.id === id)) {
    listed.push({ text: spellingOf(token), id, logProb, allowed: true })
  }
  const unmasked = logMass === 0 && listed.some((other) => !other.allowed && Math.exp(other.logProb) > LEAST_MASKED)
  return listed.map((candidate, index) => {
    const fate = candidate.allowed ? "allowed" : unmasked ? "ends" : "masked"
    return {
      candidate,
      before: Math.exp(candidate.logProb),
      after: fate === "masked" ? 0 : Math.min(1, Math.exp(candidate.logProb - logMass)),
      fate,
      chosen: candidate.id === id,
      beyond: index >= candidates.length,
    }
  })
}

/** The token that the model sampled in an entry's place. What a stop left of one has its figures, but not its id. */
export function sampledAt({ token, segment }: Entry): Token {
  if (token.draw !== undefined || token.logProb === undefined) return token
  const isSource = (cut: Token): boolean =>
    cut.logProb === token.logProb && cut.entropy === token.entropy && cut.ms === token.ms
  return segment.dropped.find((dropped) => isSource(dropped.token))?.token ?? token
}
