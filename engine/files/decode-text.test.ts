import { expect, test } from "vitest"
import { decodeText } from "./decode-text.ts"

const utf16 = (text: string) => Buffer.from(text, "utf16le")

test.each([
  "é",
  "text,label\nCafé,good\n",
  "BMI,âge\n22,30\n",
  "id,文本\n1,你好\n",
  `1,${"这是一部好电影".repeat(99)}`,
  "\x1b[31mrød\x1b[0m",
])("%j is read from UTF-8, and from UTF-16 with or without a mark", (text) => {
  const saved = [
    Buffer.from(text),
    Buffer.from(`\uFEFF${text}`),
    utf16(`\uFEFF${text}`),
    utf16(`\uFEFF${text}`).swap16(),
    utf16(text),
    utf16(text).swap16(),
  ]
  expect(saved.map((bytes) => decodeText(bytes))).toEqual(saved.map(() => text))
})

test("Windows-1252 keeps its quotes and its euro sign, however late they come", () => {
  const start = "plain,row\n".repeat(30_000)
  expect(decodeText(Buffer.from(`${start}\x93caf\xE9\x94,\x805`, "latin1")).slice(start.length)).toBe("“café”,€5")
})

test("damaged UTF-8 is refused, and never garbled", () => {
  const damaged = [
    Buffer.from("é é").subarray(0, -1),
    Buffer.concat([Buffer.from("Größe\n"), Buffer.from("é\n", "latin1")]),
  ]
  for (const bytes of damaged) expect(() => decodeText(bytes)).toThrow("not a text file")
})

test("a spreadsheet's own format is refused by name", () => {
  expect(() => decodeText(Buffer.from("PK\x03\x04\x14\0\0\0"), "a.xlsx")).toThrow(
    /^a.xlsx is not a text file.* Save it as CSV/,
  )
})
