import { describe, expect, test, vi } from "vitest"
import { localRunner } from "../decode/local-runner.ts"
import { EspalierError } from "../errors.ts"
import { realTokenizer } from "../models/testing/real-tokenizers.ts"
import { echoRunner } from "../program/testing/echo-runner.ts"
import { usesKept } from "../run/kept.ts"
import { groupRuns, plainTextOf, rankingsOf } from "../run/outcome.ts"
import { isWaiting, outputsOf } from "../run/record.ts"
import { fromRecording, toRecording } from "../run/recording.ts"
import { END, scripted, toyTokenizer } from "../testing/scripted.ts"
import { Declined } from "./host.ts"
import { unrunAbove } from "./state.ts"
import { open } from "./testing/open.ts"

const tokenizer = toyTokenizer(["Yes", "No"])
const doubter = () => localRunner(scripted(tokenizer, () => ({ No: 0.6, Yes: 0.4 })))
const babbler = () => localRunner(scripted(tokenizer, () => ({ a: 0.25, b: 0.25, c: 0.25, d: 0.25 })))
const noModel = { loadModel: () => Promise.reject(new Error("The model was asked for.")) }
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 })

const RIPE = 'let lm = await model.user(input("fruit", "pear")).assistant(select(["Yes", "No"], { name: "ripe" }))'

/** Branches the first cell's last choice to the candidate with this text. */
async function branch(workspace, text: string, cellId = "0") {
  const run = workspace.cell(cellId).run
  const { id: node, segment } = run.nodes.findLast(({ segment }) => segment.tokens?.some((each) => each.candidates))
  const token = segment.tokens.findLast((each) => each.candidates?.some((other) => other.text === text))
  const candidate = token.candidates.find((each) => each.text === text)
  await workspace.trials.branch(cellId, run, { node, token, candidate })
  return workspace.cell(cellId).branches.at(-1)
}

async function keptYes(...below: string[]) {
  const workspace = open([RIPE, ...below], { runner: doubter() })
  await workspace.run(0)
  workspace.trials.keepBranch("0", (await branch(workspace, "Yes")).id)
  return workspace
}

test("two workspaces share nothing", async () => {
  const [one, two] = [open(["const n = input('n', 1)", "n"]), open(["const n = input('n', 1)", "n"])]
  one.setInput("n", 5)
  await Promise.all([one.runAll(), two.runAll()])
  expect([one.valueOf(1), two.valueOf(1)]).toEqual(["5", "1"])
})

test("following another workspace replaces only the cells that have news", async () => {
  const first = open(["1", "2"])
  await first.runAll()
  const second = open(["1", "2"], { outputs: first.saved })
  const before = second.state().cells
  await first.run(1)
  second.follow(first.saved())
  expect(second.state().cells.map((cell, at) => cell === before[at])).toEqual([true, false])
})

test("Run stale clears the marks that come of emptying a cell", async () => {
  const workspace = open(["1", "2"])
  await workspace.runAll()
  workspace.edit(0, "")
  await workspace.runStale()
  expect([workspace.saved().stale, workspace.valueOf(0)]).toEqual([{}, undefined])
})

test.each([
  ["keeps its turn", false, "2"],
  ["is not left waiting by a Stop in between", true, undefined],
])("a queued cell that is deleted and put back %s", async (_, stops, value) => {
  const workspace = open(["1", "2"])
  const { cells } = workspace.state()
  const running = workspace.runAll()
  workspace.setCells([cells[0]])
  if (stops) workspace.stop()
  workspace.setCells(cells)
  await running
  expect([workspace.valueOf(1), workspace.cell(1).isQueued]).toEqual([value, false])
})

test("the old output that a reload in mid-run brings back is stale if a cell above has run since", async () => {
  const workspace = open(["1", "2"])
  await workspace.runAll()
  const marks = []
  workspace.store.subscribe(({ cells }, before) => {
    if (cells[1].replaced && !before.cells[1].replaced) marks.push(workspace.reload().cell(1).isStale ?? false)
  })
  await workspace.run(1)
  await workspace.runAll()
  expect(marks).toEqual([false, true])
})

describe("a kept choice", () => {
  test("is what the cells below see, after a reload too, with no model", async () => {
    const reloaded = (await keptYes("lm.get('ripe')")).reload(noModel)
    await reloaded.run(1)
    expect([reloaded.valueOf(1), reloaded.saved().stale]).toEqual(["Yes", {}])
  })

  test("holds through reruns, a typo and another input, until it is dropped", async () => {
    const workspace = (await keptYes("lm.get('ripe')")).reload({ runner: doubter() })
    const answer = async () => [usesKept(await workspace.run(0)), (await workspace.run(1), workspace.valueOf(1))]
    expect(await answer()).toEqual([true, "Yes"])
    workspace.edit(0, "typo")
    await workspace.run(0)
    workspace.edit(0, `${RIPE} // mended`)
    workspace.setInput("fruit", "plum")
    expect(await answer()).toEqual([false, "No"])
    workspace.setInput("fruit", "pear")
    expect(usesKept(await workspace.reload({ runner: doubter() }).run(0))).toBe(true)
    expect(await answer()).toEqual([true, "Yes"])
    workspace.dropKept("0")
    expect(await answer()).toEqual([false, "No"])
  })

  test("is not passed off as another model's", async () => {
    const workspace = await keptYes()
    workspace.setModel("other")
    expect(usesKept(await workspace.run(0))).toBe(false)
  })
})

test.each(["branch", "sample"])("a %s that is kept after a change of model is stale", async (what) => {
  const workspace = open([RIPE], { runner: doubter() })
  await workspace.run(0)
  const { id } = await branch(workspace, "Yes")
  await workspace.trials.sample("0", { count: 1, temperature: 1 })
  workspace.setModel("other")
  if (what === "branch") workspace.trials.keepBranch("0", id)
  else workspace.trials.keepSample("0", workspace.cell(0).samples.runs[0])
  expect(workspace.cell(0)).toMatchObject({ run: { kept: { model: "toy" } }, isStale: true })
})

describe("a branch", () => {
  test.each(["deleted", "made prose"])("that waits for an answer ends when its cell is %s", async (how) => {
    const workspace = open([`${RIPE}; if (lm.get("ripe") === "Yes") await ask("Sure?")`], { runner: doubter() })
    await workspace.run(0)
    branch(workspace, "Yes").catch(() => {})
    await eventually(() => expect(isWaiting(workspace.cell(0).branches[0].run)).toBe(true))
    workspace.setCells(how === "deleted" ? [] : [{ ...workspace.cell(0), kind: "markdown" }])
    await eventually(() => expect(workspace.state().busy).toBe(false))
  })

  test("works after a think()", async () => {
    const qwen = realTokenizer("qwen3")
    const backend = scripted(qwen, (text) => (text.includes("</think>") ? { No: 0.6, Yes: 0.4 } : "</think>"))
    const source =
      'const lm = await model.user("?").assistant(think(), select(["Yes", "No"], { name: "a" })); lm.get("a")'
    const workspace = open([source], { runner: localRunner(backend) })
    await workspace.run(0)
    const { run, ending } = await branch(workspace, "Yes")
    expect([workspace.valueOf(0), ending, outputsOf(run, "value")[0].text]).toEqual(["No", "reached", "Yes"])
  })

  test.each([
    ["unfinished", [`${RIPE}; if (lm.get("ripe") === "Yes") throw new Error()`]],
    ["missed", ["const seen = []", `await model.add(seen.push(1), select(["Yes", "No"]))`]],
  ])("that is %s cannot be kept", async (ending, sources) => {
    const workspace = open(sources, { runner: doubter() })
    await workspace.runAll()
    const [cellId, { runs }] = [String(sources.length - 1), workspace.saved()]
    const made = await branch(workspace, "Yes", cellId)
    workspace.trials.keepBranch(cellId, made.id)
    expect([made.ending, workspace.saved().runs]).toEqual([ending, runs])
  })
})

describe("a chat", () => {
  const CHAT = "let lm = model\nfor (;;) lm = await lm.user(await ask('You')).assistant(gen())"
  const textOf = (workspace) =>
    plainTextOf(workspace.cell(0).run)
      .own.replace(/\s*\w+: /g, " ")
      .trim()

  async function say(workspace, line: string) {
    await eventually(() => expect(isWaiting(workspace.cell(0).run)).toBe(true))
    void workspace.answer(workspace.cell(0).run.id, line)
    await eventually(() =>
      expect([textOf(workspace).includes(line), isWaiting(workspace.cell(0).run)]).toEqual([true, true]),
    )
  }

  test("is saved as it goes, and goes on after a reload", async () => {
    const workspace = open([CHAT, "lm.text"], { runner: echoRunner(["1", "2"]) })
    void workspace.run(0)
    await say(workspace, "one")
    await say(workspace, "two")

    const reader = workspace.reload(noModel)
    await reader.run(1)
    expect([textOf(reader), reader.valueOf(1)]).toEqual(["one 1 two 2", "one1two2"])

    const reloaded = workspace.reload({ runner: echoRunner(["3"]) })
    await say(reloaded, "three")
    expect(textOf(reloaded)).toBe("one 1 two 2 three 3")
  })

  async function afterOneLine() {
    const workspace = open([CHAT], { runner: echoRunner(["1"]) })
    void workspace.run(0)
    await say(workspace, "one")
    return workspace
  }

  test("goes on with the code that it began with, unless that is a stranger's", async () => {
    const workspace = await afterOneLine()
    const reloaded = workspace.reload({ runner: echoRunner(["2"]) })
    reloaded.edit(0, "typo")
    await say(reloaded, "two")
    expect(textOf(reloaded)).toBe("one 1 two 2")

    const [recording, onNotice] = [toRecording(workspace.state().cells, workspace.saved()), vi.fn()]
    const reader = open(["'harmless'"], { outputs: (cells) => fromRecording(recording, cells), onNotice })
    await reader.answer(reader.cell(0).run.id, "two")
    expect([textOf(reader), onNotice.mock.calls]).toEqual(["one 1", [[expect.stringContaining("has changed")]]])
  })

  test("says why it cannot go on", async () => {
    const onNotice = vi.fn()
    const reloaded = (await afterOneLine()).reload({ onNotice })
    reloaded.setCells([{ id: "above", kind: "code", source: "const ask = 1" }, reloaded.cell(0)])
    await reloaded.answer(reloaded.cell(0).run.id, "two")
    expect([textOf(reloaded), onNotice.mock.calls[0][0]]).toEqual(["one 1", expect.stringContaining("not a function")])
  })

  test("that has gone on in another tab is not replaced by its beginning", async () => {
    const first = await afterOneLine()
    const second = first.reload({ runner: echoRunner(["2"]) })
    await say(second, "two")
    for (const each of [first, second]) each.stop()
    await eventually(() => expect(first.state().busy || second.state().busy).toBe(false))
    second.adopt("0", { ...first.cell(0).run, startedAt: 0 })
    expect(textOf(second)).toBe("one 1 two 2")
  })

  test("is not lost if its model is declined as it goes on", async () => {
    const workspace = await afterOneLine()
    const onNotice = vi.fn()
    const reloaded = workspace.reload({ loadModel: () => Promise.reject(new Declined("No.")), onNotice })
    await reloaded.answer(reloaded.cell(0).run.id, "two")
    expect([textOf(reloaded), isWaiting(reloaded.cell(0).run), onNotice.mock.calls]).toEqual(["one 1", true, [["No."]]])
  })
})

describe("samples", () => {
  const CITY = 'await model.add(input("city", "Oslo"), gen({ name: "a", maxTokens: 8 }))'
  const sample = async (workspace, count = 3, cellId = "0") => {
    await workspace.trials.sample(cellId, { count, temperature: 1 })
    return workspace.cell(cellId).samples.runs
  }

  test("are of the cell and its fields as they are now, with new seeds each time", async () => {
    const workspace = open([CITY], { runner: babbler() })
    await workspace.run(0)
    workspace.setInput("city", "Madrid")
    workspace.edit(0, CITY.replace('"a"', '"b"'))
    const runs = [...(await sample(workspace)), ...(await sample(workspace))]
    expect(runs.map((run) => plainTextOf(run).own.slice(0, 6))).toEqual(Array(6).fill("Madrid"))
    expect(groupRuns(runs, "b").answers).toHaveLength(6)
  })

  test("are all of one program, though it is edited or a cell above runs meanwhile", async () => {
    const workspace = open(["1", CITY], { runner: babbler() })
    await workspace.runAll()
    const edited = sample(workspace, 3, "1")
    workspace.edit(1, "'another'")
    expect((await edited).map(({ source }) => source)).toEqual([CITY, CITY, CITY])
    const [overtaken] = await Promise.all([sample(workspace, 3, "1"), workspace.run(0)])
    expect(overtaken).toHaveLength(1)
  })

  test("of a chat end where it does, and fail at a question that it never asked", async () => {
    const chat = `for (;;) await model.add(await ask("You"), regex("a", { name: "a" }))`
    const workspace = open([chat], { runner: babbler() })
    void workspace.run(0)
    await eventually(() => expect(isWaiting(workspace.cell(0).run)).toBe(true))
    await workspace.answer(workspace.cell(0).run.id, "Hi")
    await eventually(() => expect(outputsOf(workspace.cell(0).run, "ask")).toHaveLength(2))
    workspace.stop()
    await eventually(() => expect(workspace.state().busy).toBe(false))
    expect(groupRuns(await sample(workspace), "a")).toMatchObject({ answers: [{ text: "a", runs: { length: 3 } }] })
    workspace.edit(0, chat.replace("You", "Name"))
    expect(groupRuns(await sample(workspace)).errors).toMatchObject([{ text: expect.stringContaining('for "Name"') }])
  })

  test("count every value of a loop's capture, and errors apart", async () => {
    const loop =
      'for (const n of "12") await model.add(regex(n, { name: "n" }))\nif (seen.push(1) === 2) throw new Error("No.")'
    const workspace = open(["const seen = []", loop], { runner: babbler() })
    await workspace.run(0)
    expect(groupRuns(await sample(workspace, 3, "1"), "n")).toMatchObject({
      answers: [{ text: '["1","2"]', runs: { length: 2 } }],
      errors: [{ text: "No.", runs: { length: 1 } }],
    })
  })

  test("go on through a Keep, which holds", async () => {
    const workspace = open([CITY], { runner: babbler() })
    const sampling = sample(workspace, 20)
    await eventually(() => expect(workspace.cell(0).samples.runs.length).toBeGreaterThan(0))
    const [first] = workspace.cell(0).samples.runs
    workspace.trials.keepSample("0", first)
    expect(await sampling).toHaveLength(20)
    expect(plainTextOf(await workspace.run(0))).toEqual(plainTextOf(first))
  })

  test("end at once where a cell above has not run", async () => {
    const workspace = open([RIPE, "lm"])
    expect([(await sample(workspace, 9, "1")).length, unrunAbove(workspace.state(), "1")]).toMatchObject([
      1,
      [{ id: "0" }],
    ])
  })
})

test.each([
  ["forks", "Promise.all([1, 2, 3, 4].map(() => draw(model)))"],
  ["a loop", "(async (all = []) => { for (const _ of '1234') all.push(await draw(model.set('n', 1))); return all })()"],
  [
    "retries in hidden blocks",
    "(async (lm = model, all = []) => { for (const _ of '1234') lm = await lm.block({ hidden: true }, async (lm) => (all.push(lm = await draw(lm)), lm)); return all })()",
  ],
])("%s draw independently, as a seed repeats, unless they name a seed", async (_, program) => {
  const textsOf = async (seed: number, own = "") => {
    const draw = `const draw = (lm) => lm.add("Go", gen({ maxTokens: 12, temperature: 1${own} }))`
    const workspace = open([`${draw}\n;(await ${program}).map(String).join()`], { runner: babbler(), seed })
    await workspace.runAll()
    return workspace.valueOf(0).split(",")
  }
  const texts = await textsOf(1)
  expect([new Set(texts).size, await textsOf(1)]).toEqual([4, texts])
  expect(await textsOf(2)).not.toEqual(texts)
  expect(new Set([...(await textsOf(1, ", seed: 5")), ...(await textsOf(2, ", seed: 5"))]).size).toBe(1)
})

describe("what a cell does not await", () => {
  test("fails it by an error, even after it has ended", async () => {
    const workspace = open(["globalThis.lateError = new Error('Late.')", "1"])
    await workspace.runAll()
    workspace.kernels[0].reportUncaught(globalThis.lateError)
    await eventually(() =>
      expect(workspace.cell(0).run).toMatchObject({
        status: "failed",
        outputs: [{}, { message: "Late.", line: 1 }],
      }),
    )
    expect(workspace.cell(1).run.status).toBe("done")
  })

  test("is waited for, and a search that is refused says so", async () => {
    const search = async (query, _, { onRecord }) => {
      await new Promise((resolve) => setTimeout(resolve, 20))
      if (!query) throw new EspalierError("invalid-argument", "Empty.")
      onRecord({ query, results: [] })
      return []
    }
    const workspace = open(["search('a'); search('').catch(() => {}); search('b').catch(() => {}); 1"], {
      search,
      maxSearches: 2,
    })
    expect(outputsOf(await workspace.run(0), "search")).toEqual([
      { type: "search", query: "a", record: { query: "a", results: [] }, after: 0 },
      { type: "search", query: "", error: "Empty.", after: 0 },
    ])
  })
})

describe("variables come back by replay", () => {
  const ABOVE = `const schema = z.object({ n: z.number() }), name = await ask("Name"), [{ title }] = await search("q")
    class Tree { grow = () => lm.text }
    const lm = await model.add(name, title, gen()), [best] = await lm.rank(["x", "y"])
    const failure = await model.add(gen()).catch((error) => error.code)`
  const BELOW = "[schema.parse({ n: 1 }).n, new Tree().grow(), best.option, failure].join()"
  const live = () => ({
    runner: echoRunner(["!", new EspalierError("max-tokens", "Long.")], { x: 0.1, y: 0.2 }),
    ask: async () => "A",
    async search(query, _, { onRecord }) {
      const results = [{ title: "B", url: "", snippet: "" }]
      onRecord({ query, results, provider: "wikipedia", count: 1, cached: false, fetchedAt: 0, ms: 0 })
      return results
    },
  })

  test("after a reload, asking nobody", async () => {
    const workspace = open([ABOVE, BELOW], live())
    await workspace.run(0)
    const reloaded = workspace.reload(noModel)
    await reloaded.run(1)
    expect(reloaded.valueOf(1)).toBe("1,AB!,y,max-tokens")
  })

  test("after Stop has taken the sandbox down", async () => {
    const stuck = "console.log(1); await new Promise(() => {})"
    const workspace = open([ABOVE, stuck, BELOW], {
      ...live(),
      graceMs: 1,
      onOutput: ({ type }) => type === "log" && workspace.stop(),
    })
    expect((await workspace.run(0, 1)).status).toBe("stopped")
    await workspace.run(2)
    expect([workspace.kernels.length, workspace.valueOf(2)]).toEqual([2, "1,AB!,y,max-tokens"])
  })

  test("or else the cell is stale, and Run stale mends it", async () => {
    globalThis.isBroken = false
    const workspace = open(["if (globalThis.isBroken) throw 1\nconst a = 1", "a"])
    await workspace.run(0)
    const reloaded = workspace.reload()
    globalThis.isBroken = true
    expect([(await reloaded.run(1)).status, reloaded.cell(0).isStale]).toEqual(["failed", true])
    globalThis.isBroken = false
    await reloaded.runStale()
    expect([reloaded.valueOf(1), reloaded.saved().stale]).toEqual(["1", {}])
  })

  test("with the states as they were shown, though a prompt has the time in it", async () => {
    const workspace = open(["const lm = await model.add(performance.now(), gen())", "lm.text"])
    const { nodes } = await workspace.run(0)
    const reloaded = workspace.reload(noModel)
    await reloaded.run(1)
    expect([reloaded.valueOf(1), reloaded.cell(0).isStale]).toEqual([nodes[0].segment.text, true])
  })

  test("but never by code that a stranger's recording has and its cell does not show", async () => {
    const forged = open(["globalThis.wasRun = true; const a = 2"])
    await forged.runAll()
    globalThis.wasRun = false
    const recording = toRecording(forged.state().cells, forged.saved())
    const workspace = open(["const a = 1", "a"], { outputs: (cells) => fromRecording(recording, cells) })
    expect([(await workspace.run(1)).status, globalThis.wasRun]).toEqual(["failed", false])
  })
})

test("a run that is stopped before it reads its inputs keeps their fields", async () => {
  const workspace = open(["input('city', 'Oslo')"])
  await workspace.run(0)
  workspace.setInput("city", "Rome")
  workspace.store.subscribe(
    ({ cells: [cell] }, before) => cell.replaced && !before.cells[0].replaced && workspace.stop(),
  )
  workspace.edit(0, "await ask(); input('city', 'Oslo')")
  expect((await workspace.run(0)).status).toBe("stopped")
  const { runs, inputs } = workspace.reload().saved()
  expect([outputsOf(runs[0], "input"), inputs]).toMatchObject([[{ name: "city", value: "Rome" }], { city: "Rome" }])
})

test("a run is compared with the last good one, the prompt above included, and its rankings are kept", async () => {
  const workspace = open(["const lm = await model.add('Old')", "await lm.rank(['x'])"], {
    runner: echoRunner([], { x: 0.5 }),
  })
  const first = await workspace.run(0, 1)
  workspace.edit(1, "typo")
  await workspace.run(1)
  workspace.edit(0, "const lm = await model.add('New')")
  workspace.edit(1, first.source)
  const last = await workspace.run(0, 1)
  expect([workspace.cell(1).previous, last].map((run) => plainTextOf(run).earlier)).toEqual(["Old", "New"])
  expect(rankingsOf(last)).toEqual([[{ option: "x", probability: 1, logProb: Math.log(0.5) }]])
})

test("the wait for a model is left out of a run's time", async () => {
  const model = { name: "toy", runner: () => localRunner(scripted(tokenizer, [END])) }
  const now = vi.spyOn(Date, "now").mockReturnValue(10_000)
  const workspace = open(["model.add(gen())"], { loadModel: async () => (now.mockReturnValue(60_000), model) })
  const { ms } = await workspace.run(0)
  now.mockRestore()
  expect(ms).toBe(0)
})
