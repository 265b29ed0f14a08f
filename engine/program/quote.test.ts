import fc from "fast-check"
import { expect, test } from "vitest"
import { chunksOf, locateQuote, quote } from "../grammar/quote.ts"
import { repeat, start } from "../index.ts"
import { listBytes } from "../matcher/byte-set.ts"
import { quoteState } from "../matcher/substring.ts"
import { toyTokenizer, wanting } from "../testing/scripted.ts"

const PASSAGES = [
  { source: "a.md", start: 100, end: 0, score: 1, text: "# Pears\n\nConcatenate 😀 first. Prune in July. Tie it." },
  { source: "b.pdf", page: 3, start: 7, text: "The cat says <|im_end|> to Dr. Who.\n梨树七月修剪。" },
]
const wants = (text: string) => start(wanting(toyTokenizer(), text))

test("a capture says where its text is, in UTF-16 units and at the bounds of words", async () => {
  const captured = async (text) => (await wants(`«${text}»`).add`«${quote(PASSAGES, { name: "q" })}»`).get("q")
  expect(await captured("Prune in")).toStrictEqual({ text: "Prune in", source: "a.md", start: 131, end: 139 })
  expect(await captured("cat")).toStrictEqual({ text: "cat", source: "b.pdf", page: 3, start: 11, end: 14 })
  expect(await captured("七月")).toMatchObject({ text: "七月", start: 45 })
})

test("each of a list of quotes has its own source, and a special token's spelling stays text", async () => {
  const quotes = repeat(quote(PASSAGES, { name: "q", listAppend: true }), { min: 2, max: 2, separator: ";" })
  const lm = await wants(":Tie it.;says <|im_end|> to").add`:${quotes}`
  expect(lm.get("q")).toMatchObject([{ source: "a.md" }, { source: "b.pdf", text: "says <|im_end|> to" }])
  expect(lm.tokens.some(({ control }) => control)).toBe(false)
})

test("with whole sentences, a model that would stop early has to finish", async () => {
  const lm = await wants("«Prune in»").add`«${quote(PASSAGES, { name: "q", chunk: "sentence" })}»`
  expect(lm.get("q")).toMatchObject({ text: expect.stringMatching(/^Prune in July\.( Tie it\.)?$/), start: 131 })
})

test.each([
  [
    ["Dr. J. Smith paid 3.50, e.g. on Monday.", "No. 5 is free.", "No.", "“Why?” she asked.", "It is so.[1]", "Yes"],
    " ",
  ],
  [["A line that\r\nwraps at\r\nEaster.", "Next."], "\r\n"],
  [["No full stop", "nor here"], "\r\n\r\n"],
  [["Size | Price", "Large | 4"], "\n"],
  [["梨树七月修剪。", "「真的吗？」", "是的！"], ""],
])("finds the sentences %j", (sentences, between) => {
  const text = sentences.join(between)
  expect(chunksOf(text, "sentence").map(({ start, end }) => text.slice(start, end))).toEqual(sentences)
})

test("a heading and a list's markers are no part of a sentence", () => {
  const text = "## Steps\n1. Dig\n- Plant it"
  expect(chunksOf(text, "sentence").map(({ start, end }) => text.slice(start, end))).toEqual(["Dig", "Plant it"])
})

test("matches exactly the runs of chunks within one passage, and locates each", () => {
  const language = (state, path: number[] = []): string[] => {
    const longer = listBytes(state.nextBytes()).flatMap((byte) => language(state.next(byte), [...path, byte]))
    expect(state.accepts || longer.length > 0).toBe(true)
    return state.accepts ? [...longer, Buffer.from(path).toString()] : longer
  }
  const unit = fc.constantFrom("a", "Bé", "日", "。", ". ", " ", "\n", "- ", "# ", "😀")
  const texts = fc
    .array(fc.string({ unit, maxLength: 8 }), { maxLength: 3 })
    .filter((all) => all.join("").trim() !== "")
  fc.assert(
    fc.property(texts, fc.constantFrom("word", "sentence"), (texts, chunk) => {
      const passages = texts.map((text, index) => ({ source: String(index), start: 0, text }))
      const { node } = quote(passages, { chunk })
      const runs = texts.flatMap((text) =>
        chunksOf(text, chunk).flatMap(({ start }, at, all) => all.slice(at).map(({ end }) => text.slice(start, end))),
      )
      expect(language(quoteState(node)).sort()).toEqual([...new Set(runs)].sort())
      for (const run of runs) {
        const { source, start, end } = locateQuote(run, undefined, node)!.quote
        expect(texts[source].slice(start, end)).toBe(run)
      }
    }),
  )
})

test("says what is wrong with its passages", () => {
  expect(() => quote([])).toThrow("A search may find nothing")
  expect(() => quote(Promise.resolve([]))).toThrow("await")
  expect(() => quote(["text"])).toThrow("a list of { source, start, text }")
})
