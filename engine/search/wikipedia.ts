import { retryAfterSeconds } from "../http/request.ts"
import { pick } from "../json.ts"
import {
  asList,
  successBody,
  requestJson,
  rateLimited,
  unexpectedReply,
  type JsonRequestOptions,
} from "./request-json.ts"
import { MAX_COUNT, SearchError, type Query, type SearchResult } from "./query.ts"
import { cleanText, toResults } from "./results.ts"

export const WIKIPEDIA_API_URL = "https://en.wikipedia.org/w/api.php"

/** Disambiguation pages are dropped, so a few more are asked for to take their places. */
const SPARE_PAGES = 2

const PARAMETERS = {
  action: "query",
  format: "json",
  formatversion: "2",
  // Lets a page of any origin read the reply.
  origin: "*",
  generator: "search",
  gsrwhat: "text",
  prop: "extracts|info|pageprops",
  exintro: "1",
  explaintext: "1",
  exlimit: "max",
  inprop: "url",
  ppprop: "disambiguation",
  redirects: "1",
}

/** Searches any MediaWiki that has the TextExtracts extension. It works from a server and from a page. */
export async function searchWikipedia(
  apiUrl: string,
  { query, count }: Query,
  options: JsonRequestOptions,
): Promise<SearchResult[]> {
  const url = new URL(apiUrl)
  const gsrlimit = String(Math.min(count + SPARE_PAGES, MAX_COUNT))
  for (const [name, value] of Object.entries({ ...PARAMETERS, gsrsearch: query, gsrlimit })) {
    url.searchParams.set(name, value)
  }

  // MediaWiki reports its errors with status 200.
  const reply = await requestJson("Wikipedia", url, options)
  const reason = pick(reply.json, "error", "info") ?? pick(reply.json, "error", "code")
  const body = successBody("Wikipedia", reply, reason)
  if (pick(body, "error", "code") === "ratelimited") throw rateLimited("Wikipedia", retryAfterSeconds(reply.headers))
  if ("error" in body) throw new SearchError(502, `Wikipedia refused the search: ${cleanText(reason, 300)}`)
  if (!("batchcomplete" in body || "query" in body)) throw unexpectedReply("Wikipedia")
  if (/Unrecognized value.*extracts/.test(JSON.stringify(pick(body, "warnings")))) {
    throw new SearchError(502, "This wiki gives no introductions: it needs the TextExtracts extension.")
  }

  const pages = asList("Wikipedia", pick(body, "query", "pages") ?? [])
    .filter((page) => pick(page, "pageprops", "disambiguation") === undefined)
    .sort((a, b) => Number(pick(a, "index")) - Number(pick(b, "index")))
  return toResults(pages, count, { url: "fullurl", snippet: "extract" })
}
