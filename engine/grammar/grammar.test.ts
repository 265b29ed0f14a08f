import { describe, expect, test } from "vitest"
import { z } from "zod"
import { MAX_GRAMMAR_DEPTH } from "./check.ts"
import { capture, checkGrammar, gen, json, recursive, repeat, select, sequence, special, toSequence } from "./index.ts"

const textOf = (...args) =>
  toSequence(args)
    .items.map((item) => item.text ?? `<${item.kind}>`)
    .join("")

describe("dedent", () => {
  test("a template that starts with a line break loses it, its margin and its last blank line", () => {
    expect(textOf`
      one
        two ${gen()}

      ${"three"}
    `).toBe("one\n  two <gen>\n\nthree")
  })

  test("spaces after the opening backtick change nothing", () => {
    const pieces = [" \t\n    one\n      two\n  "]
    expect(textOf(Object.assign(pieces, { raw: pieces }))).toBe("one\n  two")
  })

  test("escapes and values are untouched", () => {
    expect(textOf`
      a\n      b ${"\n      c"} \u{1F980}\x41\\n\n
    `).toBe("a\n      b \n      c 🦀A\\n\n")
    expect(textOf`\n  a`).toBe("\n  a")
  })

  test("any other template stays as it is", () => {
    expect(textOf`a
      b
    `).toBe("a\n      b\n    ")
  })
})

describe("mistakes are named", () => {
  test.each([
    // oxlint-disable-next-line typescript/no-base-to-string
    [() => "a" + gen(), /cannot be joined/],
    [() => textOf`${undefined}`, /undefined/],
    [() => textOf`${Promise.resolve("a")}`, /promise/],
    [() => textOf`${{ a: 1 }}`, /object/],
    [() => textOf(gen), /function/],
    [() => select([]), /at least one option/],
    [() => gen({ max_tokens: 3 }), /no option "max_tokens".*maxTokens/],
    [() => gen({ temperature: -1 }), /temperature/],
    [() => gen({ stop: "" }), /stop/],
    [() => gen({ listAppend: true }), /needs a name/],
    [() => gen("answer"), /must be an object/],
    [() => repeat("a", { min: 3, max: 2 }), /above its max/],
    [() => json({ maximum: Infinity }), /"maximum" is Infinity/],
    [() => json(z.object({ a: z.string().refine(Boolean) })), /refine\(\) at #\/properties\/a/],
  ])("%#", (build, message) => expect(build).toThrow(message))
})

describe("grammars are data", () => {
  const build = () =>
    recursive((self) =>
      select([gen({ stop: ["a", special("<e>")] }), json(z.int()), repeat(sequence(self, 1), { separator: "," })]),
    ).node

  test("they survive JSON, and the same program gives the same data", () => {
    expect(checkGrammar(JSON.parse(JSON.stringify(build())))).toStrictEqual(build())
  })

  test.each([
    null,
    { kind: "constructor" },
    { kind: "select", options: [{ kind: "literal" }] },
    { kind: "gen", topP: 2 },
  ])("malformed data is refused: %j", (data) => expect(() => checkGrammar(data)).toThrow(/well formed/))

  test("depth and size are limited", () => {
    const nest = (times, wrap) => Array.from({ length: times }).reduce(wrap, gen()).node
    expect(() => checkGrammar(nest(MAX_GRAMMAR_DEPTH, (inner) => capture(inner)))).not.toThrow()
    expect(() => checkGrammar(nest(MAX_GRAMMAR_DEPTH + 1, (inner) => capture(inner)))).toThrow(/deep/)
    expect(() => checkGrammar(nest(40, (inner) => sequence(inner, inner)))).toThrow(/parts/)
  })
})
