import { afterEach, beforeEach, describe, expect, test, vi } from "vitest"
import { MAX_AGE_MS, MAX_CACHE_SIZE, MAX_ENTRIES } from "./cache.ts"
import { createCache, createClient, endpointSource, type CacheStore, type Query, type SearchRecord } from "./index.ts"
import sample from "./samples/cache-entry-v1.json"
import { standIn, wikiReply } from "./testing/stand-in.ts"

const RESULTS = [{ title: "Tea", url: "https://wiki.test/Tea", snippet: "About Tea." }]

function setUp() {
  const stored = new Map<string, unknown>()
  const store: CacheStore = {
    get: async (key) => stored.get(key),
    set: async (key, entry) => void stored.set(key, entry),
    entries: async () => [...stored],
    delete: async (keys) => keys.forEach((key) => stored.delete(key)),
  }
  const cache = createCache(store)
  const source = vi.fn(async (_: Query) => RESULTS)
  const client = createClient(source, cache)
  const records: SearchRecord[] = []
  const search = (query: unknown, options?: unknown) =>
    client(query, options, { onRecord: (record) => records.push(record) })
  return { stored, store, cache, source, search, records }
}

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: sample.entry.fetchedAt }))
afterEach(() => void vi.useRealTimers())

describe("the cache", () => {
  test("is keyed by provider, query and count, and refresh passes it by", async () => {
    const { search, records, source } = setUp()
    const options = [{}, { count: 5, provider: "wikipedia" }, { count: 2 }, { provider: "tavily" }, { refresh: true }]
    for (const option of options) expect(await search(" tea\n", option)).toEqual(RESULTS)
    await search("tea")
    await search("cake")
    expect(records.map(({ cached }) => cached)).toEqual([false, true, false, false, false, true, false])
    expect(source).toHaveBeenCalledTimes(5)
  })

  test("keeps no failure, and a failed refresh loses nothing", async () => {
    const { search, source, stored, records } = setUp()
    source.mockRejectedValueOnce(new Error("Down."))
    await expect(search("tea")).rejects.toThrow("Down.")
    expect([stored.size, records[0].error]).toEqual([0, "Down."])
    await search("tea")
    source.mockRejectedValue(new Error("Down."))
    await expect(search("tea", { refresh: true })).rejects.toThrow("Down.")
    expect(await search("tea")).toEqual(RESULTS)
  })

  test("keeps nothing of Brave's", async () => {
    const { search, stored } = setUp()
    expect([await search("tea", { provider: "brave" }), stored.size]).toEqual([RESULTS, 0])
  })

  test("reads the kept sample up to the age limit", async () => {
    const { search, stored } = setUp()
    stored.set(sample.key, sample.entry)
    vi.advanceTimersByTime(MAX_AGE_MS)
    expect(await search("espalier")).toEqual(sample.entry.results)
    vi.advanceTimersByTime(1)
    expect(await search("espalier")).toEqual(RESULTS)
  })

  test.each([null, "text", { ...sample.entry, version: 2 }, { ...sample.entry, results: [7] }])(
    "%j is a miss",
    async (entry) => {
      const { search, stored } = setUp()
      stored.set(sample.key, entry)
      expect(await search("espalier")).toEqual(RESULTS)
    },
  )

  test.each([
    ["count", MAX_ENTRIES, ""],
    ["size", 4, "a".repeat(MAX_CACHE_SIZE / 5)],
  ])("drops the oldest entry past its %s limit", async (_, fitting, snippet) => {
    const { cache, stored } = setUp()
    for (let index = 0; index <= fitting; index++) {
      await cache.put(
        { provider: "wikipedia", count: 1, query: `${index}` },
        [{ ...RESULTS[0], snippet }],
        Date.now() + index,
      )
    }
    expect([stored.size, (await cache.list()).at(-1)?.query]).toEqual([fitting, "1"])
    await cache.clear()
    expect(stored.size).toBe(0)
  })

  test("is not needed", async () => {
    const { search, store } = setUp()
    store.get = store.set = () => Promise.reject(new Error("QuotaExceededError"))
    expect(await search("tea")).toEqual(RESULTS)
  })
})

test.each([[7], [""], ["a", null], ["a", { count: "3" }], ["a", { cuont: 3 }], ["a", { provider: "bing" }]])(
  "search(%j, %j) is refused",
  (query, options?) => expect(setUp().search(query, options)).rejects.toMatchObject({ code: "invalid-argument" }),
)

describe("the endpoint", () => {
  const connect = (answer: () => Response) => {
    const requests = standIn(({ url }) =>
      url.startsWith("https://app.test/") ? answer() : Response.json(wikiReply("Tea")),
    )
    return { requests, search: createClient(endpointSource("https://app.test/base/api/search")) }
  }

  test("is asked first", async () => {
    const { search, requests } = connect(() => Response.json({ results: RESULTS }))
    expect(await search("tea & cake")).toEqual(RESULTS)
    expect(requests.map(({ url }) => url)).toEqual([
      "https://app.test/base/api/search?q=tea+%26+cake&count=5&provider=wikipedia",
    ])
  })

  test.each([404, 403, 200])(
    "a static host that answers %i is asked once, and Wikipedia after that",
    async (status) => {
      const { search, requests } = connect(() => new Response("<!doctype html>", { status }))
      expect([await search("tea"), await search("cake")]).toEqual([RESULTS, RESULTS])
      await expect(search("tea", { provider: "brave" })).rejects.toThrow("Brave needs the search function")
      expect(requests.map(({ url }) => new URL(url).host)).toEqual(["app.test", "en.wikipedia.org", "en.wikipedia.org"])
    },
  )

  test("on a static host the page limits its own rate", async () => {
    const { search } = connect(() => new Response("", { status: 404 }))
    for (let count = 0; count < 60; count++) await search("tea")
    await expect(search("tea")).rejects.toThrow("Too many searches.")
  })

  test.each([
    [() => Response.json({ error: "Only this site." }, { status: 403 }), "Only this site."],
    [() => new Response("Bad gateway", { status: 502 }), "The search function answered 502."],
  ])("its failure is passed on, and Wikipedia is not asked", async (answer, message) => {
    const { search, requests } = connect(answer)
    await expect(search("tea")).rejects.toMatchObject({ code: "search", message })
    expect(requests).toHaveLength(1)
  })

  test("Stop ends a search that is under way", async () => {
    const controller = new AbortController()
    standIn(({ signal }) => new Promise((_, reject) => (signal.addEventListener("abort", reject), controller.abort())))
    const search = createClient(endpointSource("https://app.test/api/search"))
    await expect(search("tea", {}, { signal: controller.signal })).rejects.toMatchObject({ code: "aborted" })
  })
})
