import { SearchError } from "../engine/search/query.ts"
import { isWebAddress } from "../engine/search/results.ts"

/** The environment: a Worker's variables and secrets, or `process.env`. docs/search.md describes each. */
export interface SearchSettings {
  WIKIPEDIA_API_URL?: string
  SERPER_API_KEY?: string
  BRAVE_API_KEY?: string
  TAVILY_API_KEY?: string
  SEARXNG_URL?: string
  SEARCH_CONTACT?: string
  SEARCH_RATE_LIMIT?: string | number
  SEARCH_TIMEOUT_MS?: string | number
}

type NumberSettingName = "SEARCH_RATE_LIMIT" | "SEARCH_TIMEOUT_MS"

/** An address, or a value for a header. Empty if it is not set. */
export function textSetting(settings: SearchSettings, name: Exclude<keyof SearchSettings, NumberSettingName>): string {
  const value = settings[name]?.trim() ?? ""
  if (!name.endsWith("_URL")) return /^[ -~]*$/.test(value) ? value : malformed(name, "plain ASCII")
  return !value || (isWebAddress(value) && URL.canParse(value)) ? value : malformed(name, "an http or https address")
}

export function numberSetting(settings: SearchSettings, name: NumberSettingName): number | undefined {
  const value = settings[name]
  if (value === undefined || value === "") return undefined
  return Number.isInteger(Number(value)) && Number(value) > 0
    ? Number(value)
    : malformed(name, "a whole number above 0")
}

function malformed(name: string, wanted: string): never {
  throw new SearchError(500, `The setting ${name} must be ${wanted}.`)
}
