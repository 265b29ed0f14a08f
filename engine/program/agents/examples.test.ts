// The two agents among the example notebooks, along each branch. A token is a byte here, and e2e/search.spec.ts runs
// them on a real model.
import { readFileSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { localRunner } from "../../decode/local-runner.ts"
import { parseNotebook } from "../../notebook/format.ts"
import { runNotebook } from "../../workspace/run-notebook.ts"
import type { State } from "../index.ts"
import { replying } from "../testing/replying.ts"

const WIKI: Record<string, string[]> = {
  gull: ["Gulls are loud.", "A gull took the last chip.\nIt flew off.", "", "Terns dive."],
  tide: ["The tide turns twice a day."],
  long: Array(3).fill("word ".repeat(500)),
}

async function search(query: string) {
  if (query === "down") throw new Error("The wiki is down.")
  return (WIKI[query] ?? []).map((snippet, index) => ({
    title: `T${index}`,
    url: `https://wiki.test/${index}`,
    snippet,
  }))
}

async function run(name: string, replies: string[], { followUps = [] as string[], show = "" } = {}) {
  // At a token a byte, the system prompt alone would take up half of the context that the notebook plans for.
  const file = readFileSync(`public/examples/${name}.ts`, "utf8").replace(/\.system`[^`]*`/, ".system`Rules.`")
  const source = `${file}\n// %%\n${show}`
  const backend = replying(replies, 4096)
  const runner = localRunner(backend)
  const inputs = { question: "Well?", followUp: followUps.length > 0 }
  const ask = async () => followUps.shift() ?? ""
  return { backend, lm: (await runNotebook(parseNotebook(source), { runner, search, inputs, ask })) as State }
}

describe("the search chatbot", () => {
  const step = (action: string, ...lines: string[]) => `Thought: So.\nAction: ${action}\n${lines.join("\n")}\n`
  const respond = (text: string) => step("respond", `Response: ${text}`).trimEnd()
  const GULL = step(
    "search",
    "Query: gull",
    "[1] T0: Gulls are loud.",
    "[2] T1: A gull took the last chip. It flew off.",
    "[3] T3: Terns dive.",
  )
  const TIDE = step("search", "Query: tide", "[1] T0: The tide turns twice a day.")
  const chat = (replies: string[], followUps?: string[]) => run("search-chatbot", replies, { followUps, show: "chat" })
  const turnsOf = (lm: State) => lm.messages.filter(({ role }) => role === "assistant").map(({ content }) => content)

  test("answers a sum without a search", async () => {
    const { lm } = await chat([respond("7")])
    expect([turnsOf(lm), lm.get("answer"), lm.has("snippets")]).toEqual([[respond("7")], "7", false])
  })

  test("searches, quotes from several snippets, lists the quotes by query and responds", async () => {
    const reply = [
      GULL,
      step("extract quotes", '[2] "the last chip"', '[3] "Terns dive."'),
      TIDE,
      step("extract quotes", '[1] "twice a day"'),
      step("list quotes", 'gull: "the last chip" "Terns dive."', 'tide: "twice a day"'),
      respond("A chip."),
    ].join("")
    const { lm } = await chat([reply])
    expect(turnsOf(lm)).toEqual([reply])
    expect(lm.get("quotes")).toMatchObject([
      { query: "gull", text: "the last chip", url: "https://wiki.test/1" },
      { query: "gull", text: "Terns dive.", url: "https://wiki.test/3" },
      { query: "tide", text: "twice a day", url: "https://wiki.test/0" },
    ])
  })

  test.each([
    ["words that no source has", '[2] "the last gull"'],
    ["another snippet's words", '[1] "Terns dive."'],
  ])("cannot quote %s", async (_, line) => {
    const { lm } = await chat([GULL + step("extract quotes", line) + step("respond", "Response: Hm.").repeat(99)])
    const quotes = lm.get<{ text: string; url: string }[]>("quotes")
    expect(lm.text).not.toContain(line)
    expect(quotes.length).toBeGreaterThan(0)
    for (const { text, url } of quotes) expect(WIKI.gull[Number(url.at(-1))].replace("\n", " ")).toContain(text)
  })

  test("cannot quote in its response", async () => {
    const { lm } = await chat([respond('It said "no".')])
    expect(lm.get("answer")).toMatch(/^It said [^"]*$/)
  })

  test.each([
    ["no results", step("search", "Query: nothing", "No results. A shorter query may find some.")],
    ["a failed search", step("search", "Query: down", "The search failed: The wiki is down.")],
    ["extracting too early", step("extract quotes", "There is nothing to quote. Search first.")],
    ["listing too early", step("list quotes", "There are no quotes yet. Search, and then extract some.")],
  ])("copes with %s", async (_, first) => {
    const reply = first + TIDE + respond("Twice.")
    expect(turnsOf((await chat([reply])).lm)).toEqual([reply])
  })

  test("must respond after eight steps", async () => {
    const listing = step("list quotes", "There are no quotes yet. Search, and then extract some.")
    const { lm } = await chat([listing.repeat(99)])
    expect(turnsOf(lm)[0].match(/(?<=Action: ).*/g)).toEqual([...Array(8).fill("list quotes"), "respond"])
  })

  test("a follow-up goes on from the same prompt, with the quotes so far", async () => {
    const replies = [
      TIDE + step("extract quotes", '[1] "twice a day"') + respond("Twice."),
      step("list quotes", 'tide: "twice a day"') + respond("Yes."),
    ]
    const { lm, backend } = await chat(replies, ["Sure?"])
    expect(turnsOf(lm)).toEqual(replies)
    expect(backend.calls.at(-1)!.slice(0, backend.calls[0].length)).toEqual(backend.calls[0])
  })

  test("a long conversation goes on from its last exchange", async () => {
    const lines = [1, 2, 3].map((number) => `[${number}] T${number - 1}: ${"word ".repeat(90).trim()}`)
    const long = step("search", "Query: long", ...lines)
    const { lm } = await chat([long + long + respond("Words."), respond("Yes.")], ["Sure?"])
    expect(lm.messages.map(({ content }) => content)).toEqual([
      "Rules.",
      "Well?",
      "Response: Words.",
      "Sure?",
      respond("Yes."),
    ])
  })
})

describe("the ReAct agent", () => {
  // Its worked example takes the first four turns.
  const agent = (...replies: string[]) => run("react-agent", ["", "", "", "", ...replies])
  const call = (action: string) => `Thought: So.\nAction: ${action}`

  test("uses both tools, gets over their failures and answers", async () => {
    const names = ["down", "nothing", "tide"].map((name) => call(`wikipedia {"name": "${name}"}`))
    const sums = ["1 / 0", "2 * 7"].map((sum) => call(`calculator {"expression": "${sum}"}`))
    const { lm } = await agent(...names, ...sums, "Thought: So.\nAnswer: 14 times.")
    expect(lm.text.split("Well?")[1].match(/(?<=Observation: ).*?(?=Thought)/g)).toEqual([
      "Error: The wiki is down.",
      "No results. Try a shorter name.",
      "The tide turns twice a day.",
      "Error: Division by zero.",
      "14",
    ])
    expect(lm.get("answer")).toBe("14 times.")
  })

  test("answers when its steps run out", async () => {
    const { lm } = await agent(...Array(6).fill(call('wikipedia {"name": "tide"}')), "Answer: No idea.")
    expect(lm.get("answer")).toBe("No idea.")
  })
})
