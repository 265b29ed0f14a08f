import { EspalierError } from "../errors.ts"

export interface SearchResult {
  title: string
  /** An http or https address. */
  url: string
  /** Plain text. From Wikipedia, the article's introduction. */
  snippet: string
}

export interface SearchOptions {
  /** The most results to return, from 1 to 20. 5 by default. */
  count?: number
  /** Wikipedia by default. The others must be switched on at the server. */
  provider?: Provider
  /** Asks the provider even if the cache has an answer. */
  refresh?: boolean
}

/** Searches Wikipedia, or the web. No hits is an empty list. */
export type Search = (query: string, options?: SearchOptions) => Promise<SearchResult[]>

export type Provider = "wikipedia" | "serper" | "brave" | "tavily" | "searxng"

/** `storable` is false where the provider's terms forbid keeping its results. */
export const PROVIDERS: Record<Provider, { label: string; storable: boolean }> = {
  wikipedia: { label: "Wikipedia", storable: true },
  serper: { label: "Serper", storable: true },
  brave: { label: "Brave", storable: false },
  tavily: { label: "Tavily", storable: true },
  searxng: { label: "SearXNG", storable: true },
}

/** Wikipedia's own bounds, which are the tightest among the providers. */
export const MAX_QUERY_LENGTH = 300
export const MAX_COUNT = 20

/** A search that has been checked, with its defaults filled in. */
export interface Query {
  query: string
  count: number
  provider: Provider
}

/** Checks a search from any source: a cell, a port or a URL. */
export function checkQuery(text: unknown, options: unknown = {}): Query & { refresh: boolean } {
  if (typeof text !== "string" || text.trim() === "") refuse("A search needs a query: text that is not empty.")
  const query = text.trim().replace(/\s+/g, " ")
  if (query.length > MAX_QUERY_LENGTH) {
    refuse(`A query may have ${MAX_QUERY_LENGTH} characters, and this one has ${query.length}.`)
  }
  if (typeof options !== "object" || options === null) refuse("The options of search() must be an object.")

  const { count = 5, provider = "wikipedia", refresh = false, ...others } = options as Record<string, unknown>
  const [other] = Object.keys(others)
  if (other !== undefined) refuse(`search() has no option "${other.slice(0, 40)}". It has count, provider, refresh.`)
  if (typeof count !== "number" || !Number.isInteger(count) || count < 1 || count > MAX_COUNT) {
    refuse(`The count must be a whole number from 1 to ${MAX_COUNT}.`)
  }
  if (!isProvider(provider)) refuse(`The provider must be one of ${Object.keys(PROVIDERS).join(", ")}.`)
  if (typeof refresh !== "boolean") refuse("refresh must be true or false.")
  return { query, count, provider, refresh }
}

export function isProvider(name: unknown): name is Provider {
  return typeof name === "string" && Object.hasOwn(PROVIDERS, name)
}

/** A search that was well formed, and failed. */
export class SearchError extends EspalierError {
  /** What the edge function answers with. */
  readonly status: number
  /** In seconds, with status 429. */
  readonly retryAfter?: number

  constructor(status: number, message: string, retryAfter?: number) {
    super("search", message)
    this.status = status
    this.retryAfter = retryAfter
  }
}

function refuse(message: string): never {
  throw new EspalierError("invalid-argument", message)
}
