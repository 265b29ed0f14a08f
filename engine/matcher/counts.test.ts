import fc from "fast-check"
import { expect, test } from "vitest"
import { type Grammar, json, Matcher, regex, repeat, sequence } from "../index.ts"
import { toyTokenizer } from "../testing/scripted.ts"
import { idsIn } from "./testing/walk-bytes.ts"

const tokenizer = toyTokenizer([
  "ab",
  "a a",
  " a a a a",
  "a\n",
  "a\na\na\n",
  "b.",
  " b b.",
  "a".repeat(35),
  "a ".repeat(35),
  'a"',
])
const IDS = Array.from({ length: tokenizer.size }, (_, id) => id).filter((id) => /^[ab .\n"]+$/.test(textOf(id)))

function textOf(id: number) {
  return Buffer.from(tokenizer.bytes(id)).toString()
}

/** A grammar three ways: as a regex, as repeats in the parser, and as the places where a match from a place can end. */
interface Sample {
  source: string
  grammar: Grammar
  ends(text: string, starts: Set<number>): Set<number>
}

const atom = (source: string): Sample => ({
  source,
  grammar: regex(source),
  ends: (text, starts) =>
    new Set([...starts].filter((at) => new RegExp(source).test(text[at] ?? "")).map((at) => at + 1)),
})

function counted(item: Sample, min: number, max: number, inParser: boolean): Sample {
  const source = `(?:${item.source}){${min},${max < Infinity ? max : ""}}`
  return {
    source,
    grammar: inParser ? repeat(item.grammar, { min, ...(max < Infinity && { max }) }) : regex(source),
    ends(text, starts) {
      for (let count = 0; count < min; count++) starts = item.ends(text, starts)
      const ends = new Set(starts)
      for (let count = min; count < max && starts.size > 0; count++) {
        starts = new Set([...item.ends(text, starts)].filter((end) => !ends.has(end)))
        for (const end of starts) ends.add(end)
      }
      return ends
    },
  }
}

const { sample } = fc.letrec<{ sample: Sample }>((tie) => ({
  sample: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("a", "[ab]", "[ab ]", "[^\\n]", " ", "\\n", "\\.").map(atom),
    fc.tuple(tie("sample"), tie("sample")).map(([a, b]): Sample => ({
      source: a.source + b.source,
      grammar: sequence(a.grammar, b.grammar),
      ends: (text, starts) => b.ends(text, a.ends(text, starts)),
    })),
    {
      weight: 3,
      arbitrary: fc
        .tuple(tie("sample"), fc.constantFrom(0, 0, 1, 1, 3), fc.constantFrom(1, 1, 4, 36, Infinity), fc.boolean())
        .map(([item, min, more, inParser]) => counted(item, min, min + more, inParser)),
    },
  ),
}))

test("counted repeats match what they should, and their masks hold the tokens that can be read", () => {
  const choices = fc.array(fc.nat(), { minLength: 12, maxLength: 12 })
  const law = fc.property(sample, fc.constantFrom(0, 2, 35), choices, fc.boolean(), (item, min, choices, inParser) => {
    const whole = counted(item, min, min + 5, inParser)
    const matcher = new Matcher(sequence(whole.grammar, repeat(".", { max: 1 })), tokenizer)
    let text = ""
    for (const choice of choices) {
      const allowed = IDS.filter((id) => matcher.clone().consume(id))
      expect(
        idsIn(matcher.mask()).filter((id) => IDS.includes(id)),
        text,
      ).toEqual(allowed)
      const ends = whole.ends(text, new Set([0]))
      expect(matcher.canEnd(), text).toBe(ends.has(text.length) || (text.endsWith(".") && ends.has(text.length - 1)))
      if (allowed.length === 0 || text.length > 60) break
      matcher.consume(allowed[choice % allowed.length])
      text += textOf(allowed[choice % allowed.length])
    }
  })
  fc.assert(law, { numRuns: fc.readConfigureGlobal().numRuns! / 2 })
})

const words = (count: number) => "harbour ".repeat(count)
const lines = (count: number) => `${words(10).trim()}\n`.repeat(count)

test.each<[string, Grammar, string]>([
  ["words in a repeat", repeat(regex(/\S+\s*/), { max: 100 }), words(100)],
  ["words in a regex", regex(/(\S+\s*){1,100}/), words(100)],
  ["an exact number of words", regex(/(\S+\s*){100}/), words(100)],
  ["words in JSON", json({ type: "string", pattern: "^(\\S+\\s*){1,100}$" }), `"${words(100)}`],
  ["lines in a regex", regex(/(.{1,120}\n?){1,30}/), lines(30)],
  ["lines in a repeat", repeat(regex(/.{1,120}\n?/), { max: 30 }), lines(30)],
  ["lines of words", regex(/((\S+ ?){1,10}\n?){1,30}/), lines(30)],
  ["repeats of repeats", repeat(sequence(repeat(regex(/\S+ ?/), { max: 10 }), regex(/\n?/)), { max: 30 }), lines(30)],
])("%s run up to the count, and no further", (_, grammar, text) => {
  const matcher = new Matcher(grammar, tokenizer)
  for (const id of tokenizer.encode(text)) {
    expect(matcher.mask()[id >>> 5] & (1 << id)).not.toBe(0)
    matcher.consume(id)
  }
  expect(idsIn(matcher.mask())).not.toContain(tokenizer.encode("a")[0])
})
