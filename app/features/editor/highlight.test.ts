import fc from "fast-check"
import { expect, test } from "vitest"
import { highlight } from "./highlight.ts"
import { LANGUAGES } from "./languages/index.ts"

const styled = (source, style) =>
  highlight(source, LANGUAGES.code.syntax)
    .flat()
    .filter((piece) => piece.style === style)
    .map((piece) => piece.text)

test.each(Object.values(LANGUAGES))("$label keeps every character of any text", ({ syntax }) => {
  const unit = fc.constantFrom(...Array.from("`${}/*\\\"'\n a1#[]~!é😀"), "{{", "}}", "```", "let")
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 60 }), (source) => {
      const lines = highlight(source, syntax).map((pieces) => pieces.map((piece) => piece.text).join(""))
      expect(lines.join("\n")).toBe(source)
    }),
  )
})

test("code nests in templates, and templates in code, across lines", () => {
  expect(styled("a`one\n${f({ b: `two` })} three` + c", "string")).toEqual(["`one", "`two`", " three`"])
})

test("a slash divides after a value and opens a pattern before one", () => {
  expect(styled("a / b / c; regex(/[/'`]+/u)", "number")).toEqual(["/[/'`]+/u"])
})

test("a property is no keyword", () => {
  expect(styled("await x.catch({ type: returned })", "keyword")).toEqual(["await"])
})

test("a line of more than 5,000 characters stays plain", () => {
  expect(styled("let".padEnd(5000), "keyword")).toEqual(["let"])
  expect(styled("let".padEnd(5001), "keyword")).toEqual([])
})
