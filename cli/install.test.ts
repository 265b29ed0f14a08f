// The package as its users get it: installed outside the checkout, from a tarball and from a git URL.
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { promisify } from "node:util"
import { build, preview } from "vite"
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest"
import { launchChromium } from "../e2e/support/browser.ts"
import { tinyModel, writeFolder } from "../engine/models/cpu/testing/tiny-model.ts"
import { startMirror } from "../engine/models/testing/mirror.ts"
import { testModelFolder } from "../engine/models/testing/test-model.ts"
import { notebookModule } from "../engine/module/index.ts"
import { parseNotebook } from "../engine/notebook/format.ts"

const TIMEOUT = 600_000
const SOURCES = ["package.json", "package-lock.json", "tsconfig.json", "tsconfig.library.json", ".gitignore"]
const SOURCE_FOLDERS = ["engine", "edge", "cli", "app", "scripts"]
const NOTEBOOK = `model
  .user\`What is the capital of \${input("country")}?\`
  .assistant\`The capital is \${select(["Berlin", "Paris", "Rome"], { name: "capital" })}.\``

const root = mkdtempSync(join(tmpdir(), "espalier-install-"))
const checkout = join(root, "checkout")
const env = { ...process.env, npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" }
const sh = async (cwd: string, command: string, ...args: string[]) =>
  (await promisify(execFile)(command, args, { cwd, env })).stdout
let model: string

beforeAll(async () => {
  model = await testModelFolder()
  // A repository of the files as they are now, whether or not they are committed.
  for (const path of [...SOURCES, ...SOURCE_FOLDERS]) cpSync(path, join(checkout, path), { recursive: true })
  await sh(checkout, "git", "init")
  await sh(checkout, "git", "add", ".")
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false", "core.hooksPath=none"]
  await sh(checkout, "git", ...settings.flatMap((setting) => ["-c", setting]), "commit", "-qm", "Sources")
}, TIMEOUT)

afterAll(() => rmSync(root, { recursive: true, force: true }), TIMEOUT)

async function install(project: string, source: string): Promise<void> {
  mkdirSync(project)
  writeFileSync(join(project, "package.json"), '{ "type": "module" }')
  writeFileSync(join(project, "capital.ts"), NOTEBOOK)
  await sh(project, "npm", "install", source)
}

const binOf = (project: string) => join(project, "node_modules/.bin/espalier")
const runNotebook = async (project: string) =>
  JSON.parse(
    await sh(project, binOf(project), "run", "capital.ts", "--model", model, "--input", "country=France", "--json"),
  )

test("from a git URL, the command runs a notebook on a real model", { timeout: TIMEOUT }, async () => {
  const project = join(root, "from-git")
  await install(project, `git+file://${checkout}`)
  expect((await runNotebook(project)).variables).toEqual({ capital: "Paris" })
})

describe("from npm pack", { timeout: TIMEOUT }, () => {
  const project = join(root, "from-tarball")
  const write = (name: string, text: string) => writeFileSync(join(project, name), text)

  beforeAll(async () => {
    symlinkSync(resolve("node_modules"), join(checkout, "node_modules"))
    const tarball = (await sh(checkout, "npm", "pack", "--silent")).trim().split("\n").at(-1)!
    await install(project, join(checkout, tarball))
  }, TIMEOUT)

  test("the command runs a notebook on a real model", async () => {
    expect((await runNotebook(project)).variables).toEqual({ capital: "Paris" })
  })

  test("the command serves it on loopback", async () => {
    const server = spawn(binOf(project), ["serve", "capital.ts", "--model", model, "--port", "0"], { cwd: project })
    onTestFinished(() => void server.kill())
    const [url] = /http:\S+/.exec(String(await once(server.stdout, "data")))!
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/answer$/)
    const response = await fetch(url, { method: "POST", body: '{ "country": "Italy" }' })
    expect((await response.json()).variables).toEqual({ capital: "Rome" })
  })

  test("SIGTERM lets the running and the waiting requests finish", async () => {
    write(
      "slow.ts",
      'while (!process.getBuiltinModule("fs").existsSync("go")) await new Promise((done) => setTimeout(done, 20))\ninput("n", 0)',
    )
    const server = spawn(binOf(project), ["serve", "slow.ts", "--port", "0"], { cwd: project })
    onTestFinished(() => void server.kill("SIGKILL"))
    const [url] = /http:\S+/.exec(String(await once(server.stdout, "data")))!
    const answers = [1, 2].map(async (n) => (await fetch(url, { method: "POST", body: `{ "n": ${n} }` })).json())
    const health = async () => (await fetch(new URL("/health", url))).json()
    await expect.poll(health, { timeout: 60_000 }).toMatchObject({ running: 1, waiting: 1 })
    server.kill("SIGTERM")
    await once(server.stderr, "data")
    write("go", "")
    expect(await Promise.all([...answers, once(server, "exit")])).toEqual([1, 2, [0, null]])
  })

  test("an error that nothing awaited fails its cell, and --html has the page's styles", async () => {
    write("stray.ts", "async function main() {\n  nosuch()\n}\nmain()\n1")
    const failure = { code: 1, stderr: expect.stringContaining("Cell 1, line 2: nosuch is not defined") }
    await expect(sh(project, binOf(project), "run", "stray.ts", "--html", "run.html")).rejects.toMatchObject(failure)
    expect(readFileSync(join(project, "run.html"), "utf8")).toMatch(/\.transcript-role.*nosuch is not defined/s)
  })

  test("a cell that can never end is reported", async () => {
    write("stuck.ts", "await new Promise(() => {})")
    const failure = { code: 1, stderr: expect.stringContaining("nothing can settle") }
    await expect(sh(project, binOf(project), "run", "stuck.ts")).rejects.toMatchObject(failure)
  })

  test("the library imports in Node, with types", async () => {
    write(
      "main.ts",
      `import { regex, start, type State } from "espalier"
      import { loadCpuModel } from "espalier/cpu"
      import { index } from "espalier/documents"
      import { loadGguf } from "espalier/gguf"
      import { startOnServer } from "espalier/remote"
      import { directSearch } from "espalier/search"
      import type { loadWebLlm } from "espalier/webllm"
      // @ts-expect-error -- so the types are not "any"
      export const wrong: Parameters<typeof loadWebLlm>[0] | Parameters<typeof regex>[0] | State = 1
      const refusals = await Promise.allSettled([startOnServer({ url: "" }), directSearch()(""), loadGguf("none.gguf")])
      console.log(refusals.map((each) => each.status === "rejected" && each.reason.code).join())
      const docs = await index([{ name: "a.md", text: "# Pears" }], { embeddings: false })
      if ((await docs.search("pear")).length !== 1) throw new Error("The search found nothing.")
      const backend = await loadCpuModel(${JSON.stringify(writeFolder(join(root, "tiny"), tinyModel().files))})
      console.log((await start(backend).add("n=", regex(/\\d{3}/))).text)`,
    )
    await sh(project, resolve("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "main.ts")
    expect(await sh(project, process.execPath, "main.js")).toMatch(
      /^invalid-argument,invalid-argument,model\nn=\d{3}\n$/,
    )
  })

  test("a notebook's modules pass the type checker, and run in Node and in a fresh Vite app's worker", async () => {
    const mirror = await startMirror({ folders: { "tiny/model": writeFolder(join(root, "tiny"), tinyModel().files) } })
    onTestFinished(() => mirror.close())
    const cells = [
      'const [{ unit }] = await file("units.csv").rows()',
      'let lm: State = await model.add(input("label"), regex(new RegExp(`\\\\d{${input("digits", 2)}}`)), unit)',
      'lm.add(await ask("More?"), json(z.boolean()))',
    ]
    const notebook = { ...parseNotebook(cells.join("\n// %%\n")), model: `${mirror.url}/tiny/model` }
    const app = join(project, "app")
    const worker = notebookModule(notebook, "worker", "worker.ts")
    // The page is the module's own instructions.
    const page = worker.match(/(?<=^\/\/ {3}).*/gm)!.join("\n")
    writeFolder(join(app, "public"), { "units.csv": Buffer.from("unit\nkg") })
    const sources = {
      "units.csv": "unit\nkg",
      "node.ts": `${notebookModule(notebook, "node", "node.ts")}console.log((await run({ label: "n=" }, async () => "?")).text)`,
      "worker.ts": worker,
      "index.html": `<script type="module">const inputs = { label: "n=", digits: "3" }\n${page}</script>`,
    }
    for (const [name, text] of Object.entries(sources)) write(`app/${name}`, text)
    const types = ["--types", "node", "--typeRoots", resolve("node_modules/@types")]
    await sh(
      app,
      resolve("node_modules/.bin/tsc"),
      "--strict",
      "--module",
      "nodenext",
      ...types,
      "node.ts",
      "worker.ts",
    )
    const node = await promisify(execFile)(process.execPath, ["node.js"], { cwd: app, env: { XDG_CACHE_HOME: root } })
    expect(node.stdout).toMatch(/^n=\d\dkg\?(true|false)\n$/)

    const config = {
      root: app,
      logLevel: "error",
      worker: { format: "es" },
      preview: { port: 0, host: "127.0.0.1" },
    } as const
    await build(config)
    const server = await preview(config)
    onTestFinished(() => server.close())
    const browser = await launchChromium()
    onTestFinished(() => browser.close())
    const tab = await browser.newPage()
    tab.on("dialog", (dialog) => void dialog.accept("!"))
    const logged = tab.waitForEvent("console", { predicate: (message) => message.type() === "log", timeout: 0 })
    await tab.goto(server.resolvedUrls!.local[0], { timeout: 0 })
    expect(await (await logged).args()[0].jsonValue()).toEqual({
      result: { text: expect.stringMatching(/^n=\d{3}kg!(true|false)$/), variables: {} },
    })
  })

  test("a service runs the notebook, whose helper shares the installed library", async () => {
    write("helper.mjs", 'import { select } from "espalier"\nexport const only = select(["one"])')
    write("typed.ts", 'import { regex } from "espalier"\nexport const digit: unknown = regex(/\\d/)')
    write(
      "book.ts",
      'import { only } from "./helper.mjs"\nimport { digit } from "./typed.ts"\nmodel.add(input("n"), only, digit)',
    )
    write(
      "service.js",
      `import { runNotebook } from "espalier/notebook"
      const model = ${JSON.stringify(writeFolder(join(root, "tiny"), tinyModel().files))}
      console.log((await runNotebook("book.ts", { model, inputs: { n: 1 } })).text)`,
    )
    expect(await sh(project, process.execPath, "service.js")).toMatch(/^1one\d\n$/)
  })

  test("another Vite app runs a model on two threads, and caches it", async () => {
    const mirror = await startMirror({ folders: { "tiny/model": writeFolder(join(root, "tiny"), tinyModel().files) } })
    onTestFinished(() => mirror.close())
    write("index.html", '<link rel="icon" href="data:,"><script type="module" src="page.js"></script>')
    write(
      "page.js",
      `import { regex, start } from "espalier"
      import { browserCache, loadCpuModel } from "espalier/cpu"
      window.loadGpu = () => import("espalier/webllm")
      window.answer = loadCpuModel("tiny/model", { mirror: "${mirror.url}", cache: browserCache(), threads: 2 }).then(
        async (backend) => (await start(backend).add(backend.threads + " threads: ", regex(/\\d{3}/))).text,
      )`,
    )
    const headers = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" }
    const config = { root: project, logLevel: "error", preview: { port: 0, host: "127.0.0.1", headers } } as const
    await build(config)
    const server = await preview(config)
    onTestFinished(() => server.close())
    const browser = await launchChromium()
    onTestFinished(() => browser.close())

    const page = await browser.newPage()
    await page.goto(server.resolvedUrls!.local[0], { timeout: 0 })
    expect(await page.evaluate("answer")).toMatch(/^2 threads: \d{3}$/)
    mirror.requests.length = 0
    await page.reload({ timeout: 0 })
    expect(await page.evaluate("answer")).toMatch(/^2 threads: \d{3}$/)
    expect(mirror.requests).toEqual([])
    expect(await page.evaluate("loadGpu().then((module) => typeof module.loadWebLlm)")).toBe("function")
  })
})
