import { readFileSync } from "node:fs"
import type { Tokenizer } from "../../engine/models/tokenizer.ts"
import { chunksOf, type MatchTask } from "./engine.ts"
import { SCHEMAS } from "./schemas.ts"

/** A grammar, and texts that it should accept. */
export interface Workload {
  id: string
  task: MatchTask
  texts: string[]
}

export function seededRandom(seed: number): () => number {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32
}

/** From a file with a line for each schema, `{ id, schema, tests: [{ valid, text }] }`, or else our own few. */
export function jsonCases(path: string | undefined): Workload[] {
  if (!path) {
    return Object.entries(SCHEMAS).map(([id, { schema, value }]) => ({
      id,
      task: { kind: "json", schema: JSON.stringify(schema) },
      texts: [JSON.stringify(value)],
    }))
  }
  const lines = readFileSync(path, "utf8")
    .split("\n")
    .filter((line) => line.trim() !== "")
  return lines.map((line) => {
    const { id, schema, tests } = JSON.parse(line.trim()) as {
      id: string
      schema: unknown
      tests: { valid: boolean; text: string }[]
    }
    const texts = tests.filter((test) => test.valid).map((test) => test.text)
    return { id, task: { kind: "json", schema: JSON.stringify(schema) }, texts }
  })
}

/** An object of required keys, which its text has in a random order. */
export function wideObject(count: number): Workload {
  const random = seededRandom(count)
  const keys = Array.from({ length: count }, (_, index) => `field_${index}`)
  const schema = { properties: Object.fromEntries(keys.map((key) => [key, { type: "boolean" }])), required: keys }
  const shuffled = keys.map((key) => ({ key, place: random() })).sort((a, b) => a.place - b.place)
  const text = JSON.stringify(Object.fromEntries(shuffled.map(({ key }) => [key, true])))
  return { id: "wide", task: { kind: "json", schema: JSON.stringify(schema) }, texts: [text] }
}

/** Each call gives new texts, of words from the vocabulary. Common words, which have low ids, come more often. */
export function textCases(
  tokenizer: Tokenizer,
  seed: number,
): Record<"select" | "substring" | "date" | "stop", Workload> {
  const random = seededRandom(seed)
  const below = (end: number): number => Math.floor(random() * end)
  const list = <Item>(length: number, make: () => Item): Item[] => Array.from({ length }, make)
  const words = Array.from({ length: 30_000 }, (_, id) => Buffer.from(tokenizer.bytes(id)).toString())
    .filter((token) => /^ [a-z]{2,}$/.test(token))
    .map((token) => token.trim())
  const phrase = (length: number): string =>
    list(length, () => words[Math.floor(words.length * random() ** 3)]).join(" ")
  const prose = (sentences: number): string =>
    list(sentences, () => `${phrase(3 + below(5))}, ${phrase(4 + below(9))}.`).join(" ")

  const options = new Set<string>()
  while (options.size < 1000) options.add(phrase(2 + below(3)))
  const text = prose(200).slice(0, 10_000)
  const chunks = chunksOf(text)
  const span = (from: number): string => chunks.slice(from, from + 40).join("")
  const date = (): string => new Date(random() * 2e12).toISOString().slice(0, 10)
  return {
    select: { id: "select", task: { kind: "select", options: [...options] }, texts: [...options].slice(0, 20) },
    substring: {
      id: "substring",
      task: { kind: "substring", text },
      texts: list(5, () => span(below(chunks.length - 40))),
    },
    date: {
      id: "date",
      task: { kind: "regex", source: "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])" },
      texts: list(10, date),
    },
    stop: { id: "stop", task: { kind: "stop", stop: "</answer>" }, texts: [`${prose(8)}</answer>`] },
  }
}
