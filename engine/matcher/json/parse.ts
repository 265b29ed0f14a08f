import { EspalierError } from "../../errors.ts"
import { Decimal } from "./decimal.ts"

/** A JSON value with what `JSON.parse` loses: the place of integer-like keys, and exact numbers. */
export type Json = null | boolean | string | Decimal | Json[] | JsonObject
export type JsonObject = Map<string, Json>

const MAX_NESTING = 1000
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y
// oxlint-disable-next-line no-control-regex
const NEEDS_DECODING = /[\\\x00-\x1f]/
const WORDS = { true: true, false: false, null: null }

export function parseJson(text: string): Json {
  let at = text.startsWith("\ufeff") ? 1 : 0
  const value = readValue(0)
  if (peek() !== undefined) fail("the end")
  return value

  function readValue(depth: number): Json {
    if (depth > MAX_NESTING) throw new EspalierError("limit", `The schema's JSON nests over ${MAX_NESTING} deep.`)
    if (peek() === '"') return readString()
    if (take("{")) {
      const members: JsonObject = new Map()
      if (take("}")) return members
      do {
        const key = peek() === '"' ? readString() : fail("a key in double quotes")
        if (!take(":")) fail("a colon")
        members.set(key, readValue(depth + 1))
      } while (take(","))
      return take("}") ? members : fail("a comma or a closing brace")
    }
    if (take("[")) {
      const items: Json[] = []
      if (take("]")) return items
      do items.push(readValue(depth + 1))
      while (take(","))
      return take("]") ? items : fail("a comma or a closing bracket")
    }
    for (const word of ["true", "false", "null"] as const) if (take(word)) return WORDS[word]
    NUMBER.lastIndex = at
    const number = NUMBER.exec(text)?.[0] ?? fail("a value")
    at += number.length
    return Decimal.parse(number)
  }

  function readString(): string {
    let end = text.indexOf('"', at + 1)
    while (end > 0 && isEscaped(end)) end = text.indexOf('"', end + 1)
    if (end < 0) fail("a closed string")
    let string = text.slice(at + 1, end)
    try {
      if (NEEDS_DECODING.test(string)) string = JSON.parse(`"${string}"`) as string
    } catch {
      fail("a string with valid escapes and no line break")
    }
    at = end + 1
    return string
  }

  function isEscaped(quote: number): boolean {
    let start = quote
    while (text[start - 1] === "\\") start--
    return (quote - start) % 2 === 1
  }

  function peek(): string | undefined {
    while (text[at] === " " || text[at] === "\n" || text[at] === "\r" || text[at] === "\t") at++
    return text[at]
  }

  function take(word: string): boolean {
    const found = peek() === word[0] && text.startsWith(word, at)
    if (found) at += word.length
    return found
  }

  function fail(expected: string): never {
    const lines = text.slice(0, at).split("\n")
    const place = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`
    throw new EspalierError("invalid-argument", `The schema is not JSON: expected ${expected} at ${place}.`)
  }
}
