import { expect, test } from "vitest"
import { decodeText } from "./decode-text.ts"

const utf16 = (text: string) => Buffer.from(text, "utf16le")

test.each(["é", "text,label\nCafé,good\n", "BMI,âge\n22,30\n", "文本,标签\n你好,正面\n", "\x1b[31mrød\x1b[0m"])(
  "%j is read from UTF-8, and from UTF-16 with a mark",
  (text) => {
    const saved = [
      Buffer.from(text),
      Buffer.from(`\uFEFF${text}`),
      utf16(`\uFEFF${text}`),
      utf16(`\uFEFF${text}`).swap16(),
    ]
    expect(saved.map((bytes) => decodeText(bytes))).toEqual(saved.map(() => text))
  },
)

test("Windows-1252 keeps its quotes and its euro sign, however late they come", () => {
  const start = "plain,row\n".repeat(30_000)
  expect(decodeText(Buffer.from(`${start}\x93caf\xE9\x94,\x805`, "latin1")).slice(start.length)).toBe("“café”,€5")
})

test("a spreadsheet's own format is refused by name", () => {
  expect(() => decodeText(Buffer.from("PK\x03\x04\x14\0\0\0"), "a.xlsx")).toThrow("a.xlsx is not a text file")
})
