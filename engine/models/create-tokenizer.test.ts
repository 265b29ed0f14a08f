import { Tokenizer as Reference } from "@huggingface/tokenizers"
import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { createTokenizer } from "./create-tokenizer.ts"
import { REAL_TOKENIZERS, realTokenizer, tokenizerFiles } from "./testing/real-tokenizers.ts"
import type { Tokenizer } from "./tokenizer.ts"
import { MAX_VOCABULARY } from "./vocabulary/vocabulary.ts"

const decoded = (tokenizer: Tokenizer, ids: number[]) => Buffer.concat(ids.map((id) => tokenizer.bytes(id))).toString()
const textOf = (pieces: string[], unit: "grapheme" | "binary") =>
  fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit, maxLength: 3 }))).map((parts) => parts.join(""))

const ORDINARY = [" ", "  ", "\n", "\r\n", "\t", " the", "ferry", "'s", "'LL", "2024", "é", "港", "🦀", "<table>", "),"]
const AWKWARD = ["▁", "▁▁", "e\u0301", "<0x41>", "\uFEFF", "\0", "<|im_end|>", "</think>", "<s>", "<eos>", "<|eot_id|>"]

describe.each(REAL_TOKENIZERS)("%s", (name) => {
  test("ids spell exactly the text, with no control token", () => {
    const tokenizer = realTokenizer(name)
    fc.assert(
      fc.property(textOf([...ORDINARY, ...AWKWARD], "binary"), (text) => {
        const ids = tokenizer.encode(text)
        expect(decoded(tokenizer, ids)).toBe(text)
        expect(ids.filter((id) => tokenizer.controlName(id) !== undefined)).toEqual([])
      }),
      { numRuns: 500 },
    )
  })

  test("ordinary text gets the ids of Hugging Face's tokenizer", () => {
    const reference = new Reference(...tokenizerFiles(name))
    const dummySpace = name === "llama2" ? " " : ""
    fc.assert(
      fc.property(textOf(ORDINARY, "grapheme"), (raw) => {
        const text = raw.normalize()
        fc.pre(text !== "" && !text.includes("▁"))
        const { ids } = reference.encode(text, { add_special_tokens: false })
        expect(realTokenizer(name).encode(dummySpace + text)).toEqual(ids)
      }),
      { numRuns: 500 },
    )
  })

  test("one word of 200,000 letters is encoded", () => {
    const word = "ab".repeat(100_000)
    expect(decoded(realTokenizer(name), realTokenizer(name).encode(word)) === word).toBe(true)
  })
})

test.each([
  ["qwen3", [], ["<|im_end|>"]],
  ["llama3", ["<|begin_of_text|>"], ["<|end_of_text|>", "<|eot_id|>"]],
  ["llama2", ["<s>"], ["</s>"]],
  ["gemma3", ["<bos>"], ["<end_of_turn>"]],
] as const)("%s starts with %j and ends with %j", (name, starts, ends) => {
  const tokenizer = realTokenizer(name)
  expect(tokenizer.startTokens.map((id) => tokenizer.controlName(id))).toEqual(starts)
  expect(tokenizer.endTokens.map((id) => tokenizer.controlName(id))).toEqual(ends)
})

test("an added token is a control token if it is special, or if the template names it and it is not whitespace", () => {
  const qwen = realTokenizer("qwen3")
  expect(qwen.bytes(qwen.controlId("</think>")!)).toHaveLength(0)
  expect(qwen.encode("<|fim_pad|>")).toHaveLength(1)
  expect(realTokenizer("gemma3").controlId("\n\n")).toBeUndefined()
})

describe("a hand-made vocabulary", () => {
  const made = (pieces: string[], merges?: string[], endTokens?: number[]) =>
    createTokenizer(
      { model: { vocab: Object.fromEntries(pieces.map((piece, id) => [piece, id])), merges } },
      {},
      { endTokens },
    )

  test("merges apply by rank, and then from the left", () => {
    expect(made(["a", "b", "ab", "aa"], ["a b", "a a"]).encode("aaaab")).toEqual([3, 0, 2])
  })

  test("text is spelled with longer tokens where its characters have none", () => {
    expect(made(["Ġ", "ab", "abc", "cd"]).encode("abcd ab")).toEqual([1, 3, 0, 1])
  })

  test("a character that cannot be spelled is named", () => {
    expect(() => made(["a", "Ġ", "ð"]).encode("a 🦀")).toThrow('"🦀" (U+1F980)')
    expect(() => made(["a"]).encode("constructor")).toThrow(expect.objectContaining({ code: "unspellable" }))
  })

  test("an end token is a control token, which no merge reaches", () => {
    const tokenizer = made(["a", "b", "ab"], ["a b"], [2])
    expect([tokenizer.endTokens, tokenizer.encode("ab"), tokenizer.bytes(2).length]).toEqual([[2], [0, 1], 0])
  })

  test("an unused id has no bytes", () => {
    const tokenizer = createTokenizer({ model: { vocab: { a: 0, b: 3 } } }, {})
    expect([tokenizer.size, tokenizer.bytes(1).length, tokenizer.bytes(9).length]).toEqual([4, 0, 0])
  })

  test("files that are no tokenizer are refused", () => {
    expect(() => createTokenizer({}, {})).toThrow("no model.vocab")
    expect(() => createTokenizer({ model: { vocab: { a: MAX_VOCABULARY } } }, {})).toThrow("ids go from 0")
    expect(() => made(["a"], [], [1])).toThrow("end token 1")
  })
})
