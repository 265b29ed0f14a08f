import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest"
import { readRows } from "../../engine/files/rows.ts"
import { tinyModel, writeFolder } from "../../engine/models/cpu/testing/tiny-model.ts"
import { startStandIn, stream } from "../../engine/remote/testing/stand-in.ts"
import { espalier, scratchFile, scratchFolder } from "../testing/command.ts"

beforeEach(() => void vi.stubEnv("XDG_CACHE_HOME", scratchFolder()))
afterEach(() => void vi.unstubAllEnvs())

const TEXTS = ["+1", "-2 <b>&", "+3 \u001b[2J", "-4", "=1+1\n+5", "-6", "+7 é", "-8"]
const ROWS = TEXTS.map((text, index) => ({ text, label: ["good", "bad"][index % 2] }))

const source = (opening = "", models = "model") => `await evaluate(${models}, {
  rows: await file("rows.json").rows(),
  variants: {
    curt: (lm, row) => lm.user("${opening}" + row.text).assistant(gen({ name: "label", maxTokens: 2 })),
    polite: (lm, row) => lm.user("Please " + row.text).assistant(gen({ name: "label", maxTokens: 2 })),
  },
  expected: (row) => ({ label: row.label }),
  min: 0.5,
})`

function notebook(text = source(), rows = ROWS.length): string {
  const path = scratchFile(text)
  writeFileSync(join(dirname(path), "rows.json"), JSON.stringify(ROWS.slice(0, rows)))
  return path
}

/** Its models read the sign only when they are asked politely, but for the one called "wise". */
async function serve() {
  const load = { open: 0, peak: 0 }
  const server = await startStandIn("openai", ({ model, messages: [{ content }] }) => (response) => {
    load.peak = Math.max(load.peak, ++load.open)
    const isBad = content.includes("-") && (content.includes("Please") || model === "wise")
    setTimeout(() => (load.open--, stream(response, [isBad ? "bad" : "good"])), 5)
  })
  onTestFinished(server.close)
  const evaluate = (path: string, ...args: string[]) => espalier(["eval", path, "--server", server.url, ...args])
  return { ...server, load, evaluate }
}

test("prints a summary, goes on from what it has, and says what an edit changed", async () => {
  const { evaluate, requests } = await serve()
  const path = notebook()
  const first = await evaluate(path)
  expect(first.code).toBe(0)
  expect(first.stdout).toMatch(/^curt +50% +[·━]+●[·━]+ 22–78% +0 /m)
  expect(first.stdout).toContain("8 rows cannot tell curt and polite apart.")
  expect(first.stdout).toMatch(/^ +2 +-2 <b>& +bad +✗ good +✓ bad$/m)

  writeFileSync(path, source("Please, "))
  const second = await evaluate(path)
  expect(second.stdout).toContain("curt: Since the last run, 4 rows became right (2, 4, 6, 8).")
  expect([second.stdout.includes("8 answers were reused"), requests.length]).toEqual([true, 24])
  await evaluate(path, "--fresh")
  expect(requests).toHaveLength(40)
})

test("below the minimum it exits with 4, and has written every report", async () => {
  const { evaluate } = await serve()
  const paths = ["r.json", "r.CSV", "r.xml", "r.html"].map((name) => join(scratchFolder(), name))
  const { code, stderr } = await evaluate(notebook(), "--min", "0.8", ...paths.flatMap((path) => ["--out", path]))
  expect([code, stderr]).toEqual([4, expect.stringContaining("curt scores 0.5, below the minimum of 0.8.")])
  const [json, csv, xml, html] = paths.map((path) => readFileSync(path, "utf8"))
  expect(JSON.parse(json)).toMatchObject({ passed: false, min: 0.8, results: [{ mean: 0.5 }, { mean: 1 }] })

  expect(csv[0]).toBe("\uFEFF")
  const { rows } = readRows("r.csv", csv.slice(1))
  expect(rows).toHaveLength(16)
  expect(rows.slice(3, 5)).toMatchObject([{ text: "-4", score: "0", output: "good" }, { text: "'=1+1\n+5" }])

  expect(xml).toContain('<testsuites name="espalier" tests="16" failures="4" errors="0">')
  expect(xml).toContain('name="Row 2: -2 &lt;b&gt;&amp;"')
  expect(xml).not.toContain("\u001b")
  expect(html).toMatch(/cannot tell curt and polite apart.*-2 &lt;b>&amp;/s)
})

test("each --model is a column beside the others, with as many requests open as --concurrency says", async () => {
  const { evaluate, load } = await serve()
  const { stdout } = await evaluate(notebook(), "--model", "big", "--model", "wise", "--concurrency", "3", "--json")
  expect(JSON.parse(stdout).results.map(({ model, variant, mean }) => `${model} ${variant} ${mean}`)).toEqual([
    "big curt 0.5",
    "big polite 1",
    "wise curt 1",
    "wise polite 1",
  ])
  expect(load.peak).toBeOneOf([2, 3])
})

test("a cell loads a second model, and a model that is replaced on disk is asked again", async () => {
  const [first, second] = [0, 1].map(() => writeFolder(scratchFolder(), tinyModel().files))
  const path = notebook(source("", `{ own: model, other: await loadModel(${JSON.stringify(second)}) }`), 2)
  const run = async () => (await espalier(["run", path, "--model", first, "--threads", "1"])).stdout
  expect(await run()).toMatch(/^curt on own .*% +0 .*\n(.*\n){2}polite on other .*% +0 /m)
  writeFolder(second, tinyModel().files)
  expect(await run()).toContain("4 answers were reused")
})

test("what was evaluated before a cell failed is still reported", async () => {
  const { evaluate } = await serve()
  const { code, stdout } = await evaluate(notebook(`${source()}\nthrow new Error("Later")`), "--json")
  expect([code, JSON.parse(stdout).results.length]).toEqual([1, 2])
})

test("a reader that leaves its pipe costs neither the report nor the exit code", { timeout: 120_000 }, async () => {
  const [{ url }, report] = [await serve(), join(scratchFolder(), "r.json")]
  const args = ["eval", notebook(), "--server", url, "--min", "0.8", "--out", report]
  const command = spawn(process.execPath, ["--import", "tsx", "cli/bin.ts", ...args])
  onTestFinished(() => void command.kill())
  command.stdout.destroy()
  command.stderr.destroy()
  expect(await once(command, "exit")).toEqual([4, null])
  expect(JSON.parse(readFileSync(report, "utf8")).passed).toBe(false)
})

test("a report does not replace the rows, and a run that fails leaves no empty one", async () => {
  const { evaluate } = await serve()
  const path = notebook()
  const [rows, junit] = ["rows.json", "junit.xml"].map((name) => join(dirname(path), name))
  const { code, stderr } = await evaluate(path, "--out", rows, "--out", junit)
  expect([code, stderr]).toEqual([1, expect.stringContaining(`--out would replace ${rows}`)])
  expect([JSON.parse(readFileSync(rows, "utf8")), existsSync(junit)]).toEqual([ROWS, false])
})

test.each([
  [["--min", "high"], "--min must be a number"],
  [["--out", "report.txt"], "ends in one of"],
  [["--out", "/no/such/folder/report.json"], "cannot write"],
  [[], "never calls evaluate"],
])("refuses %j", async (args, message) => {
  expect(await espalier(["eval", scratchFile("1"), ...args])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  })
})
