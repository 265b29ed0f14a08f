// The rules of decoding in docs/grammars.md, beyond the cases that others get wrong.
import { describe, expect, test } from "vitest"
import {
  capture,
  gen,
  oneOrMore,
  optional,
  recursive,
  regex,
  repeat,
  select,
  sequence,
  special,
  start,
  think,
} from "../index.ts"
import { REAL_TOKENIZERS, realTokenizer } from "../models/testing/real-tokenizers.ts"
import { nodesOf } from "../program/index.ts"
import { END, scripted, textOfIds, toyTokenizer, wanting } from "../testing/scripted.ts"
import { localRunner } from "./local-runner.ts"

const backendFor = (...tokens) =>
  scripted(toyTokenizer(tokens.flat().filter((token) => !token.startsWith("<|"))), tokens)
const wants = (...tokens) => start(backendFor(...tokens))
const always = (wish, contextLength?) => start(scripted(toyTokenizer(), () => wish, contextLength))
const ids = (lm) => lm.tokens.map((token) => token.id)
const segmentOf = (lm) => nodesOf(lm).at(-1).segment
const failure = (pending) =>
  pending.then(
    () => expect.unreachable(),
    (error) => error,
  )

describe("budgets", () => {
  test("a free gen stops at 500 tokens", async () => {
    expect((await always("a").add(gen({ name: "g" }))).info("g")).toMatchObject({ finish: "length", tokenCount: 500 })
  })

  test("a constrained span ends at its budget if it can", async () => {
    const lm = await always("1").add(regex(/\d+/, { name: "n", maxTokens: 3 }), " kg")
    expect([lm.text, lm.info("n").finish]).toEqual(["111 kg", "length"])
  })

  test("each iteration has its own budget, and a repeat one for all", async () => {
    const line = sequence(gen({ stop: "\n", maxTokens: 2 }), "\n")
    expect((await always("a").add(oneOrMore(line, { maxTokens: 5 }), ".")).text).toBe("aa\naa\na\n.")
  })

  test("a budget of none generates nothing", async () => {
    expect((await always("a").add("<", gen({ maxTokens: 0 }), ">")).text).toBe("<>")
    expect((await wants("a", "x").add(regex(/(ab)*a/), gen({ stop: ".", maxTokens: 0 }))).text).toBe("a")
  })

  test("removed tokens count", async () => {
    expect((await wants("a", "S", "T", "O", "P").add(gen({ stop: "STOP", maxTokens: 3 }))).text).toBe("aST")
  })

  test("a token that only spells held-back text does not count", async () => {
    const lm = await start(scripted(toyTokenizer(["ab"]), ["a", "x", "y"])).add("a", gen({ maxTokens: 1 }))
    expect(lm.tokens).toMatchObject([{ text: "a", origin: "generated", healed: 1 }, { text: "x" }])
  })

  test("a full context throws, with what there was", async () => {
    const error = await failure(always("a", 5).add("xx", gen()))
    expect([error.code, error.partial.text]).toEqual(["context-full", "xxaaa"])
    expect((await failure(always("a", 5).add("123456"))).code).toBe("context-full")
    expect((await always("a", 5).add("12345")).tokenCount).toBe(5)
  })

  test("a loop that adds no text is limited", async () => {
    expect((await failure(always(",").add(repeat(gen({ stop: "," }), { min: 1e9 }), "."))).code).toBe("limit")
  })

  test("forced text is limited", async () => {
    expect((await failure(always("a", 1e9).add(repeat("ab", { min: 1e9 })))).code).toBe("limit")
  })
})

describe("stops", () => {
  test("a suffix stays in the text but not in the capture, and its overshoot goes", async () => {
    const lm = await wants("calm", ".\n").add(gen({ name: "g", suffix: "." }), " Next")
    expect([lm.text, lm.get("g"), lm.info("g").stopText]).toEqual(["calm. Next", "calm", "."])
    expect(segmentOf(lm).dropped).toMatchObject([{ why: "stop", at: 5, token: { text: ".\n" } }])
  })

  test("a stop regex fires as soon as it matches", async () => {
    const lm = await wants("ab", " 123").add(gen({ name: "g", stopRegex: /\s*\d+/ }))
    expect([lm.text, lm.info("g").stopText]).toEqual(["ab", " 1"])
  })

  test("with a regex, a stop counts only once the body matches", async () => {
    expect((await wants("1", ".", "5", ".").add(gen({ regex: /\d[.,]\d+/, stop: "." }), "!")).text).toBe("1.5!")
  })

  test("a control token can be a stop, and is otherwise masked", async () => {
    expect((await wants("a", "<|sep|>", "b").add(gen({ stop: special("<|sep|>") }), "!")).text).toBe("a!")
    expect((await wants("a", ["<|sep|>", "b"]).add(gen())).text).toBe("ab")
  })

  test("a stray byte is masked in free text, and ends a regex that may end", async () => {
    const straying = () => start(scripted(toyTokenizer(), ["a", [0x80, "b"]]))
    expect([(await straying().add(gen())).text, (await straying().add(regex(/\w+/))).text]).toEqual(["ab", "a"])
  })

  test("a capture around a gen ends as the gen did", async () => {
    expect((await wants("a.").add(capture(gen({ stop: "." }), { name: "c" }))).info("c").finish).toBe("stop")
  })

  test("text that a stop leaves is tokenized again with what follows", async () => {
    const lm = await start(scripted(toyTokenizer(["a\nN", "a\n\n"]), ["a\nN"]))
      .add(gen({ stop: "N" }))
      .add("\n")
    expect(lm.tokens).toMatchObject([{ text: "a\n\n", origin: "generated" }])
  })

  test.each([
    ['" he said', '"'],
    [") and", ")"],
    ["\nNext", "\n"],
    ["</q> and", "</q>"],
  ])("%j gives a bare gen the stop %j", async (after, stop) => {
    const lm = await wants("a", stop, "b").add(gen({ name: "g" }), after)
    expect([lm.text, segmentOf(lm).spans[0].inferredStop]).toEqual(["a" + after, stop])
    expect((await wants("a", stop, "b").add(gen({ name: "g", stop: [] }), after)).get("g")).toBe(`a${stop}b`)
  })
})

describe("end tokens", () => {
  test("one closes the innermost span, and the rest goes on", async () => {
    const lm = await wants("a", END, "b", END).add(
      gen({ name: "x", stop: "," }),
      " & ",
      gen({ name: "y", stop: "," }),
      ".",
    )
    expect([lm.text, lm.info("x").finish]).toEqual(["a & b.", "end"])
  })

  test("it also closes the repeats that have met their minimum", async () => {
    const items = (min) => repeat(sequence("-", regex(/[a-z]+/), ";"), { min })
    expect((await always([END, "a", "-"]).add(items(1), ".")).text).toBe("-a;.")
    expect((await always([END, "a", "-"]).add(items(3), ".")).text).toBe("-a;-a;-a;.")
  })

  test("it closes repeats around a recursive rule too", async () => {
    const nested = recursive((self) => select([regex(/a+/), sequence("(", self, ")")]))
    expect((await wants("(", "a", END, "(", "a").add(oneOrMore(nested), ".")).text).toBe("(a).")
  })

  test("it skips what is optional, and is masked in a choice that has to be made", async () => {
    expect((await always([END, "s", "y"]).add("oar", optional("s"), ": ", select(["x", "y"]))).text).toBe("oar: y")
  })

  test("a grammar may ask for one", async () => {
    expect((await always(END).add(select(["a", special(END)]), "!")).text).toBe(`${END}!`)
  })
})

test("changing the tokens that a state gives out leaves the state as it was", async () => {
  const lm = await wants("b").add("a", gen())
  const before = structuredClone(lm.tokens)
  lm.tokens[0].id = 7
  lm.tokens[1].candidates.reverse()
  expect(lm.tokens).toEqual(before)
})

test("where two options enter a rule at one place, the choices inside the rule rank first", async () => {
  const branch = (self, name) => sequence("i", capture(self, { name }))
  const rule = recursive((self) => select([branch(self, "plain"), sequence(branch(self, "paired"), "e", self), "x"]))
  const lm = await start(wanting(toyTokenizer(), "iixex")).add(rule)
  expect(lm.variables).toEqual({ plain: "x", paired: "ix" })
})

describe("fast-forward", () => {
  test("forced text costs no forward pass, and has the model's own tokens", async () => {
    const tokenizer = realTokenizer("llama3")
    const backend = scripted(tokenizer, [" elder"])
    const lm = await start(backend).add("Drink: ", select(["elderflower cordial, please", "tea"]), " Thanks.")
    expect(backend.calls.length).toBe(1)
    expect(ids(lm).slice(1)).toEqual(tokenizer.encode(lm.text))
    expect([...new Set(lm.tokens.map((token) => token.origin))]).toEqual(["given", "generated", "forced"])
  })

  test("a character that the vocabulary lacks is named before generation", async () => {
    const tokenizer = realTokenizer("llama3")
    const encode = (text) => (text.includes("§") ? expect.fail("no §") : tokenizer.encode(text))
    const backend = scripted({ ...tokenizer, encode }, [])
    await expect(start(backend).add(gen(), " §")).rejects.toThrow("§")
    expect(backend.calls).toEqual([])
  })
})

describe.each(REAL_TOKENIZERS)("on %s", (name) => {
  test("awkward text reaches the context byte for byte", async () => {
    const tokenizer = realTokenizer(name)
    const text = "\uFEFF e\u0301 ▁ <s> 🦀\r\n\t  x"
    const lm = await start(scripted(tokenizer, ["🦐"]))
      .add(text)
      .add(select(["🦑", "🦐"]))
    expect(lm.text).toMatch(new RegExp(`^${text}[🦑🦐]$`, "u"))
    expect(textOfIds(tokenizer, ids(lm).slice(tokenizer.startTokens.length))).toBe(
      (name === "llama2" ? " " : "") + lm.text,
    )
    expect(lm.tokens.map((token) => token.text).join("")).toBe(lm.text)
  })
})

describe("turns", () => {
  const qwen = (...wishes) => start(scripted(realTokenizer("qwen3"), wishes)).user("Hi")
  const prompt = (lm) => textOfIds(realTokenizer("qwen3"), ids(lm)).replace(/^[^]*assistant\n/, "")

  test("markers are in the context but not in the text", async () => {
    const lm = await wants("Ho").system("S").user("Hi").assistant(gen()).user()
    expect(textOfIds(toyTokenizer(["Ho"]), ids(lm))).toBe(
      `<|im_start|>system\nS${END}\n<|im_start|>user\nHi${END}\n<|im_start|>assistant\nHo${END}\n<|im_start|>user\n`,
    )
    expect(lm.text).toBe("SHiHo")
  })

  test("thinking is off, once, however the turn is opened", async () => {
    const off = "<think>\n\n</think>\n\n"
    expect(prompt(await qwen().assistant("Ho"))).toBe(`${off}Ho`)
    expect(prompt(await qwen().assistant().add(gen()).add("Ho"))).toBe(`${off}Ho`)
  })

  test("think ends when the model closes it, or at its budget", async () => {
    const lm = await qwen("\n", "Well", "</think>")
      .assistant()
      .add(think({ name: "t" }), "Ho")
    expect([prompt(lm), lm.get("t").trim()]).toEqual([
      expect.stringMatching(/^<think>\n+Well\n?<\/think>\n\nHo$/),
      "Well",
    ])
    const cut = await qwen("\n", "a", "b", "c").assistant(think({ name: "t", maxTokens: 2 }), "Ho")
    expect([prompt(cut), cut.info("t").finish]).toEqual([expect.stringMatching(/<\/think>\n\nHo$/), "length"])
  })

  test("think may come first by way of a sequence", async () => {
    const lm = await qwen("\n", "</think>").assistant(sequence(sequence(think(), "H"), "o"), "!")
    expect(prompt(lm)).toMatch(/^<think>\n+<\/think>\n\nHo!$/)
    expect(prompt(await qwen().assistant(sequence(), "Ho"))).toBe("<think>\n\n</think>\n\nHo")
  })

  test("think is refused anywhere else", async () => {
    await expect(qwen().assistant("Ho", think())).rejects.toThrow(/first in an assistant turn/)
    await expect(wants().assistant(think())).rejects.toThrow(/reasoning model/)
  })
})

describe("sampling", () => {
  const coin = { h: 0.75, t: 0.25 }
  const flips = (options) => regex(/[ht]{400}/, { temperature: 1, ...options })

  test("a draw depends on the seed and the position alone", async () => {
    const model = always(coin)
    const [a, b, other] = await Promise.all([1, 1, 2].map((seed) => model.add(flips({ seed }))))
    expect(b.text).toBe(a.text)
    expect(other.text).not.toBe(a.text)
    const resumed = await model.add(a.text.slice(0, 100), regex(/[ht]{300}/, { temperature: 1, seed: 1 }))
    expect(resumed.text).toBe(a.text)
    expect(a.text.split("t").length).toBeGreaterThan(75)
    expect(a.text.split("t").length).toBeLessThan(125)
  })

  test("an inner span's options override an outer's", async () => {
    const lm = await always(coin).add(
      sequence(flips({ temperature: 0 }), regex(/[ht]{50}/), { temperature: 1, seed: 1 }),
    )
    expect(lm.text).toMatch(/^h{400}.*t/)
  })
})

test("a branch replays its tokens without the model", async () => {
  const backend = backendFor("a", "b", ".", "z", ".")
  const runner = localRunner(backend)
  const request = { context: { turns: [], ids: [], loose: [] }, grammar: sequence(gen({ stop: "." })).node }
  const [a, b] = (await runner.append(request)).tokens
  const branch = await runner.append({ ...request, replay: [a, { ...b, id: 120 }] })
  expect([branch.text, branch.stats.forwardPasses]).toEqual(["axz", 2])
})

test("stopping keeps what was generated", async () => {
  const controller = new AbortController()
  const backend = scripted(toyTokenizer(), (text) => (text.length === 3 && controller.abort(), "a"))
  const error = await failure(start(backend, controller).add(gen()))
  expect([error.code, error.partial.text]).toEqual(["aborted", "aaa"])
})

describe("rank", () => {
  const model = (words) =>
    start(
      scripted(toyTokenizer(words), (text) =>
        text === "" ? { port: 0.5, porter: 0.2, x: 0.3 } : { er: 0.25, ".": 0.75 },
      ),
    )

  test("an option is net of those whose tokens extend its own, and of no others", async () => {
    const split = start(scripted(toyTokenizer(["port", "er"]), [{ port: 1 }, { er: 0.25, ".": 0.75 }]))
    expect(await split.rank(["porter", "port"])).toMatchObject([
      { option: "port", probability: expect.closeTo(0.75, 5) },
      { option: "porter", probability: expect.closeTo(0.25, 5) },
    ])
    const whole = await model(["port", "porter", "er"]).rank(["port", "porter"])
    expect(whole.map(({ logProb }) => Math.exp(logProb))).toEqual([expect.closeTo(0.5, 5), expect.closeTo(0.2, 5)])
  })

  test("a suffix is scored with each option", async () => {
    const [best] = await model(["port", "porter", "er"]).rank(["port", "porter"], { suffix: "." })
    expect(Math.exp(best.logProb)).toBeCloseTo(0.375, 5)
  })
})
