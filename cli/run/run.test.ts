import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { tinyModel, writeFolder } from "../../engine/models/cpu/testing/tiny-model.ts"
import { startMirror } from "../../engine/models/testing/mirror.ts"
import { readText } from "../../engine/files/index.ts"
import { capturesOf, readTrace } from "../../engine/run/index.ts"
import { standIn, wikiReply } from "../../engine/search/testing/stand-in.ts"
import { espalier, scratchFile, scratchFolder, type CommandSetup } from "../testing/command.ts"

const tinyFolder = () => writeFolder(scratchFolder(), tinyModel().files)
const run = (source: string, args: string[] = [], surroundings?: CommandSetup) =>
  espalier(["run", scratchFile(source), "--model", tinyFolder(), "--threads", "1", ...args], surroundings)

function freshCache(): string {
  const folder = scratchFolder()
  vi.stubEnv("XDG_CACHE_HOME", folder)
  onTestFinished(() => void vi.unstubAllEnvs())
  return folder
}

const CHAT = 'model.user`Pick.`.assistant`I pick ${select(["x-ray", "y-ray"], { name: "ray" })}.`'

describe("output", () => {
  test("a pipe gets the plain transcript, then the variables", async () => {
    const { code, stdout, stderr } = await run(CHAT)
    expect(stdout).toMatch(/^\[user\]\nPick\.\n\n\[assistant\]\nI pick ([xy]-ray)\.\n\nray = "\1"\n$/)
    expect([code, stderr]).toEqual([0, ""])
  })

  test("a terminal tells the three origins apart, unless NO_COLOR is set", async () => {
    const styled = (await run(CHAT, [], { isTTY: true })).stdout.replaceAll("\x1b", "")
    expect(styled).toMatch(/I pick \[1;32m[xy]\[0m\[4;36m-/)
    expect((await run(CHAT, [], { isTTY: true, env: { NO_COLOR: "1" } })).stdout).not.toContain("\x1b")
  })

  test("long work shows its progress, and none of its transcripts", async () => {
    const source = 'await model.scratch("Trying", async (lm, report) => (await lm.add("secret"), report(0.5)))'
    expect(await run(source)).toMatchObject({ stdout: "(silent block Trying)\n", stderr: "Trying: 0%\nTrying: 50%\n" })
  })

  test("--json prints the last cell's value and nothing else", async () => {
    const { stdout, stderr } = await run(`console.log("working")\n1\n// %%\n${CHAT}\n// %% [markdown]\n// End.`, [
      "--json",
    ])
    const { text, variables } = JSON.parse(stdout)
    expect(text).toBe(`Pick.I pick ${variables.ray}.`)
    expect(stderr).toBe("working\n")
  })

  test("a pipe gets every row and every character, from any number of states", async () => {
    const source = `for (let row = 0; row < 25_000; row++) console.log(model.set("row", row).get("row"))
      console.log(JSON.stringify("a".repeat(155_000))); Array.from({ length: 300 }, (_, index) => index)`
    const lines = (await run(source)).stdout.split("\n")
    expect([lines[24_999], JSON.parse(lines[25_000]).length, lines.at(-3)]).toEqual(["24999", 155_000, "  299"])
  })

  test("--trace and --html write the page's files, of a failed run too", async () => {
    const [trace, html] = [
      scratchFile("an older, longer file".repeat(999), "run.json"),
      join(scratchFolder(), "run.html"),
    ]
    const { code } = await run(`${CHAT}\n// %%\nthrow new Error("<b>")`, [
      "--trace",
      trace,
      "--html",
      html,
      "--seed",
      "7",
    ])
    const read = await readTrace(new File([readFileSync(trace)], "run.json"), readText)
    expect([code, read.seed, read.source, capturesOf(read)[0].name]).toEqual([1, 7, CHAT, "ray"])
    expect(readFileSync(html, "utf8")).toMatch(/^<!doctype html>.*data-origin="generated".*&lt;b>/s)
  })

  test("escapes stay inert in text, logs, values, variables, errors and JSON", async () => {
    const escapes = "\x1b]0;title\x07\x9b2J\r\b\u202e"
    const cells = `const e = ${JSON.stringify(escapes)}; console.log(e); console.warn(e); e\n// %%\n`
    const state = "model.add(e, regex(/\\x1b[a-z]/, { name: 'escape' }))"
    const runs = [await run(cells + state), await run(`${cells}throw new Error(e)`), await run(cells + "e", ["--json"])]
    for (const { stdout, stderr } of runs) {
      expect(stdout + stderr).toContain("\\u001b]0;title")
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u)
    }
    expect(JSON.parse(runs[2].stdout)).toBe(escapes)
  })
})

describe("input", () => {
  test("--input values take their fallbacks' types, and a stray one is pointed out", async () => {
    const inputs = ["sum=1+1=2", "count=3", "empty=", "cuont=4"].flatMap((input) => ["--input", input])
    const { stdout, stderr } = await run('[input("sum"), input("count", 1), input("empty", "x")]', [
      "--json",
      ...inputs,
    ])
    expect(JSON.parse(stdout)).toEqual(["1+1=2", 3, ""])
    expect(stderr).toContain('never read the input "cuont"')
  })

  test("a template's variables are inputs", async () => {
    const file = scratchFile('{{city}} is {{#select "size"}}big{{or}}small{{/select}}.\r\n', "city.handlebars")
    const args = ["run", file, "--model", tinyFolder(), "--json"]
    const { stdout, stderr } = await espalier([...args, "--input", "city=Oslo", "--input", "ctiy=Rome"])
    const { text, variables } = JSON.parse(stdout)
    expect(stderr.match(/never read the input "\w+/g)).toEqual(['never read the input "ctiy'])
    expect(text).toBe(`Oslo is ${variables.size}.`)
    expect(await espalier(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('"city"') })
  })

  test("ask reads lines, however they end", async () => {
    const source = "[await ask(), await ask(), await ask()]"
    const { stdout } = await run(source, ["--json"], { stdin: "\uFEFFone\r\n\nthrée" })
    expect(JSON.parse(stdout)).toEqual(["one", "", "thrée"])
  })

  test("a notebook saved as UTF-16 with CRLF runs", async () => {
    const file = scratchFile(Buffer.from("\uFEFFconst a = 'é'\r\n// %%\r\na", "utf16le"))
    expect((await espalier(["run", file, "--json"])).stdout).toBe('"é"\n')
  })

  test("a search cached by version 1 is found", async () => {
    cpSync(new URL("samples/search-cache-v1", import.meta.url), freshCache(), { recursive: true })
    const thatWeek = vi.spyOn(Date, "now").mockReturnValue(Date.UTC(2026, 0, 2))
    onTestFinished(() => thatWeek.mockRestore())
    standIn(() => Response.json(wikiReply("Fetched again")))
    expect((await run('(await search("pear"))[0].title', ["--json"])).stdout).toBe('"Pear"\n')
  })

  test("searches are cached on disk, and a damaged entry is only a miss", async () => {
    const cache = freshCache()
    const requests = standIn(() => Response.json(wikiReply("Pear")))
    const search = async () => (await run('(await search("pear"))[0].title', ["--json"])).stdout
    expect([await search(), await search(), requests.length]).toEqual(['"Pear"\n', '"Pear"\n', 1])
    const entry = (readdirSync(cache, { recursive: true }) as string[]).find((path) => path.endsWith(".json"))!
    writeFileSync(join(cache, entry), "[")
    expect([await search(), requests.length]).toEqual(['"Pear"\n', 2])
  })
})

test("the notebook's model is downloaded with progress, once", async () => {
  freshCache()
  const mirror = await startMirror({ folders: { "tiny/model": tinyFolder() } })
  onTestFinished(() => mirror.close())
  const args = ["run", scratchFile(`// espalier notebook v1\n// model: tiny/model\n\n// %%\n${CHAT}`), "--threads=1"]
  const first = await espalier(args, { env: { HF_ENDPOINT: mirror.url } })
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining("Downloading") })
  mirror.requests.length = 0
  expect(await espalier(args, { env: { HF_ENDPOINT: mirror.url } })).toEqual({ ...first, stderr: "" })
  expect(mirror.requests).toEqual([])
})

describe("exit codes", () => {
  test.each([
    [1, "Cell 2, line 2: no good\n    throw new", "1\n// %%\n2\nthrow new Error('no good')", []],
    [1, "Cell 1, line 1", "const = 1", []],
    [1, "context", CHAT, ["--context", "4"]],
    [2, 'The input "city" is required', 'input("city")', []],
    [2, "must be a number", 'input("n", 1)', ["--input", "n=many"]],
    [2, "Standard input ended", "await ask('You')", []],
    [2, "--trace: cannot write", "1", ["--trace", "absent/run.json"]],
    [2, "NAME=VALUE", "1", ["--input", "city"]],
    [2, "no option --jsno", "1", ["--jsno"]],
    [2, "--model needs a value", "1", ["--model", "--json"]],
    [2, "--threads must be a whole number from 1 to 64", "1", ["--threads", "65"]],
    [2, "one too many", "1", ["other.ts"]],
    [2, "--budget goes with --server", "1", ["--budget", "100"]],
    [2, "must start with http", CHAT, ["--server", "localhost"]],
    [3, "There is no folder ./absent", CHAT, ["--model", "./absent"]],
  ])("%i: %s", async (code, message, source, args) => {
    expect(await run(source, [...args, "--json"])).toEqual({
      code,
      stdout: "",
      stderr: expect.stringContaining(message),
    })
  })

  test.each([
    [[], "Usage:"],
    [["walk"], 'no command "walk"'],
    [["run"], "Name a .ts notebook"],
    [["run", "absent.ts"], "no such file"],
    [["run", "."], "That is a folder"],
    [["serve", "absent.ts", "--port", "65536"], "--port must be"],
    [["serve", "absent.ts", "--route", "/health"], "--route must be"],
  ])("2 for %j", async (args, message) => {
    expect(await espalier(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) })
  })

  test.each([
    [2, 'never read the input "treshold"', "input('threshold', 1)", ["--input", "treshold=0.9"]],
    [1, "Assertion failed: too low", "console.assert(true); console.assert(1 > 2, 'too low')", []],
  ])("%i with --strict, and otherwise 0: %s", async (code, message, source, args) => {
    const stderr = expect.stringContaining(message)
    expect([await run(source, args), await run(source, [...args, "--strict"])]).toMatchObject([
      { code: 0, stderr },
      { code, stderr },
    ])
  })

  test("0 for --help and --version", async () => {
    expect(await espalier(["run", "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("--input NAME"),
    })
    expect(await espalier(["--version"])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) })
  })
})
