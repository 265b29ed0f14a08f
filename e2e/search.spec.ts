// Search from the page, through the edge function, to a real MediaWiki; and the two agents on a real model.
import { expect, type Page } from "@playwright/test"
import { readFileSync } from "node:fs"
import { resolve } from "node:path"
import { preview } from "vite"
import { canRunMediaWiki, startMediaWiki, type MediaWiki } from "./support/mediawiki.ts"
import { allowDownload, MODEL_TIMEOUT, test as base } from "./support/model.ts"
import { cellsOf, linkTo, openCells, outputAt, runAll, runCommand } from "./support/notebook.ts"
import { BUILD_DIR } from "./support/settings.ts"
import { startStaticHost } from "./support/static-host.ts"

const test = base.extend<object, { wiki: MediaWiki }>({
  wiki: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, provide) => {
      const wiki = await startMediaWiki()
      await provide(wiki)
      await wiki.close()
    },
    { scope: "worker", timeout: 600_000 },
  ],
  // `npm run preview`, with the function pointed at that wiki.
  async baseURL({ wiki }, provide) {
    process.env.WIKIPEDIA_API_URL = wiki.apiUrl
    const server = await preview({ build: { outDir: resolve(BUILD_DIR) }, preview: { host: "127.0.0.1", port: 0 } })
    delete process.env.WIKIPEDIA_API_URL
    await provide(server.resolvedUrls!.local[0])
    await server.close()
  },
})

test.skip(!canRunMediaWiki(), "MediaWiki is set up from Debian's packages, and installing PHP needs root.")

function watchSearches(page: Page): string[] {
  const queries: string[] = []
  page.on("request", (request) => {
    const { pathname, searchParams } = new URL(request.url())
    if (pathname.endsWith("/api/search")) queries.push(searchParams.get("q")!)
  })
  return queries
}

test("a search shows its sources, is answered from the cache after that, and can be refreshed or cleared", async ({
  page,
  context,
  wiki,
}) => {
  const queries = watchSearches(page)
  const output = outputAt(page, 0)
  await openCells(page, `const [first] = await search("Bernoulli numbers"); "Ends: " + first.snippet.slice(-18)`)
  await runAll(page)
  await expect(output).toContainText("Ends: Bernoulli numbers.")
  await expect(output).toContainText("fetched in")
  const address = new URL("index.php/Ada_Lovelace", wiki.apiUrl).href
  await expect(output.getByRole("link", { name: "Ada Lovelace" })).toHaveAttribute("href", address)

  await page.reload()
  await runAll(page)
  await expect(output).toContainText("from the cache")
  await expect(output).toContainText("Ends: Bernoulli numbers.")
  expect(queries).toHaveLength(1)

  await runCommand(page, "Settings")
  const refreshed = page.waitForResponse(/api\/search/)
  await page.getByRole("button", { name: "Refresh Bernoulli numbers" }).click()
  expect((await refreshed).status()).toBe(200)
  await expect(page.locator(".search-settings")).toHaveAttribute("aria-busy", "false")
  await page.getByRole("button", { name: "Clear saved searches" }).click()
  await expect(page.getByText("No saved searches.")).toBeVisible()
  await page.keyboard.press("Escape")
  await runAll(page)
  await expect(output).toContainText("fetched in")
  expect(queries).toHaveLength(3)

  await context.setOffline(true)
  await runAll(page)
  await expect(output).toContainText("from the cache")
})

test("markup in a result stays text, no hits is no error, and a failure names its cause", async ({ page }) => {
  await openCells(
    page,
    `await search("script element"); undefined`,
    `"Hits: " + (await search("xylophone")).length`,
    `await search("tea", { provider: "tavily" }).catch((error) => "Code: " + error.code)`,
  )
  await runAll(page)
  await expect(outputAt(page, 0)).toContainText("<script>alert(1)</script>")
  await expect(outputAt(page, 1)).toContainText("Hits: 0")
  await expect(outputAt(page, 2)).toContainText("Tavily is switched off: TAVILY_API_KEY is not set.")
  await expect(outputAt(page, 2)).toContainText("Code: search")
})

test("on a static host the page asks Wikipedia itself", async ({ page, wiki }) => {
  const host = await startStaticHost()
  try {
    await page.route("https://en.wikipedia.org/**", async (route) => {
      const response = await fetch(wiki.apiUrl + new URL(route.request().url()).search)
      // The page may read the reply only if MediaWiki itself allows it.
      const headers = { "Access-Control-Allow-Origin": response.headers.get("Access-Control-Allow-Origin") ?? "null" }
      await route.fulfill({ headers, body: await response.text() })
    })
    await page.goto(new URL(linkTo(`await search("Øresund")`), host.url).href)
    await runAll(page)
    await expect(outputAt(page, 0).getByRole("link", { name: "Øresund Bridge" })).toBeVisible()
  } finally {
    await host.close()
  }
})

test("both example agents run to an answer on a real model", { tag: "@slow" }, async ({ page, realModel: _ }) => {
  const [chatbot, agent] = ["search-chatbot", "react-agent"].map((name) =>
    readFileSync(`public/examples/${name}.ts`, "utf8"),
  )
  const report = `JSON.stringify([chat, lm].map((state) => state.get("answer").trim().length > 0))`
  await page.goto(linkTo([chatbot, agent.slice(agent.indexOf("// %%")), `// %%\n${report}`].join("\n")))
  await runAll(page)
  await allowDownload(page)
  await expect(cellsOf(page).last().locator(".cell-result")).toContainText("[true,true]", {
    timeout: 2 * MODEL_TIMEOUT,
  })
})
