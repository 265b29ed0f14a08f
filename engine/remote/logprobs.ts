import type { ServerToken } from "./server.ts"

/** A token as OpenAI reports it, and the others after it. */
export interface Logprob {
  token: string
  logprob: number | null
  top_logprobs?: Logprob[]
}

/** A chunk of a stream may hold several tokens. It is split only where its log probabilities account for its text. */
export function tokensIn(text: string, logprobs: Logprob[] | null | undefined): ServerToken[] {
  if (!text) return []
  if (logprobs?.map(({ token }) => token).join("") !== text) return [{ text }]
  const scored = ({ token, logprob }: Logprob): { text: string; logProb: number } => ({
    text: token,
    logProb: logprob ?? -Infinity,
  })
  return logprobs
    .filter(({ token }) => token)
    .map((entry) => ({ ...scored(entry), best: entry.top_logprobs?.map(scored) }))
}
