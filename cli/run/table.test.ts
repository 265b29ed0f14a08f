import fc from "fast-check"
import stringWidth from "string-width"
import { expect, test } from "vitest"
import { espalier, scratchFile } from "../testing/command.ts"
import { tableText, widthOf } from "./table.ts"

const printed = async (source) => (await espalier(["run", scratchFile(source)])).stdout

test("an array of objects is a table, with a column for every key and one line a row", async () => {
  expect(await printed('[{ name: "日本", n: 5 }, { name: "a\\nb\\x1b", n: 120, tags: ["x"] }]')).toBe(
    ["name          n  tags", "──────────  ───  ─────", "日本          5", 'a\\nb\\u001b  120  ["x"]', ""].join("\n"),
  )
  expect(await printed("[{ a: 1 }, 2]")).toBe("[{ a: 1 }, 2]\n")
})

test.each([
  ['[{ a: 1, b: 2 }], ["b"]', "b\n─\n2\n"],
  ['[["x", "y"]]', "0  1\n─  ─\nx  y\n"],
  ['{ k: { a: "x" }, l: 1 }', "   a  value\n─  ─  ─────\nk  x\nl         1\n"],
  ['"text"', "text\n"],
  ["[]", "[]\n"],
])("console.table(%s)", async (args, table) => {
  expect(await printed(`console.table(${args})`)).toBe(table)
})

test("a table is cut to a screen's width, and never in a pipe", () => {
  const table = { columns: ["id", "text"], rows: [["1", "語".repeat(200)]], count: 1 }
  const lines = tableText(table, { write() {}, isTTY: true, columns: 40 }).split("\n")
  expect(lines.map((line) => stringWidth(line))).toEqual([8, 40, 39])
  expect(tableText(table, { write() {} })).toContain(table.rows[0][1])
})

test("a text's width is the library's", () => {
  const text = fc.string({ unit: fc.constantFrom(...Array.from("a é“語한กำ\u0301\u200d👨🎨🇳🇴🏽ｶﾞ1\uFE0F\u20E3")) })
  fc.assert(fc.property(text, (each) => widthOf(each) === stringWidth(each)))
})
