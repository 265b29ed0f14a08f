import { decodeHTMLStrict } from "entities/decode"
import { listAt, pick } from "../engine/json.ts"
import {
  asList,
  successBody,
  requestJson,
  rateLimited,
  type JsonRequestOptions,
} from "../engine/search/request-json.ts"
import { PROVIDERS, SearchError, type Provider, type Query, type SearchResult } from "../engine/search/query.ts"
import { MAX_SNIPPET_LENGTH, MAX_TITLE_LENGTH, cleanText, toResults } from "../engine/search/results.ts"
import { searchWikipedia, WIKIPEDIA_API_URL } from "../engine/search/wikipedia.ts"
import { numberSetting, textSetting, type SearchSettings } from "./settings.ts"

/** `setting` is the provider's key or address. */
type ProviderAdapter = (setting: string, query: Query, options: JsonRequestOptions) => Promise<SearchResult[]>

const ADAPTERS = {
  wikipedia: { setting: "WIKIPEDIA_API_URL", search: searchWikipedia },
  serper: { setting: "SERPER_API_KEY", search: searchSerper },
  brave: { setting: "BRAVE_API_KEY", search: searchBrave },
  tavily: { setting: "TAVILY_API_KEY", search: searchTavily },
  searxng: { setting: "SEARXNG_URL", search: searchSearxng },
} as const satisfies Record<Provider, { setting: keyof SearchSettings; search: ProviderAdapter }>

/** Asks the query's provider. Where it goes depends on `settings` alone, never on the query. */
export async function searchProvider(
  settings: SearchSettings,
  query: Query,
  signal?: AbortSignal,
): Promise<SearchResult[]> {
  const { setting, search } = ADAPTERS[query.provider]
  const value = textSetting(settings, setting) || (query.provider === "wikipedia" ? WIKIPEDIA_API_URL : "")
  if (!value) throw new SearchError(400, `${PROVIDERS[query.provider].label} is switched off: ${setting} is not set.`)

  // Wikipedia allows far fewer requests to a client that does not say who runs it.
  const contact = textSetting(settings, "SEARCH_CONTACT")
  const headers = { Accept: "application/json", "User-Agent": contact ? `Espalier (${contact})` : "Espalier" }
  return search(value, query, { signal, headers, timeoutMs: numberSetting(settings, "SEARCH_TIMEOUT_MS") })
}

async function searchSerper(
  key: string,
  { query, count }: Query,
  options: JsonRequestOptions,
): Promise<SearchResult[]> {
  const request = post({ q: query, num: count }, { "X-API-KEY": key }, options)
  const reply = await requestJson("Serper", "https://google.serper.dev/search", request)
  const body = successBody("Serper", reply, withoutKey(key, pick(reply.json, "message")))
  return toResults(asList("Serper", pick(body, "organic") ?? []), count, { url: "link" }).map(withoutMarkup)
}

async function searchBrave(key: string, { query, count }: Query, options: JsonRequestOptions): Promise<SearchResult[]> {
  const parameters = new URLSearchParams({ q: query, count: `${count}`, text_decorations: "false" })
  const url = `https://api.search.brave.com/res/v1/web/search?${parameters}`
  const reply = await requestJson("Brave", url, {
    ...options,
    headers: { ...options.headers, "X-Subscription-Token": key },
  })
  if (reply.status === 429 && !reply.headers.has("Retry-After")) throw rateLimited("Brave", braveWait(reply.headers))
  const body = successBody("Brave", reply, withoutKey(key, pick(reply.json, "error", "detail")))
  const hits = asList("Brave", pick(body, "web", "results") ?? [])
  return toResults(hits, count, { snippet: "description" }).map(withoutMarkup)
}

/**
 * Brave has a window of a second and one of a month. It lists each one's limit, what is left of it, and the seconds
 * until it resets. A limit of 0 means none, so that window is never the one to wait for.
 */
function braveWait(headers: Headers): number | undefined {
  const list = (name: string): number[] => headers.get(`X-RateLimit-${name}`)?.split(",").map(parseFloat) ?? []
  const [limits, left, resets] = [headers.has("X-RateLimit-Limit") ? "Limit" : "Policy", "Remaining", "Reset"].map(list)
  const isLimited = (seconds: number, window: number): boolean => limits[window] !== 0 && Number.isFinite(seconds)
  return (
    resets.findLast((seconds, window) => isLimited(seconds, window) && left[window] === 0) ?? resets.find(isLimited)
  )
}

async function searchTavily(
  key: string,
  { query, count }: Query,
  options: JsonRequestOptions,
): Promise<SearchResult[]> {
  const request = post({ query, max_results: count }, { Authorization: `Bearer ${key}` }, options)
  const reply = await requestJson("Tavily", "https://api.tavily.com/search", request)
  const body = successBody("Tavily", reply, withoutKey(key, pick(reply.json, "detail", "error")))
  return toResults(asList("Tavily", pick(body, "results")), count, { snippet: "content" }).map(withoutMarkup)
}

async function searchSearxng(
  base: string,
  { query, count }: Query,
  options: JsonRequestOptions,
): Promise<SearchResult[]> {
  const url = new URL(base)
  url.pathname = url.pathname.replace(/(\/search)?\/?$/, "/search")
  url.search = new URLSearchParams({ q: query, format: "json" }).toString()
  const reply = await requestJson("SearXNG", url, options)
  const hint = reply.status === 403 ? "add json to search.formats in its settings.yml." : pick(reply.json, "error")
  const body = successBody("SearXNG", reply, hint)

  // With its engines down it reports no hits, and that answer would be cached.
  const results = asList("SearXNG", pick(body, "results"))
  const failures = listAt(body, "unresponsive_engines").map((failure) => listAt(failure).join(": "))
  if (results.length === 0 && failures.length > 0) {
    throw new SearchError(502, `SearXNG's engines failed (${cleanText(failures.join("; "), 300)}).`)
  }
  return toResults(results, count, { snippet: "content" }).map(withoutMarkup)
}

function post(body: object, headers: Record<string, string>, options: JsonRequestOptions): JsonRequestOptions {
  const allHeaders = { ...options.headers, ...headers, "Content-Type": "application/json" }
  return { ...options, method: "POST", headers: allHeaders, body: JSON.stringify(body) }
}

/** A provider may quote a key that it refuses, and its words are passed on to the page. */
function withoutKey(key: string, reason: unknown): unknown {
  return typeof reason === "string" ? reason.replaceAll(key, "[key]") : undefined
}

/** Web engines mark their matches with tags. Only those go: `a < b` and `Array<string>` are text. */
function withoutMarkup({ title, url, snippet }: SearchResult): SearchResult {
  const plain = (html: string): string =>
    decodeHTMLStrict(html.replace(/<\/?(?:b|strong|em|mark|span)(?: [^<>]*)?>/gi, ""))
  return {
    title: cleanText(plain(title), MAX_TITLE_LENGTH),
    url,
    snippet: cleanText(plain(snippet), MAX_SNIPPET_LENGTH),
  }
}
