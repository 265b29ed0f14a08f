// The function as it is deployed: bundled by wrangler from wrangler.jsonc, and run in workerd.
import { Miniflare, Response } from "miniflare"
import { execFile } from "node:child_process"
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest"
import { wikiReply } from "../engine/search/testing/stand-in.ts"

let folder: string
let worker: Miniflare
let upstream: () => Response | Promise<Response>
let asked: string[]

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "espalier-worker-"))
  const [app, bundle] = [join(folder, "app"), join(folder, "bundle")]
  await mkdir(app)
  await writeFile(join(app, "index.html"), "The app")
  const offline = { WRANGLER_SEND_METRICS: "false", WRANGLER_SEND_ERROR_REPORTS: "false", WRANGLER_HIDE_BANNER: "true" }
  const env = { ...process.env, ...offline, WRANGLER_LOG_PATH: folder }
  const deploy = ["node_modules/wrangler/bin/wrangler.js", "deploy", "--dry-run", "--assets", app, "--outdir", bundle]
  await promisify(execFile)(process.execPath, deploy, { env })

  const config = JSON.parse((await readFile("wrangler.jsonc", "utf8")).replace(/^\s*\/\/.*|,(?=\s*[}\]])/gm, ""))
  worker = new Miniflare({
    cf: false,
    modules: true,
    script: await readFile(join(bundle, "worker.js"), "utf8"),
    compatibilityDate: config.compatibility_date,
    assets: { directory: app, routerConfig: { has_user_worker: true } },
    ratelimits: Object.fromEntries(config.ratelimits.map(({ name, simple }: any) => [name, { simple }])),
    bindings: { WIKIPEDIA_API_URL: "https://wiki.test/api.php", BRAVE_API_KEY: "key" },
    outboundService(request) {
      asked.push(new URL(request.url).host)
      return upstream()
    },
  })
  await worker.ready
})

beforeEach(() => {
  asked = []
  upstream = () => Response.json(wikiReply("Tea", "Cake"))
})

afterAll(async () => {
  await worker?.dispose()
  await rm(folder, { recursive: true, force: true })
})

const get = (path: string, init = {}) => worker.dispatchFetch(`https://app.test${path}`, init)

test("it serves the app and searches beside it", async () => {
  expect(await (await get("/")).text()).toBe("The app")
  const response = await get("/api/search?q=tea&count=1")
  expect(await response.json()).toEqual({
    results: [{ title: "Tea", url: "https://wiki.test/Tea", snippet: "About Tea." }],
  })
  expect([response.headers.get("Cache-Control"), response.headers.get("Access-Control-Allow-Origin")]).toEqual([
    "no-store",
    null,
  ])
  expect(asked).toEqual(["wiki.test"])
})

test("what it refuses reaches no provider", async () => {
  const refused = [
    get("/api/search"),
    get("/api/search?q=a", { headers: { "Sec-Fetch-Site": "cross-site" } }),
    get("/api/other?q=a"),
    get("/api/search?q=a", { method: "POST" }),
  ]
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([400, 403, 404, 405])
  expect(asked).toEqual([])
})

test("a redirect is not followed", async () => {
  upstream = () => new Response(null, { status: 302, headers: { Location: "https://elsewhere.test/" } })
  const response = await get("/api/search?q=a&provider=brave")
  expect([response.status, await response.json(), asked]).toEqual([
    502,
    { error: "Brave answered 302: a redirect, which is not followed." },
    ["api.search.brave.com"],
  ])
})

test("an oversized reply is 502", async () => {
  upstream = () => new Response(" ".repeat(3_000_000))
  expect(await (await get("/api/search?q=a")).json()).toEqual({ error: "Wikipedia answered with more than 2 MiB." })
})

test("Cloudflare's rate limiter ends a flood with 429", async () => {
  const search = () => get("/api/search?q=a", { headers: { "CF-Connecting-IP": "192.0.2.1" } })
  let response = await search()
  // Its window follows the clock, so the count may start again on the way.
  while (response.status === 200 && asked.length < 500) {
    await response.text()
    response = await search()
  }
  expect([response.status, response.headers.get("Retry-After")]).toEqual([429, "60"])
  expect(asked.length).toBeGreaterThanOrEqual(60)
})
