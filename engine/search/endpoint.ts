import { pick } from "../json.ts"
import { asList, successBody, requestJson, type JsonReply } from "./request-json.ts"
import type { SearchSource } from "./client.ts"
import { PROVIDERS, SearchError } from "./query.ts"
import { createRateLimit } from "./rate-limit.ts"
import { cleanText, toResults } from "./results.ts"
import { searchWikipedia, WIKIPEDIA_API_URL } from "./wikipedia.ts"

const SERVICE = "The search function"

/** Longer than the function waits for a provider, so that the function's own timeout error arrives first. */
const TIMEOUT_MS = 30_000

/** Searches through the edge function at `endpoint`. Where the host has none, it asks Wikipedia itself. */
export function endpointSource(endpoint: URL | string): SearchSource {
  const countSearch = createRateLimit()
  let isStaticHost = false

  return async (query, signal) => {
    if (!isStaticHost) {
      const url = new URL(endpoint)
      url.search = new URLSearchParams({ q: query.query, count: `${query.count}`, provider: query.provider }).toString()
      const reply = await requestJson(SERVICE, url, { signal, timeoutMs: TIMEOUT_MS })
      if (!isFromStaticHost(reply)) return toResults(resultsOf(reply), query.count)
      isStaticHost = true
    }
    if (query.provider !== "wikipedia") {
      const { label } = PROVIDERS[query.provider]
      throw new SearchError(400, `${label} needs the search function, and this site has none. Wikipedia works here.`)
    }
    countSearch("page")
    return searchWikipedia(WIKIPEDIA_API_URL, query, { signal })
  }
}

/**
 * For a file that it lacks, a static host says 404 (403, if it is a bucket) or serves the app's page. An outage is
 * not taken for that: queries meant for a private wiki must not go to Wikipedia.
 */
function isFromStaticHost({ status, json }: JsonReply): boolean {
  return status === 404 || (json === undefined && (status === 200 || status === 403))
}

function resultsOf(reply: JsonReply): unknown[] {
  const error = cleanText(pick(reply.json, "error"), 500)
  if (error) throw new SearchError(reply.status, error)
  return asList(SERVICE, pick(successBody(SERVICE, reply), "results"))
}
