import fc from "fast-check"
import { describe, expect, test } from "vitest"
import type { Pattern } from "../../grammar/nodes.ts"
import { listBytes } from "../byte-set.ts"
import { clearStateTables } from "../state-table.ts"
import { ALPHABET, randomPattern, randomText } from "../testing/random-patterns.ts"
import { acceptsText, walkBytes, wander } from "../testing/walk-bytes.ts"
import {
  anyText,
  complement,
  intersection,
  isEmpty,
  lengthBetween,
  literal,
  matches,
  regexState,
  search,
  union,
  utf8State,
  wholeMatch,
} from "./index.ts"

const SHORT_TEXTS = ["", ...ALPHABET, ...ALPHABET.flatMap((a) => ALPHABET.map((b) => a + b))]
const texts = fc.array(randomText(6), { minLength: 30, maxLength: 30 }).map((more) => [...SHORT_TEXTS, ...more])
const coded = (code: string, message = "") =>
  expect.objectContaining({ code, message: expect.stringContaining(message) })

function nativeWhole({ source, flags }: Pattern) {
  const regex = new RegExp(`(?:${source})(?![^])`, `${flags}y`)
  return (text: string) => ((regex.lastIndex = 0), regex.test(text))
}

// V8 alone would also try an empty match between the halves of an emoji, which the standard does not.
const nativeSearch = ({ source, flags }: Pattern) => nativeWhole({ source: `[^]*(?:${source})[^]*`, flags })

describe("agrees with JavaScript", () => {
  test("on whole matches", () => {
    fc.assert(
      fc.property(randomPattern, texts, (pattern, texts) => {
        const term = wholeMatch(pattern)
        const matched = isEmpty(term) ? [] : texts.filter((text) => acceptsText(utf8State(term), text))
        expect(matched).toEqual(texts.filter(nativeWhole(pattern)))
      }),
    )
  })

  test("on searches", () => {
    fc.assert(
      fc.property(randomPattern, texts, (pattern, texts) => {
        const term = search(pattern)
        expect(texts.filter((text) => matches(term, text))).toEqual(texts.filter(nativeSearch(pattern)))
      }),
    )
  })

  test("on intersections, unions and complements", () => {
    fc.assert(
      fc.property(randomPattern, randomPattern, texts, (a, b, texts) => {
        const term = union([intersection([search(a), complement(search(b)), lengthBetween(1, 3)]), wholeMatch(b)])
        const [findsA, findsB, isB] = [nativeSearch(a), nativeSearch(b), nativeWhole(b)]
        const expected = (text: string) => (findsA(text) && !findsB(text) && /^.{1,3}$/su.test(text)) || isB(text)
        expect(texts.filter((text) => matches(term, text))).toEqual(texts.filter(expected))
      }),
    )
  })

  const SINGLES = [/\s/, /[^\W\d]/i, /\W/iu, /[ǅß]/iu, /[^à-þ]/i, /\P{Ll}/iu, /\p{sc=Greek}/u, /[\p{L}--[a-z]]/v, /𐐀/iu]
  test.each([...SINGLES, /[\w&&[^a-f]]/iv, /\p{Emoji}/u, /./])("on each character, for %s", (regex) => {
    const [term, native] = [wholeMatch(regex), nativeWhole(regex)]
    const characters = Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code))
    expect(characters.filter((text) => text.isWellFormed() && matches(term, text) !== native(text))).toEqual([])
  })
})

test("no state is a dead end, and each lists exactly its next bytes", () => {
  const bytes = Array.from({ length: 256 }, (_, byte) => byte)
  fc.assert(
    fc.property(randomPattern, fc.array(fc.nat(), { maxLength: 12 }), (pattern, choices) => {
      const term = wholeMatch(pattern)
      fc.pre(!isEmpty(term))
      const walked = wander(utf8State(term), choices)
      expect(listBytes(walked.state.nextBytes())).toEqual(bytes.filter((byte) => walked.state.next(byte)))
      const paths = new Map([[walked.state, walked.bytes]])
      for (const [state, path] of paths) {
        if (state.accepts)
          return nativeWhole(pattern)(
            new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(Buffer.from(path)),
          )
        for (const byte of listBytes(state.nextBytes())) {
          if (!paths.has(state.next(byte)!)) paths.set(state.next(byte)!, [...path, byte])
        }
      }
      return false
    }),
  )
})

test("any text is well-formed UTF-8", () => {
  const illFormed = [
    [0x80],
    [0xc0],
    [0xc1],
    [0xe0, 0x9f],
    [0xed, 0xa0],
    [0xf0, 0x8f],
    [0xf4, 0x90],
    [0xf5],
    [0xc3, 0x41],
  ]
  for (const bytes of illFormed) expect(walkBytes(anyText(), bytes)).toBeNull()
  expect(acceptsText(anyText(), "\0\x7f\x80\u07ff\u0800\ud7ff\ue000\uffff\u{10000}\u{10ffff}")).toBe(true)
})

test("reads named groups and modifiers", () => {
  const state = regexState({ source: "(?<year>\\d{4})(?i:ad)x", flags: "" })
  expect(["1066ADx", "1066adX"].map((text) => acceptsText(state, text))).toEqual([true, false])
})

test("states outlive their tables", () => {
  const state = walkBytes(regexState(/(?=.*\d)(ab|é)+\d{2}/), "ab")!
  clearStateTables()
  expect(["é12", "é1", "12"].map((text) => acceptsText(state, text))).toEqual([true, false, true])
})

describe("refuses by name", () => {
  test.each([
    ["(a)\\1", "", "unsupported", "backreference"],
    ["(?<n>a)\\k<n>", "", "unsupported", "backreference"],
    ["(?<!a)b", "", "unsupported", "lookbehind"],
    ["\\p{RGI_Emoji}", "v", "unsupported", "class of strings"],
    ["[\\q{ab}]", "v", "unsupported", "class of strings"],
    ["a(", "", "invalid-argument", "Unterminated group"],
    ["a^b", "", "empty-grammar", "/a^b/"],
    ["(?=a)b", "", "empty-grammar", ""],
    ["[😀😁]", "", "empty-grammar", "u flag"],
  ])("/%s/%s", (source, flags, code, message) => {
    expect(() => regexState({ source, flags })).toThrow(coded(code, message))
  })
})

describe("limits", () => {
  const compile = (source: string) => regexState({ source, flags: "" })

  test("huge counts are counted, not unrolled", () => {
    expect(walkBytes(compile("((a{1000}){1000}){1000}"), "a".repeat(2000))?.accepts).toBe(false)
    expect(acceptsText(compile("(ab|c){2,1000000000}"), "abc".repeat(500))).toBe(true)
    expect(isEmpty(intersection([wholeMatch(/a{1000000}/), lengthBetween(0, 999_999)]))).toBe(true)
  })

  test("an exponential automaton is built only where it is walked", () => {
    const state = compile("[ab]*a[ab]{60}")
    expect(["ab".repeat(50) + "a", "ab".repeat(50)].map((text) => acceptsText(state, text))).toEqual([true, false])
  })

  test("an exponential search for a match is refused", () => {
    expect(() => compile("(?=[ab]*a[ab]{40}$)[ab]*b[ab]{40}")).toThrow(coded("limit"))
  })

  test("nesting and length are bounded", () => {
    const nested = (depth: number) => "(a".repeat(depth) + ")?".repeat(depth)
    expect(acceptsText(compile(nested(200)), "aaa")).toBe(true)
    for (const depth of [201, 20_000]) expect(() => compile(nested(depth))).toThrow(coded("limit", "200"))
    expect(acceptsText(compile("a".repeat(200_000)), "a".repeat(200_000))).toBe(true)
    expect(() => compile("a".repeat(200_001))).toThrow(coded("limit", "200000"))
    expect(() => acceptsText(compile("a?".repeat(5000)), "a")).toThrow(coded("limit"))
    expect(() => acceptsText(compile("(?=a)?".repeat(20_000)), "a")).toThrow(coded("limit"))
  })

  test("a literal matches itself alone", () => {
    expect(["a.😀", "ab😀", "a."].map((text) => matches(literal("a.😀"), text))).toEqual([true, false, false])
  })
})
