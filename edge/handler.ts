import { EspalierError } from "../engine/errors.ts"
import { checkQuery, SearchError } from "../engine/search/query.ts"
import { createRateLimit, tooManySearches } from "../engine/search/rate-limit.ts"
import { searchProvider } from "./providers.ts"
import { numberSetting, type SearchSettings } from "./settings.ts"

export const ROUTE = "/api/search"

export interface WorkerEnvironment extends SearchSettings {
  /** Cloudflare's counter, which its isolates share. Without it, each process counts for itself. */
  RATE_LIMITER?: { limit(options: { key: string }): Promise<{ success: boolean }> }
}

const countSearch = createRateLimit()

/** `GET /api/search?q=&count=&provider=` answers `{ results }` or `{ error }`. `client` is the caller's address. */
export async function handleSearch(
  request: Request,
  environment: WorkerEnvironment,
  client: string,
): Promise<Response> {
  const { pathname, searchParams } = new URL(request.url)
  if (pathname !== ROUTE) return reply(404, { error: "Not found." })
  if (request.method !== "GET") return reply(405, { error: "Only GET is allowed." }, { Allow: "GET" })
  if (isFromAnotherSite(request)) return reply(403, { error: "Only this site's own pages may search here." })

  try {
    const count = searchParams.get("count")
    const query = checkQuery(searchParams.get("q"), {
      count: count ? (/^\d+$/.test(count) ? Number(count) : NaN) : undefined,
      provider: searchParams.get("provider") || undefined,
    })
    await limitRate(environment, client)
    return reply(200, { results: await searchProvider(environment, query, request.signal) })
  } catch (error) {
    if (!(error instanceof EspalierError)) throw error
    if (!(error instanceof SearchError)) return reply(400, { error: error.message })
    return reply(
      error.status,
      { error: error.message },
      error.retryAfter ? { "Retry-After": `${error.retryAfter}` } : {},
    )
  }
}

/** Browsers say where a request comes from, and a page cannot forge that. Other clients meet only the rate limit. */
function isFromAnotherSite({ headers, url }: Request): boolean {
  const site = headers.get("Sec-Fetch-Site")
  if (site && site !== "same-origin" && site !== "none") return true
  // Over plain http there is no Sec-Fetch-Site, and a request made by an <img> has no Origin.
  const page = headers.get("Origin") ?? (site ? null : headers.get("Referer"))
  return page !== null && !(URL.canParse(page) && new URL(page).host === new URL(url).host)
}

async function limitRate(environment: WorkerEnvironment, client: string): Promise<void> {
  if (!environment.RATE_LIMITER) return countSearch(client, numberSetting(environment, "SEARCH_RATE_LIMIT"))
  const { success } = await environment.RATE_LIMITER.limit({ key: client })
  if (!success) throw tooManySearches(60)
}

function reply(status: number, body: object, headers: Record<string, string> = {}): Response {
  // The page has the only cache, since it knows which results may be kept.
  const fixed = { "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff" }
  return Response.json(body, { status, headers: { ...fixed, ...headers } })
}
