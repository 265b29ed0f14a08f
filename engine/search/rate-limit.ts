import { SearchError } from "./query.ts"

const SEARCHES_A_MINUTE = 60
const WINDOW_MS = 60_000

/** Counts searches by client, in fixed windows of a minute. The function that it returns throws past `limit`. */
export function createRateLimit(): (client: string, limit?: number) => void {
  const counts = new Map<string, number>()
  let windowEnd = 0
  return (client, limit = SEARCHES_A_MINUTE) => {
    const now = Date.now()
    if (now >= windowEnd) {
      counts.clear()
      windowEnd = now + WINDOW_MS
    }
    const count = counts.get(client) ?? 0
    if (count >= limit) throw tooManySearches(Math.ceil((windowEnd - now) / 1000))
    counts.set(client, count + 1)
  }
}

export function tooManySearches(seconds: number): SearchError {
  return new SearchError(429, `Too many searches. Try again in ${seconds} s.`, seconds)
}
