import { SearchError } from "../engine/search/query.ts"

/** The environment: a Worker's variables and secrets, or `process.env`. docs/search.md describes each. */
export interface Settings {
  WIKIPEDIA_API_URL?: string
  SERPER_API_KEY?: string
  BRAVE_API_KEY?: string
  TAVILY_API_KEY?: string
  SEARXNG_URL?: string
  SEARCH_CONTACT?: string
  SEARCH_RATE_LIMIT?: string | number
  SEARCH_TIMEOUT_MS?: string | number
}

export function numberSetting(settings: Settings, name: "SEARCH_RATE_LIMIT" | "SEARCH_TIMEOUT_MS"): number | undefined {
  const value = settings[name]
  if (value === undefined || value === "") return undefined
  if (Number.isInteger(Number(value)) && Number(value) > 0) return Number(value)
  throw new SearchError(500, `The server's ${name} must be a whole number above 0.`)
}
