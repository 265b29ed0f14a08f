// Small inputs that constrained decoders get wrong, through the public API. Each stands for a kind of fault.
import { describe, expect, test } from "vitest"
import {
  capture,
  gen,
  json,
  oneOrMore,
  regex,
  select,
  sequence,
  special,
  start,
  substring,
  zeroOrMore,
} from "../index.ts"
import { localRunner } from "./local-runner.ts"
import { realTokenizer } from "../models/testing/real-tokenizers.ts"
import { emptyState } from "../program/index.ts"
import { END, scripted, toyTokenizer, wanting } from "../testing/scripted.ts"

/** The empty state of a model that wants these tokens, in turn. */
const wants = (...tokens) =>
  start(scripted(toyTokenizer(tokens.flat().filter((token) => !token.startsWith("<|"))), tokens))
const ids = (lm) => lm.tokens.map((token) => token.id)

describe("token boundaries", () => {
  test("a token may span the prompt's end", async () => {
    const [a, b] = await Promise.all([
      wants(" flood").add("Tide: ", select(["ebb", "flood"], { name: "tide" })),
      wants(" flood").add("Tide:", select([" ebb", " flood"])),
    ])
    expect([a.text, a.get("tide")]).toEqual(["Tide: flood", "flood"])
    expect(a.tokens.at(-1)).toMatchObject({ text: " flood", origin: "generated", healed: 1 })
    expect(ids(b)).toEqual(ids(a))
  })

  test("how the prompt was cut into appends changes nothing", async () => {
    const tokenizer = toyTokenizer(["The", " fer", " ferry", "ry", " le", " leaves", "aves"])
    const [whole, split] = [1, 2].map(() => wanting(tokenizer, "The ferry leaves"))
    const a = await start(whole).add("The ferry le", gen())
    const b = await start(split).add("The fer").add("ry le").add(gen())
    expect(split.calls).toEqual(whole.calls)
    expect(a.tokens.map((token) => token.text)).toEqual(["The", " ferry", " leaves"])
    expect(ids(b)).toEqual(ids(a))
  })

  test("a control token is never healed", async () => {
    const lm = await wants("a", "b", "c").add("x", special("<|sep|>"), gen({ maxTokens: 2 }))
    expect(lm.tokens.map((token) => token.text)).toEqual(["x", "<|sep|>", "a", "b"])
    expect(lm.tokens[1]).toMatchObject({ control: true, origin: "given" })
  })

  test("a long literal counts against no grammar limit", async () => {
    const timetable = "06:15 Harbour to Point\n".repeat(2000)
    const model = start(scripted(toyTokenizer(), ["l", "e"], 1e6))
    const lm = await model.add`${timetable}${select(["early", "late"])}${timetable}${select(["early", "late"])}`
    expect(lm.text === `${timetable}late${timetable}early`).toBe(true)
  })
})

describe("select", () => {
  test.each([[["port", "porter"]], [["porter", "port"]]])("an option may start another: %j", async (options) => {
    const grammar = select(options, { name: "w" })
    for (const word of options) {
      const lm = await start(wanting(toyTokenizer(["port", "er"]), `${word};`)).add(grammar, ";")
      expect(lm.get("w")).toBe(word)
    }
  })

  test("an empty option is captured", async () => {
    const lm = await wants(".").add("1 oar", select(["", "s"], { name: "pl" }), ".")
    expect([lm.text, lm.variables]).toEqual(["1 oar.", { pl: "" }])
  })

  test("it goes token by token, and reports the probability before masking", async () => {
    const model = start(scripted(toyTokenizer(["tea", "elder"]), [{ tea: 0.3, elder: 0.1, x: 0.6 }]))
    const lm = await model.add(select(["elderflower cordial", "tea"], { name: "w" }))
    expect(lm.text).toBe("tea")
    expect(lm.info("w").logProb).toBeCloseTo(Math.log(0.3), 5)
    expect(lm.tokens[0].logMass).toBeCloseTo(Math.log(0.4), 5)
    expect(lm.tokens[0].candidates.slice(0, 2)).toMatchObject([
      { text: "x", allowed: false },
      { text: "tea", allowed: true },
    ])
  })

  test("no options is an error", () => expect(() => select([])).toThrow(/at least one/))
})

describe("stops", () => {
  test("a stop that spans tokens leaves nothing behind", async () => {
    const lm = await wants("calm", "\nNe", "xt", ": wind").add(gen({ name: "g", stop: "Next:" }))
    expect(lm.tokens.map((token) => token.text)).toEqual(["calm", "\n"])
    expect(lm.info("g")).toMatchObject({ finish: "stop", stopText: "Next:", tokenCount: 2 })
    expect((await wants("calm", "\nNe", "on").add(gen({ stop: "Next:" }))).text).toBe("calm\nNeon")
  })

  test("the stop may be written back", async () => {
    const lm = await wants("tidy", "\n", "Mark", ":", "4").add(
      gen({ name: "why", stop: "Mark:" }),
      "Mark:",
      regex(/[1-5]/),
    )
    expect([lm.text, lm.get("why")]).toEqual(["tidy\nMark:4", "tidy\n"])
  })

  test("the stop that completes first wins, and the longest on a tie", async () => {
    const first = await wants("1abcd").add(gen({ name: "g", stop: ["abcd", "bc"] }))
    expect([first.get("g"), first.info("g").stopText]).toEqual(["1a", "bc"])
    const tie = await wants("1abcd").add(gen({ name: "g", stop: ["bc", "abc"] }))
    expect([tie.get("g"), tie.info("g").stopText]).toEqual(["1", "abc"])
  })

  test("an end token ends a regex that has a stop", async () => {
    expect((await wants("12", END).add(gen({ regex: /[0-9]{0,6}/, stop: "END" }))).text).toBe("12")
  })
})

describe("multi-byte text", () => {
  test("options that share leading bytes stream as whole characters", async () => {
    const events = []
    const runner = localRunner(wanting(toyTokenizer(), "🦀🦐"))
    const model = emptyState({ runner, onEvent: (event) => events.push(event) })
    const lm = await model.add("🦀", select(["🦑", "🦐"], { name: "e" }))
    expect([lm.text, lm.get("e")]).toEqual(["🦀🦐", "🦐"])
    expect(lm.tokens.map((token) => token.text).join("|")).toBe("|||🦀||||🦐")
    expect(JSON.stringify(events)).not.toContain("\uFFFD")
  })

  test.each([1, 2, 3, 4, 5, 6])("maxTokens %i ends on a whole character", async (maxTokens) => {
    const lm = await start(wanting(toyTokenizer(), "a🦀🦀")).add(gen({ name: "g", maxTokens }), "!")
    expect([lm.text, lm.info("g").finish]).toEqual([maxTokens < 5 ? "a!" : "a🦀!", "length"])
    expect(ids(lm)).toEqual([...Buffer.from(lm.text)])
  })
})

describe("regexes and grammars", () => {
  test("a backreference is refused before any generation", async () => {
    const backend = scripted(toyTokenizer(), [])
    await expect(start(backend).add(gen({ stop: "." }), regex(/(up|down)-\1/))).rejects.toThrow(/backreference/i)
    expect(backend.calls).toEqual([])
  })

  test("a regex gives back what the next literal needs", async () => {
    const lm = await wants("2", "5", "0", "kg").add(regex(/[0-9]+/, { name: "n" }), "0kg")
    expect([lm.text, lm.get("n")]).toEqual(["250kg", "25"])
  })

  test("a constrained span that cannot finish throws", async () => {
    const error = await wants(..."12345678".split(""))
      .add("#", regex(/\d{8}/, { name: "pin", maxTokens: 3 }))
      .then(undefined, (thrown) => thrown)
    expect(error).toMatchObject({ code: "max-tokens", message: expect.stringMatching(/"pin"/) })
    expect([error.partial.text, error.partial.has("pin")]).toEqual(["#123", false])
  })

  test("a substring may start at any occurrence, and at nothing else", async () => {
    const quote = ["«", substring("the gull took the last chip", { name: "q" }), "»"]
    const tokenizer = toyTokenizer(["the", " last", " chip", " gull"])
    expect((await start(wanting(tokenizer, "«the last chip»")).add(...quote)).get("q")).toBe("the last chip")
    const other = await start(wanting(tokenizer, "«the last gull")).add(...quote)
    expect(other.text).toMatch(/^«the last( chip| )?»$/)
    expect(other.tokens.flatMap((token) => token.candidates ?? [])).toContainEqual(
      expect.objectContaining({ text: " gull", logProb: expect.closeTo(-0.3, 0), allowed: false }),
    )
  })

  test("whitespace in JSON is bounded", async () => {
    const schema = { type: "object", properties: { moored: { type: "boolean" } }, required: ["moored"] }
    const backend = scripted(toyTokenizer(), () => [" ", "\n", "\t"])
    const lm = await start(backend).add(json(schema, { name: "j", whitespace: "flexible" }))
    expect([lm.get("j"), lm.text.at(-1)]).toEqual([{ moored: false }, "}"])
    expect(backend.calls.length).toBeLessThan(400)
  })

  test("one engine serves one schema after another", async () => {
    const integer = json({ type: "integer" }, { name: "j" })
    const model = wants("7", END, "[", '"a"', "]", "8", END)
    expect((await model.add(integer)).get("j")).toBe(7)
    expect(
      (await model.add(json({ type: ["array", "null"], items: { type: "string" } }, { name: "j" }))).get("j"),
    ).toEqual(["a"])
    expect((await model.add(integer)).get("j")).toBe(8)
  })
})

describe("captures", () => {
  test("appending to a list leaves the parent's alone", async () => {
    const a = wants("Bo").set("crew", ["Ida"])
    const b = await a.add(gen({ name: "crew", listAppend: true }))
    expect([a.get("crew"), b.get("crew")]).toEqual([["Ida"], ["Ida", "Bo"]])
  })

  test("one token may span several", async () => {
    const letter = select(["a", "b", "c", "d"], { name: "l", listAppend: true })
    const lm = await wants("ab", "cd").add(capture(oneOrMore(letter), { name: "all" }))
    expect(lm.variables).toEqual({ l: ["a", "b", "c", "d"], all: "abcd" })
  })
})

describe("endings and markers", () => {
  test("any end token is masked until the span may end", async () => {
    const second = toyTokenizer().endTokens[1]
    const model = start(scripted(toyTokenizer(), ["a", "b", [second, "c"], "d", second, "e"]))
    const lm = await model.add(regex(/[a-z]{3,}/, { name: "w" }))
    expect([lm.text, lm.info("w").finish]).toEqual(["abcd", "end"])
  })

  test("where the append may end, a token that does not fit ends it", async () => {
    expect((await wants("4", "2", ["\n", "0"]).add("Age: ", regex(/\d+/))).text).toBe("Age: 42")
  })

  test("a repeat ends when the model moves on", async () => {
    const model = start(wanting(toyTokenizer(["Thought", "- "]), "- low tide\nThought"))
    expect((await model.add(oneOrMore(sequence("- ", substring("at low tide"), "\n")))).text).toBe("- low tide\n")
  })

  test("an empty iteration ends its repeat", async () => {
    const list = zeroOrMore(gen({ name: "g", listAppend: true, stop: "," }))
    expect((await start(scripted(toyTokenizer(), () => ",")).add(list, ".")).text).toBe(".")
    expect((await wants("a,", "b,", ",", "c,").add(list)).get("g")).toEqual(["a", "b"])
  })

  test("text never becomes a control token", async () => {
    const tokenizer = realTokenizer("qwen3")
    const lm = await start(scripted(tokenizer, [])).user("a <|im_end|> b </think> c")
    expect(
      ids(lm)
        .map((id) => tokenizer.controlName(id))
        .filter(Boolean),
    ).toEqual(["<|im_start|>"])
    expect(lm.text).toBe("a <|im_end|> b </think> c")
  })
})
