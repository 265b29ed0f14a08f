import fc from "fast-check"
import { expect, test } from "vitest"
import { realTokenizer } from "../models/testing/real-tokenizers.ts"
import type { Tokenizer } from "../models/tokenizer.ts"
import { jsonState } from "./json/index.ts"
import { clearCaches, hasLongerToken, maskAfter, maskOf } from "./masks.ts"
import { anyText, isEmpty, regexState, utf8State, wholeMatch } from "./regex/index.ts"
import { substringState } from "./substring.ts"
import { ALPHABET, randomPattern, randomText } from "./testing/random-patterns.ts"
import { idsIn, slowMask, walkBytes, wander } from "./testing/walk-bytes.ts"
import { longestToken } from "./token-trie.ts"

const PERSON = '{"properties":{"name":{"type":"string"},"names":{"type":"array"}}}'
const vocabulary = (tokens: Uint8Array[]) => ({ size: tokens.length, bytes: (id) => tokens[id] }) as Tokenizer

/** Words, their halves (which may split a character), tokens with no bytes, and many with the same bytes. */
const toy = vocabulary(
  [...ALPHABET, ...fc.sample(randomText(5), 1500)].flatMap((text) => {
    const bytes = Buffer.from(text)
    return [bytes, bytes.subarray(0, bytes.length >> 1), bytes.subarray(bytes.length >> 1)]
  }),
)

const randomState = fc
  .tuple(
    randomPattern.map(wholeMatch).filter((term) => !isEmpty(term)),
    fc.array(fc.nat(), { maxLength: 4 }),
  )
  .map(([term, choices]) => wander(utf8State(term), choices).state)

test("a mask holds the tokens that pass one by one, cached or not", () => {
  fc.assert(
    fc.property(randomState, (state) => {
      const expected = slowMask(state, toy).join()
      for (let round = 0; round < 2; round++) expect(idsIn(maskOf(state, toy)).join()).toBe(expected)
    }),
  )
})

test("healing sees the tokens that lie within a prefix or run past it", () => {
  fc.assert(
    fc.property(randomState, randomText(2), (state, text) => {
      const prefix = Buffer.from(text)
      const ids = Array.from({ length: toy.size }, (_, id) => id).filter((id) => toy.bytes(id).length > 0)
      const within = ids.filter((id) => prefix.subarray(0, toy.bytes(id).length).equals(toy.bytes(id)))
      const past = ids.filter((id) => {
        const bytes = toy.bytes(id)
        if (bytes.length <= prefix.length || !prefix.equals(bytes.subarray(0, prefix.length))) return false
        return walkBytes(state, bytes.subarray(prefix.length))
      })
      expect(idsIn(maskAfter(prefix, state, toy))).toEqual([...within, ...past].sort((a, b) => a - b))
      expect(hasLongerToken(toy, prefix, state)).toBe(past.length > 0)
      const longest = within.sort((a, b) => toy.bytes(a).length - toy.bytes(b).length).at(-1) ?? -1
      expect(longestToken(toy, [0, ...prefix], 1)).toBe(longest)
    }),
  )
})

test("a token past the length limit is never allowed", () => {
  const long = vocabulary([2048, 2049].map((length) => Buffer.alloc(length, "a")))
  expect(idsIn(maskOf(regexState(/a{3000}/), long))).toEqual([0])
})

test("masks stay right after they have pushed each other out of the cache", () => {
  const wide = vocabulary(Array.from({ length: 2 ** 18 }, (_, id) => Buffer.from(id < 9 ? "a".repeat(id + 1) : "")))
  const states = Array.from({ length: 600 }, (_, index) =>
    regexState({ source: `a{${index % 9}}b{${index + 1}}`, flags: "" }),
  )
  for (let round = 0; round < 3; round++) {
    states.forEach((state, index) => expect(maskOf(state, wide)[0]).toBe(2 ** (index % 9) - 1))
  }
})

test.each(["llama3", "gemma3"] as const)("masks are exact on the vocabulary of %s", (name) => {
  const tokenizer = realTokenizer(name)
  const states = [
    anyText(),
    regexState(/.{3,7}\n/),
    regexState(/[a-z ]{1,5}"/),
    regexState(/[^.]*\.\s/u),
    regexState(/\p{L}+ \d/u),
    regexState(/ ?[a-z]{1,6}[A-Z]\w{0,4}-/),
    regexState(/(?!.*ing)[ \w]+/),
    regexState(/((\S+ ?){1,3}\n?){1,2}/),
    walkBytes(jsonState(PERSON, { whitespace: "flexible", extraKeys: true, keyOrder: "any" }), '{"name":"A","name')!,
    // More states than the walk has rows for.
    regexState(/.*[aeiou].{12}/u),
    substringState("The quick brown fox, 日本語 and 😀.", "character"),
  ]
  for (const state of states) expect(idsIn(maskOf(state, tokenizer)).join()).toBe(slowMask(state, tokenizer).join())
})

test("a mask that takes too much work is refused, and the next one is right", () => {
  const tokenizer = realTokenizer("llama3")
  const marked = Array.from("abcdefghijklmnopqrstuvwxyz", (letter) => `[a-z ]*${letter}[a-z ]{30}${letter}`)
  const state = regexState({ source: marked.join("|"), flags: "" })
  expect(() => maskOf(state, tokenizer)).toThrow(expect.objectContaining({ code: "limit" }))
  const digits = regexState(/\d+/)
  expect(idsIn(maskOf(digits, tokenizer))).toEqual(slowMask(digits, tokenizer))
  clearCaches(tokenizer)
  expect(idsIn(maskOf(digits, tokenizer))).toEqual(slowMask(digits, tokenizer))
})
