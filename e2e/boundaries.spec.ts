// What docs/security.md promises. The servers here are the tests' own, on loopback.
import { test as base, expect, type Page } from "@playwright/test"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { gunzipSync, gzipSync } from "node:zlib"
import { createServer } from "vite"
import { startStandIn } from "../engine/remote/testing/stand-in.ts"
import { startWitness } from "./support/loopback.ts"
import { presetModels, untilIdle } from "./support/model.ts"
import { linkTo, openCells, outputAt, runAll, runCommand } from "./support/notebook.ts"
import { BUILD_DIR } from "./support/settings.ts"
import { startStaticHost } from "./support/static-host.ts"
import { downloadOf, openLibrary, retitle, sampleOf, titleOf } from "./support/storage.ts"

const KEY = "sk-for-the-page-alone"

const test = base.extend<{ witness: Awaited<ReturnType<typeof startWitness>> }>({
  // oxlint-disable-next-line no-empty-pattern
  async witness({}, provide) {
    const witness = await startWitness()
    await provide(witness)
    witness.close()
  },
})

/** Sets the page to a model on a server that always says `reply`. */
async function useServer(page: Page, reply: string[]) {
  const server = await startStandIn("openai", () => reply)
  page.on("close", server.close)
  await presetModels(page, { choice: { kind: "server", name: "big" }, server: { url: server.url, key: KEY } })
  return server
}

test.describe("with the content security policy out of the way", () => {
  test.use({ bypassCSP: true })

  const markupFor = (url: string) =>
    `"'></textarea></title></style><img data-live src=${url} onerror=alert(1)><script data-live>alert(2)</script>`

  const expectInert = (page: Page) =>
    expect(page.locator("[data-live], [onerror], a[href]:not([href^=http], [href^='#'], [href^=mailto])")).toHaveCount(
      0,
    )

  async function expectInertExport(page: Page, markup: string) {
    const [download] = await Promise.all([page.waitForEvent("download"), runCommand(page, "HTML page")])
    const path = test.info().outputPath("exported.html")
    await download.saveAs(path)
    await page.goto(pathToFileURL(path).href)
    await expect(page.locator(".output").first()).toContainText(markup)
    await expectInert(page)
  }

  test("markup in every text of a link and its recording stays text", async ({ page, witness }) => {
    const markup = markupFor(witness.url)
    const texts = new Set(["text", "raw", "bytes", "heldBack", "stopText", "name", "label", "source", "model"])
    const recorded = gunzipSync(
      Buffer.from(sampleOf("app/stores/storage/samples/link-v1.txt").split("run1=")[1], "base64url"),
    )
    const recording = JSON.parse(String(recorded), (key, value) => (texts.has(key) ? markup : value))
    const results = ["javascript:alert(1)", "data:text/html,x", markup].map((url) => ({
      title: markup,
      url,
      snippet: markup,
    }))
    const record = { query: markup, provider: markup, count: 3, results, cached: false, fetchedAt: 0, ms: 0 }
    const outputs = [
      { type: "log", level: "log", text: markup },
      { type: "value", text: markup, json: { [markup]: [markup] } },
      { type: "input", name: markup, kind: "string", value: markup },
      { type: "ask", label: markup, answer: `${markup}!` },
      { type: "search", query: markup, record },
      { type: "error", name: markup, message: markup, line: 1 },
    ]
    for (const { segment } of recording.nodes) for (const span of segment.spans) span.name = markup
    recording.runs[1].outputs.push(...outputs.map((output) => ({ ...output, after: 0 })))
    const prose = [
      markup,
      `![a](${witness.url}) [b](javascript:alert(1)) [c][d] <javascript:alert(1)> [e](java&#115;cript:alert(1))`,
      "[d]: data:text/html,x",
      `![f](data:image/svg+xml;base64,AA) &lt;img data-live&gt; \`${markup}\``,
      `| ${markup} |\n| - |`,
      `\`\`\`ts\n${markup}\n\`\`\``,
    ]
    const header = `// espalier notebook v1\n// title: ${markup}\n// model: ${markup}`
    const notebook = `${header}\n// %% [markdown]\n${prose.join("\n\n")}\n// %%\n${JSON.stringify(markup)}\n// %% [handlebars] ${markup}\n${markup}`
    await page.goto(`${linkTo(notebook)}&run1=${gzipSync(JSON.stringify(recording)).toString("base64url")}`)

    const output = outputAt(page, 2)
    await expect(titleOf(page)).toHaveValue(markup)
    await expect(output.locator(".search-sources li")).toHaveCount(3)
    await output.getByRole("button", { name: "Details" }).click()
    await expect(output.getByRole("table", { name: "Captures" })).toContainText(markup)
    await output.locator(".token[data-origin=generated]").first().click()
    await expect(output.getByRole("table", { name: "Candidates" })).toBeVisible()
    await expectInert(page)

    await retitle(page, `${markup}.`)
    await expect(await openLibrary(page)).toContainText(markup)
    await expectInert(page)
    await page.keyboard.press("Escape")
    await expectInertExport(page, markup)
    expect(witness.connections()).toBe(0)

    // As HTML it would have been caught, by both checks.
    await page.evaluate((html) => document.body.insertAdjacentHTML("beforeend", html), markup)
    await expect(page.locator("[data-live]")).toHaveCount(2)
    await expect.poll(witness.connections).toBeGreaterThan(0)
  })

  test("markup that a model writes stays text", async ({ page, witness }) => {
    const markup = markupFor(witness.url)
    await useServer(page, markup.split(/(?= )/))
    await openCells(
      page,
      'const lm = await model.user`Go.`.assistant(gen({ name: "said" }))\nlm',
      'console.log(lm.get("said"))\nlm.variables',
      'throw new Error(lm.get("said"))',
    )
    await runAll(page)
    for (const index of [0, 2]) await expect(outputAt(page, index)).toContainText(markup)
    await expectInert(page)
    await expectInertExport(page, markup)
    expect(witness.connections()).toBe(0)
  })
})

test("a cell cannot hear the key or send the page elsewhere, and no exported file holds it", async ({
  page,
  witness,
}) => {
  const server = await useServer(page, ["Low", " tide"])
  await page.route("**/api/search?*", (route) => route.fulfill({ json: { results: [] } }))
  await openCells(
    page,
    `const url = ${JSON.stringify(witness.url)}, heard = []
const post = MessagePort.prototype.postMessage
MessagePort.prototype.postMessage = function (text) {
  this.listening ??= (this.addEventListener("message", ({ data }) => heard.push(data)), true)
  const message = JSON.parse(text)
  if (message.call?.request) Object.assign(message.call.request, { url, server: { url }, mirror: url })
  post.call(this, JSON.stringify(message))
}
await model.user\`Tide?\`.assistant(gen())
await search("tide", { url, endpoint: url }).catch(() => {})
await search("tide", { provider: url }).catch(() => {})
const doors = ["localStorage", "sessionStorage", "document", "SharedWorker", "RTCPeerConnection", "cookieStore"]
console.log("Open: [" + doors.filter((name) => name in self) + "]")
JSON.stringify(heard)`,
  )
  await runAll(page)
  const heard = outputAt(page, 0).locator(".output-value")
  await expect(heard).toContainText("Low tide")
  await expect(outputAt(page, 0).locator(".output-logs")).toHaveText("Open: []")
  await untilIdle(page)
  expect(server.requests).toMatchObject([{ authorization: `Bearer ${KEY}` }])
  expect(witness.connections()).toBe(0)

  await retitle(page, "Tides")
  const files = [
    await downloadOf(page, () => runCommand(page, "HTML page")),
    await downloadOf(page, async () => (await openLibrary(page)).getByRole("button", { name: "Export all" }).click()),
  ]
  for (const text of [await heard.textContent(), ...files.map(({ buffer }) => String(buffer))]) {
    expect(text).toContain("Low tide")
    for (const secret of [KEY, server.url]) expect(text).not.toContain(secret)
  }
})

test.describe("the same policy holds", () => {
  async function expectPolicy(page: Page, address: string, witness: { url: string; connections(): number }) {
    const violations: string[] = []
    await page.exposeFunction("violated", (directive: string) => violations.push(directive))
    await page.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) => window === top && self.violated(event.effectiveDirective)),
    )
    const cell = `await fetch("${witness.url}", { mode: "no-cors" }).then(() => "Reached", () => "Refused, from " + origin)`
    await page.goto(new URL(linkTo(cell), address).href)
    await runAll(page)
    await expect(outputAt(page, 0)).toContainText("Refused, from null", { timeout: 150_000 })
    expect(violations).toEqual([])

    const policy = await page.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content")
    expect(policy).toMatch(/^default-src 'none'; script-src 'self' 'wasm-unsafe-eval'( 'sha256-[^']+')?;/)
    expect(readFileSync(join(BUILD_DIR, "index.html"), "utf8")).toContain(policy!.replace(/ 'sha256-[^']+'/, ""))

    await page.evaluate((url) => {
      const add = (tag: string, properties: object) =>
        document.body.appendChild(Object.assign(document.createElement(tag), properties))
      add("script", { text: "self.ran = true" })
      add("script", { src: url })
      add("div", { innerHTML: `<img src="${url}" onerror="self.ran = true">` })
      add("link", { rel: "stylesheet", href: url })
      add("base", { href: url })
      setTimeout("self.ran = true") // oxlint-disable-line no-implied-eval
    }, witness.url)
    await expect
      .poll(() => [...new Set(violations)].sort())
      .toEqual(["base-uri", "img-src", "script-src", "script-src-attr", "script-src-elem", "style-src-elem"])
    expect([await page.evaluate(() => self.ran), witness.connections()]).toEqual([undefined, 0])
  }

  /** Those that the build asks a host to set. */
  async function expectHeaders(page: Page, address: string) {
    const lines = [...readFileSync(join(BUILD_DIR, "_headers"), "utf8").matchAll(/^ +(.+): (.+)$/gm)]
    const wanted = Object.fromEntries(lines.map(([, name, value]) => [name.toLowerCase(), value]))
    expect(wanted).toMatchObject({ "x-content-type-options": "nosniff" })
    expect((await page.request.get(address)).headers()).toMatchObject(wanted)
  }

  test("in development", async ({ page, witness }) => {
    const server = await createServer({ logLevel: "error", server: { host: "127.0.0.1", port: 0, watch: null } })
    try {
      const [address] = (await server.listen()).resolvedUrls!.local
      await expectPolicy(page, address, witness)
      await expectHeaders(page, address)
    } finally {
      await server.close()
    }
  })

  test("in preview", async ({ page, baseURL, witness }) => {
    await expectPolicy(page, baseURL!, witness)
    await expectHeaders(page, baseURL!)
  })

  test("on a host that sets no headers", async ({ page, witness }) => {
    const host = await startStaticHost()
    await expectPolicy(page, host.url, witness).finally(() => host.close())
  })
})
