import type { ServerToken } from "./server.ts"

/** A token and its likeliest alternatives, as OpenAI reports them. */
export interface LogprobEntry {
  token: string
  logprob: number | null
  top_logprobs?: LogprobEntry[]
}

/** A chunk of a stream may hold several tokens. It is split only where its log probabilities account for its text. */
export function tokensIn(text: string, logprobs: LogprobEntry[] | null | undefined): ServerToken[] {
  if (!text) return []
  if (logprobs?.map(({ token }) => token).join("") !== text) return [{ text }]
  const scored = ({ token, logprob }: LogprobEntry): { text: string; logProb: number } => ({
    text: token,
    logProb: logprob ?? -Infinity,
  })
  return logprobs
    .filter(({ token }) => token)
    .map((entry) => ({ ...scored(entry), best: entry.top_logprobs?.map(scored) }))
}
