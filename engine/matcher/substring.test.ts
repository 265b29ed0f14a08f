import fc from "fast-check"
import { expect, test } from "vitest"
import { listBytes } from "./byte-set.ts"
import type { MatchState } from "./match-state.ts"
import { substringState } from "./substring.ts"
import { acceptsText } from "./testing/walk-bytes.ts"

/** Every match, sorted. Fails at a dead end. */
function language(state: MatchState, path: number[] = []): string[] {
  const longer = listBytes(state.nextBytes()).flatMap((byte) => language(state.next(byte)!, [...path, byte]))
  expect(state.accepts || longer.length > 0).toBe(true)
  if (state.accepts) longer.push(Buffer.from(path).toString())
  return longer.sort()
}

function spans(chunks: string[]) {
  const all = chunks.flatMap((_, from) =>
    chunks.slice(from).map((_, more) => chunks.slice(from, from + more + 1).join("")),
  )
  return [...new Set(all)].sort()
}

const text = fc.string({ unit: fc.constantFrom("a", "b", "é", "×", " ", "\n", ".", "😀"), minLength: 1, maxLength: 14 })

test("matches exactly the runs of characters, however often it is walked", () => {
  fc.assert(
    fc.property(text, (text) => {
      const state = substringState(text, "character")
      for (let round = 0; round < 2; round++) expect(language(state)).toEqual(spans(Array.from(text)))
    }),
  )
})

test("matches exactly the runs of words", () => {
  fc.assert(
    fc.property(text, (text) => {
      expect(language(substringState(text, "word"))).toEqual(spans(text.match(/[abé]+|\s+|./gu)!))
    }),
  )
})

test("keeps accents and joined emoji whole", () => {
  expect(language(substringState("cafe\u0301👩‍🚀👍🏽", "word"))).toEqual(spans(["cafe\u0301", "👩‍🚀", "👍🏽"]))
})

test("refuses an empty text and one past the limit", () => {
  expect(() => substringState("", "word")).toThrow(expect.objectContaining({ code: "empty-grammar" }))
  expect(acceptsText(substringState("日".repeat(1_999_999) + "本", "character"), "日本")).toBe(true)
  expect(() => substringState("a".repeat(2_000_001), "word")).toThrow(expect.objectContaining({ code: "limit" }))
})
