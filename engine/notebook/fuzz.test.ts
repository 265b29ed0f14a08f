import fc from "fast-check"
import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { decodeText } from "../files/decode-text.ts"
import { mutatedText, unlessRefused } from "../testing/mutations.ts"
import { CellSyntaxError, compileCell, declaredNames } from "./compile.ts"
import { formatNotebook, parseNotebook, readNotebookFile } from "./format.ts"
import type { Notebook } from "./notebook.ts"

const FILES = [
  "engine/notebook/samples/notebook-v1.ts",
  "public/examples/tour.ts",
  "public/examples/handlebars-search.ts",
].map((path) => readFileSync(path, "utf8"))
const SEPARATORS = ["", " [markdown]", " [handlebars] lm", " [escaped]", " [", " x"].map((tag) => `\n// %%${tag}\n`)
const SYNTAX = [
  ...SEPARATORS,
  "\n// title: ",
  "\n// model: ",
  "\n// \\%%",
  "\r\n",
  ..."// /* */ ` ${ } ' / ( [ < => export import".split(" "),
]
const texts = mutatedText(FILES, SYNTAX)

const contentOf = ({ title, cells }: Notebook) => ({ title, cells: cells.map(({ id: _, ...cell }) => cell) })

test("any file is refused with a plain error, or opens as a notebook that saving does not change", async () => {
  const encoded = fc
    .tuple(texts, fc.constantFrom("utf8", "utf8", "utf16le", "latin1"), fc.constantFrom("", "\ufeff"))
    .map(([text, encoding, mark]) => Buffer.from(mark + text, encoding))
  const law = fc.asyncProperty(fc.oneof({ weight: 9, arbitrary: encoded }, fc.uint8Array()), async (bytes) => {
    const notebook = await unlessRefused(() => readNotebookFile("a.ts", decodeText(bytes)))
    if (notebook) expect(contentOf(parseNotebook(formatNotebook(notebook)))).toEqual(contentOf(notebook))
  })
  await fc.assert(law)
})

test("any cell compiles, or has a syntax error at one of its lines", () => {
  const sources = FILES.flatMap((file) =>
    parseNotebook(file).cells.flatMap(({ kind, source }) => (kind === "code" ? source : [])),
  )
  const law = fc.property(mutatedText(sources.filter(Boolean), SYNTAX), (source) => {
    declaredNames({ kind: "code", source })
    try {
      compileCell(source)
    } catch (error) {
      if (!(error instanceof CellSyntaxError)) throw error
      expect(source.split(/\r\n?|[\n\u2028\u2029]/)[error.position.line - 1]).toBeDefined()
    }
  })
  fc.assert(law)
})
