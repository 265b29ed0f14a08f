import fc from "fast-check"
import { readFileSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { decodeText } from "../files/decode-text.ts"
import { formatNotebook, MAX_CELLS, MAX_NOTEBOOK_LENGTH, parseNotebook, readNotebookFile } from "./format.ts"
import type { Notebook } from "./notebook.ts"

const sample = readFileSync(new URL("samples/notebook-v1.ts", import.meta.url), "utf8")
const withoutIds = ({ cells, ...rest }: Notebook) => ({
  ...rest,
  cells: cells.map(({ kind, source, name }) => ({ kind, source, name })),
})
const sources = (text: string) => parseNotebook(text).cells.map(({ source }) => source)

const pieces = ["\n", "\n", "// %%", "//%%", "// \\%%", "%%", " [markdown]", " [x]", "`", "${", "}", "/*", "*/", "//"]
const tangle = fc
  .array(fc.constantFrom(...pieces, '"', "'", "\\", "/", " ", "a", "=", "\u2028", "// title: x", "😀"), {
    maxLength: 25,
  })
  .map((parts) => parts.join(""))

test("the sample of version 1 opens, and is written back byte for byte", () => {
  const notebook = parseNotebook(sample)
  expect(withoutIds(notebook)).toEqual({
    title: "Capitals",
    model: "HuggingFaceTB/SmolLM2-135M-Instruct",
    cells: [
      { kind: "markdown", source: "# Capitals\n\nOù est la capitale ?\n%% is not a separator here." },
      { kind: "code", source: 'const city: string = input("city", "Oslo")\nconst text = `\n// %%\n`' },
      { kind: "handlebars", name: "lm", source: '{{city}} is in {{gen "country" stop="."}}' },
      { kind: "code", source: "const unfinished = `\n// %%" },
    ],
  })
  expect(formatNotebook(notebook)).toBe(sample)
})

test("any notebook reads back as it was written", () => {
  const cell = fc.oneof(
    fc.record({ kind: fc.constantFrom("code" as const, "markdown" as const), source: tangle }),
    fc.record({ kind: fc.constant("handlebars" as const), source: tangle, name: fc.constantFrom("lm", undefined) }),
  )
  fc.assert(
    fc.property(fc.string(), fc.array(cell, { minLength: 1, maxLength: 4 }), (title, cells) => {
      const text = formatNotebook({ title, cells: cells.map((each) => ({ id: "", ...each })) })
      expect(withoutIds(parseNotebook(text))).toEqual({ title: title.trim(), cells })
    }),
    { numRuns: 3000 },
  )
})

test("any text is read, or refused for an unknown kind of cell", () => {
  fc.assert(
    fc.property(tangle, (text) => {
      try {
        expect(parseNotebook(text).cells.length).toBeGreaterThan(0)
      } catch (error) {
        expect(String(error)).toContain("unknown kind [x")
      }
    }),
    { numRuns: 2000 },
  )
})

describe("a file written by hand", () => {
  test.each([
    ["no separator", "1 + 1\n", ["1 + 1"]],
    ["nothing at all", "", [""]],
    ["code before the first separator", "a\n// %%\nb", ["a", "b"]],
    ["a separator with a heading", "// %% Set up\na\n//%%  \nb", ["// Set up\na", "b"]],
    ["a separator in a template", "`${{ a: `}` }.a}\n// %%\n`\n// %%\nb", ["`${{ a: `}` }.a}\n// %%\n`", "b"]],
    ["a separator in a comment", "/*\n// %%\n*/\n// %%\nb", ["/*\n// %%\n*/", "b"]],
    ["backticks in a regex, string and comment", "f(/`/, '`') // `\n// %%\n`b`", ["f(/`/, '`') // `", "`b`"]],
    ["a template that never closes", "`a\n// %%\nb", ["`a", "b"]],
    ["prose that is not commented", "// %% [markdown]\n\n# A `\n\nb\n\n\n// %%\n`c`", ["# A `\n\nb", "`c`"]],
  ])("may have %s", (_, text, expected) => expect(sources(text)).toEqual(expected))

  test("names the line of a cell of an unknown kind", () => {
    expect(() => parseNotebook("a\n// %% [python]")).toThrow("Line 2 opens a cell of the unknown kind [python]")
  })
})

describe("a file as editors save it", () => {
  const utf16 = (text: string) => Buffer.from(text, "utf16le")
  test.each([
    ["BOM", Buffer.from(`\uFEFF${sample}`)],
    ["CRLF", Buffer.from(sample.replaceAll("\n", "\r\n"))],
    ["CR", Buffer.from(sample.replaceAll("\n", "\r"))],
    ["blank lines first", Buffer.from(`\n\n${sample}`)],
    ["UTF-16", utf16(`\uFEFF${sample}`)],
    ["UTF-16 without a mark", utf16(sample)],
    ["big-endian UTF-16", utf16(`\uFEFF${sample}`).swap16()],
    ["Windows-1252", Buffer.from(sample, "latin1")],
  ])("reads the same with %s", (_, bytes) => {
    expect(formatNotebook(readNotebookFile("a.ts", decodeText(bytes)))).toBe(sample)
  })

  test.each([
    ["binary", Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0])],
    ["damaged UTF-8", Buffer.from("é é").subarray(0, -1)],
  ])("is refused if it is %s", (_, bytes) =>
    expect(() => readNotebookFile("a.ts", decodeText(bytes))).toThrow("not a text file"),
  )
})

test("a title is read as one line, as it is written", () => {
  expect(parseNotebook("// espalier notebook v1\n// title: a\u2028b\n").title).toBe("a b")
})

test("a .handlebars file is one cell, titled by its name", () => {
  expect(withoutIds(readNotebookFile("folder/joke.handlebars", "a\r\n// %%\r\n \r\n\r\n"))).toEqual({
    title: "joke",
    cells: [{ kind: "handlebars", name: "lm", source: "a\n// %%" }],
  })
})

test("an empty file is refused", () => expect(() => readNotebookFile("a.ts", "\n")).toThrow("is empty"))

test("a newer version is refused as such", () => {
  expect(() => parseNotebook(sample.replace("v1", "v2"))).toThrow("newer version")
})

test("the limits hold at their edges", () => {
  expect(parseNotebook("// %%\n".repeat(MAX_CELLS)).cells).toHaveLength(MAX_CELLS)
  expect(() => parseNotebook("// %%\n".repeat(MAX_CELLS + 1))).toThrow("2000 cells")
  expect(parseNotebook("a".repeat(MAX_NOTEBOOK_LENGTH)).cells).toHaveLength(1)
  expect(() => parseNotebook("a".repeat(MAX_NOTEBOOK_LENGTH + 1))).toThrow("4,000,000 characters")
})
