import { describe, expect, onTestFinished, test, vi } from "vitest"
import { MAX_REPLY_BYTES } from "../engine/search/request-json.ts"
import { MAX_SNIPPET_LENGTH, MAX_TITLE_LENGTH } from "../engine/search/results.ts"
import { standIn, wikiReply } from "../engine/search/testing/stand-in.ts"
import { directSearch } from "./direct.ts"
import { handleSearch, type WorkerEnvironment } from "./handler.ts"

const KEY = "secret-key"
const ALL = { SERPER_API_KEY: KEY, BRAVE_API_KEY: KEY, TAVILY_API_KEY: KEY, SEARXNG_URL: "https://searx.test/x/" }

async function get(
  query: string,
  environment: WorkerEnvironment = ALL,
  init?: RequestInit,
  client: string = crypto.randomUUID(),
) {
  const response = await handleSearch(new Request(`https://app.test/api/search?${query}`, init), environment, client)
  return { status: response.status, retryAfter: response.headers.get("Retry-After"), ...(await response.json()) }
}

const hit = { title: "Tea &amp; <b>cake</b>", text: "<strong>Tea</strong> isn&#x27;t a < b.", url: "https://tea.test/" }

describe.each([
  {
    provider: "serper",
    sent: ["POST https://google.serper.dev/search", "X-API-KEY", KEY, '{"q":"tea time","num":1}'],
    found: { organic: [{ title: hit.title, link: hit.url, snippet: hit.text }, { link: "https://more.test/" }] },
    empty: { searchParameters: {} },
    refusal: [400, { message: `Not enough credits: ${KEY}` }, "Serper answered 400: Not enough credits: [key]"],
  },
  {
    provider: "brave",
    sent: [
      "GET https://api.search.brave.com/res/v1/web/search?q=tea+time&count=1&text_decorations=false",
      "X-Subscription-Token",
      KEY,
      "",
    ],
    found: { web: { results: [{ title: hit.title, url: hit.url, description: hit.text }] } },
    empty: { type: "search" },
    refusal: [422, { error: { detail: `${KEY} is invalid.` } }, "Brave answered 422: [key] is invalid."],
  },
  {
    provider: "tavily",
    sent: [
      "POST https://api.tavily.com/search",
      "Authorization",
      `Bearer ${KEY}`,
      '{"query":"tea time","max_results":1}',
    ],
    found: { results: [{ title: hit.title, url: hit.url, content: hit.text }] },
    empty: { results: [] },
    refusal: [432, { detail: { error: "Over the plan's limit." } }, "Tavily answered 432: Over the plan's limit."],
  },
  {
    provider: "searxng",
    sent: ["GET https://searx.test/x/search?q=tea+time&format=json", "Accept", "application/json", ""],
    found: { results: [{ url: "javascript:void 0" }, null, { title: hit.title, url: hit.url, content: hit.text }] },
    empty: { results: [], unresponsive_engines: [] },
    refusal: [403, "Forbidden", "SearXNG answered 403: add json to search.formats in its settings.yml."],
  },
] as const)("$provider", ({ provider, sent, found, empty, refusal }) => {
  const query = `q=tea+time&count=1&provider=${provider}`

  test("is asked in its own form, and its results become plain text", async () => {
    const requests = standIn(() => Response.json(found))
    expect((await get(query)).results).toEqual([{ title: "Tea & cake", url: hit.url, snippet: "Tea isn't a < b." }])
    const [request] = requests
    expect([`${request.method} ${request.url}`, sent[1], request.headers.get(sent[1]), await request.text()]).toEqual(
      sent,
    )
  })

  test("no hits is an empty list", async () => {
    standIn(() => Response.json(empty))
    expect(await get(query)).toMatchObject({ status: 200, results: [] })
  })

  test("a refusal is 502 with its cause, and without the key", async () => {
    standIn(() => Response.json(refusal[1], { status: refusal[0] }))
    expect(await get(query)).toMatchObject({ status: 502, error: refusal[2] })
  })

  test("is off until it is set up", async () => {
    const requests = standIn(() => Response.json(found))
    expect(await get(query, {})).toMatchObject({
      status: 400,
      error: expect.stringMatching(/switched off: \w+ is not set/),
    })
    expect(requests).toEqual([])
  })
})

test.each([
  ["0, 900", "1, 2000", "1"],
  ["0, 0", "1, 2000", "86400"],
  ["0, 0", "50, 0", "1"],
  ["1, 0", "50, 0", "1"],
])("with %s of Brave's %s requests left, the wait is %s s", async (left, limit, retryAfter) => {
  const headers = { "X-RateLimit-Limit": limit, "X-RateLimit-Remaining": left, "X-RateLimit-Reset": "1, 86400" }
  standIn(() => new Response("", { status: 429, headers }))
  expect(await get("q=a&provider=brave")).toMatchObject({ status: 429, retryAfter })
})

test("SearXNG with its engines down has failed, not found nothing", async () => {
  standIn(() => Response.json({ results: [], unresponsive_engines: [["bing", "timeout"]] }))
  expect(await get("q=a&provider=searxng")).toMatchObject({
    status: 502,
    error: "SearXNG's engines failed (bing: timeout).",
  })
})

describe("wikipedia", () => {
  test("is the default, ranked by index, without disambiguation pages", async () => {
    const reply: any = wikiReply("Mercury", "Planet", "Metal", "God")
    reply.query.pages.at(-1).pageprops = { disambiguation: "" }
    const requests = standIn(() => Response.json(reply))
    const { results } = await get("q=mercury%26action%3Dedit&count=2", { SEARCH_CONTACT: "ops@app.test" })
    expect(results.map(({ title }: any) => title)).toEqual(["Planet", "Metal"])
    const { host, searchParams } = new URL(requests[0].url)
    expect([host, searchParams.getAll("action"), searchParams.get("gsrsearch")]).toEqual([
      "en.wikipedia.org",
      ["query"],
      "mercury&action=edit",
    ])
    expect(requests[0].headers.get("User-Agent")).toBe("Espalier (ops@app.test)")
  })

  test.each([
    [wikiReply(), { status: 200, results: [] }],
    [{ error: { code: "busy", info: "Too busy." } }, { status: 502, error: "Wikipedia refused the search: Too busy." }],
    [{ error: { code: "ratelimited" } }, { status: 429, retryAfter: "60" }],
    [
      { batchcomplete: true, warnings: { query: { warnings: 'Unrecognized value for parameter "prop": extracts' } } },
      { status: 502, error: expect.stringContaining("TextExtracts") },
    ],
    [{ unrelated: true }, { status: 502 }],
  ])("%j", async (body, expected) => {
    standIn(() => Response.json(body))
    expect(await get("q=a")).toMatchObject(expected)
  })

  test("a snippet past the limit is cut, visibly, between characters", async () => {
    const extracts = ["a".repeat(MAX_SNIPPET_LENGTH), "🦀".repeat(MAX_SNIPPET_LENGTH / 2) + "b"]
    standIn(() => Response.json({ query: { pages: extracts.map((extract) => ({ extract, fullurl: hit.url })) } }))
    const { results } = await get("q=a")
    expect(results.map(({ snippet }: any) => snippet)).toEqual([
      extracts[0],
      "🦀".repeat(MAX_SNIPPET_LENGTH / 2 - 1) + "…",
    ])
  })

  test("so is a title", async () => {
    standIn(() => Response.json(wikiReply("a".repeat(MAX_TITLE_LENGTH), "a".repeat(MAX_TITLE_LENGTH + 1))))
    expect((await get("q=a")).results.map(({ title }: any) => title.slice(MAX_TITLE_LENGTH - 1))).toEqual(["a", "…"])
  })

  test("a program searches without the handler", async () => {
    standIn(() => Response.json(wikiReply("Tea")))
    expect(await directSearch({})("tea")).toEqual([
      { title: "Tea", url: "https://wiki.test/Tea", snippet: "About Tea." },
    ])
  })
})

describe.each(["wikipedia", "serper", "brave", "tavily", "searxng"])("when %s goes wrong", (provider) => {
  const query = `q=a&provider=${provider}`

  test.each([
    [
      "is limited",
      () => new Response("", { status: 429, headers: { "Retry-After": "7" } }),
      { status: 429, retryAfter: "7" },
    ],
    ["is down", () => new Response("<h1>Oops</h1>", { status: 503 }), { status: 502 }],
    ["sends a page", () => new Response("<h1>Hello</h1>"), { status: 502 }],
    ["sends null", () => Response.json(null), { status: 502 }],
    [
      "sends hits that are no list",
      () => Response.json({ query: { pages: "a" }, organic: "a", web: { results: "a" }, results: "a" }),
      { status: 502 },
    ],
    [
      "is unreachable",
      () => Promise.reject(new TypeError(KEY)),
      { status: 502, error: expect.stringMatching(/^\w+ could not be reached.$/) },
    ],
  ])("it %s", async (_, answer, expected) => {
    standIn(answer)
    expect(await get(query)).toMatchObject(expected)
  })

  test("it never answers", async () => {
    standIn(({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject)))
    expect(await get(query, { ...ALL, SEARCH_TIMEOUT_MS: "1" })).toMatchObject({ status: 504 })
  })
})

describe("limits", () => {
  test.each([
    ["", 400],
    ["q=+", 400],
    [`q=${"a".repeat(300)}`, 200],
    [`q=${"a".repeat(301)}`, 400],
    ["q=a&count=&provider=", 200],
    ["q=a&count=20", 200],
    ...["0", "21", "1.5", "-1", "0x2", "many"].map((count) => [`q=a&count=${count}`, 400] as const),
    ["q=a&provider=constructor", 400],
  ] as const)("?%s is %i", async (query, status) => {
    const requests = standIn(() => Response.json(wikiReply()))
    expect([(await get(query)).status, requests.length]).toEqual([status, status === 200 ? 1 : 0])
  })

  test.each([
    [{ "Sec-Fetch-Site": "same-origin", Origin: "https://app.test" }, 200],
    [{ "Sec-Fetch-Site": "none" }, 200],
    [{ Referer: "https://app.test/notebook" }, 200],
    [{ "Sec-Fetch-Site": "cross-site" }, 403],
    [{ "Sec-Fetch-Site": "same-site" }, 403],
    [{ Origin: "https://app.test.other.test" }, 403],
    [{ Origin: "null" }, 403],
    [{ Referer: "https://other.test/" }, 403],
  ])("a request with %j is %i", async (headers, status) => {
    standIn(() => Response.json(wikiReply()))
    expect((await get("q=a", ALL, { headers })).status).toBe(status)
  })

  test("a reply may be as large as the limit and no larger", async () => {
    const sizes = [MAX_REPLY_BYTES, MAX_REPLY_BYTES + 1]
    standIn(() => new Response(JSON.stringify(wikiReply()).padEnd(sizes.shift()!)))
    expect((await get("q=a")).status).toBe(200)
    expect(await get("q=a")).toMatchObject({ status: 502, error: "Wikipedia answered with more than 2 MiB." })
  })

  test("a provider has ten seconds in all, however steadily it trickles", async () => {
    vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] })
    onTestFinished(() => void vi.useRealTimers())
    standIn(({ signal }) => {
      const start = (body) => signal.addEventListener("abort", () => body.error(signal.reason))
      const pull = (body) =>
        new Promise((resolve) => setTimeout(resolve, 900)).then(() => body.enqueue(Uint8Array.of(32)))
      return new Response(new ReadableStream({ start, pull }))
    })
    let reply
    void get("q=a").then((value) => (reply = value))
    await vi.advanceTimersByTimeAsync(9_999)
    expect(reply).toBeUndefined()
    await vi.advanceTimersByTimeAsync(1)
    await vi.waitFor(() => expect(reply).toMatchObject({ status: 504, error: "Wikipedia did not answer in 10 s." }))
  })

  test("each client has 60 searches a minute", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 120_000 })
    onTestFinished(() => void vi.useRealTimers())
    standIn(() => Response.json(wikiReply()))
    for (let count = 0; count < 60; count++) expect((await get("q=a", {}, {}, "busy")).status).toBe(200)
    vi.advanceTimersByTime(45_000)
    expect(await get("q=a", {}, {}, "busy")).toMatchObject({ status: 429, retryAfter: "15" })
    expect((await get("q=a", {}, {}, "quiet")).status).toBe(200)
    expect((await get("q=a", { SEARCH_RATE_LIMIT: "61" }, {}, "busy")).status).toBe(200)
    vi.advanceTimersByTime(15_000)
    expect((await get("q=a", {}, {}, "busy")).status).toBe(200)
  })

  test.each([{ WIKIPEDIA_API_URL: "wiki.test" }, { SEARCH_RATE_LIMIT: "lots" }, { SEARCH_CONTACT: "Łucja" }])(
    "%j is named as a mistake",
    async (settings) => {
      standIn(() => Response.json(wikiReply()))
      expect(await get("q=a", settings)).toMatchObject({
        status: 500,
        error: expect.stringContaining(Object.keys(settings)[0]),
      })
    },
  )
})
