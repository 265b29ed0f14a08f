import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { MAX_COLUMNS, MAX_ROWS } from "./problem.ts"
import { readRows, strictRows } from "./rows.ts"

const rowsOf = (text: string, name = "a.csv") => readRows(name, text).rows

const CLEAN = 'id,text,label\n007,"Fine, ""very"" fine",good\n2,"two\nlines",bad\n3,a 5" disk,\n'
const ROWS = [
  { id: "007", text: 'Fine, "very" fine', label: "good" },
  { id: "2", text: "two\nlines", label: "bad" },
  { id: "3", text: 'a 5" disk', label: "" },
]
const separatedBy = (separator: string) => CLEAN.replace(/,(?! )/g, separator)

describe("a table", () => {
  test.each([
    ["nothing amiss", CLEAN],
    ["semicolons", separatedBy(";")],
    ["tabs", separatedBy("\t")],
    ["bars", separatedBy("|")],
    ["a space after each comma", separatedBy(", ")],
    ["Excel's sep= line", `sep=^\n${separatedBy("^")}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["mixed line ends", CLEAN.replace("\n", "\r\n")],
    ["no last line end", CLEAN.trimEnd()],
    ["empty rows", `\n${CLEAN.replace("good\n", "good\n\n  \n,,\n")},,\n\n`],
    ["a title", `Reviews\n${CLEAN}`],
    ["a title as a spreadsheet pads it", `Reviews,,\n,,\n${CLEAN}`],
    ["a title with a comma", `Reviews, March\n\n${CLEAN}`],
    ["details above, and semicolons", `Source;Shop\nDate;May\n\n${separatedBy(";")}`],
    ["spaces around names and values", CLEAN.replace("id,text", " id ,text ").replace("good", " good ")],
    ["an empty first column", CLEAN.replace(/^(id|\d)/gm, ",$1")],
    ["spaces before a quoted value", CLEAN.replace("good", '   "good"').replace('a 5" disk', ' "a 5"" disk"')],
    ["its header again, as in joined files", CLEAN.replace("good\n", "good\n\uFEFFid,text,label\n")],
    ["a separator after each row", CLEAN.replace(/(label|good|bad|,)\n/g, "$1,\n")],
  ])("reads the same with %s", (_, text) => expect(rowsOf(text)).toEqual(ROWS))

  test("is not taken for details, where wider rows follow an empty one", () => {
    expect(() => rowsOf(`a,b\n${"1,2\n".repeat(30)}\n1,2,3\n4,5,6\n`)).toThrow(/line 33.*has 3 values/)
  })

  test("in JSON keeps every digit of an id", () => {
    expect(rowsOf('{"id": 1234567890123456789, "n": 7}\n', "a.jsonl")).toEqual([{ id: 1234567890123456789n, n: 7 }])
  })

  test("gives back any values that were written with quotes", () => {
    const value = fc.string({ unit: fc.constantFrom(...'ab ,;|\t"\né7'.split("")) })
    const rows = fc.array(fc.record({ a: value, b: value, c: fc.constant("x") }, { noNullPrototype: true }))
    const law = fc.property(rows, fc.constantFrom(",", ";", "\t"), (written, separator) => {
      const lines = written.map((row) => [row.a, row.b, row.c].map((each) => `"${each.replaceAll('"', '""')}"`))
      expect(rowsOf([["a", "b", "c"], ...lines].map((line) => line.join(separator)).join("\n"))).toEqual(written)
    })
    fc.assert(law)
  })

  test.each([
    ["one column", 'text\na; b\n"c, d"\ne\n', [{ text: "a; b" }, { text: "c, d" }, { text: "e" }]],
    [
      "decimal commas",
      "name;score\na;1,5\nb;2,5\n",
      [
        { name: "a", score: "1,5" },
        { name: "b", score: "2,5" },
      ],
    ],
    ["commas in its names and numbers", "Size, cm;Mass, kg\n1,5;2,5\n", [{ "Size, cm": "1,5", "Mass, kg": "2,5" }]],
    ["semicolons in quotes", 'id,"lat;lon"\n1,"2;3"\n', [{ id: "1", "lat;lon": "2;3" }]],
    ["an empty row below its header", "text, label\n\nFine, good\n", [{ text: "Fine", label: "good" }]],
    ["row numbers", ",text\n0,a\n", [{ "": "0", text: "a" }]],
    ["an empty column", "a,,b\n1,,2\n", [{ a: "1", b: "2" }]],
    ["a header alone", "a,b\n", []],
    [
      "TSV that never quotes",
      'a\tb\n"Hi" she said\t1\n"open\t2\n',
      [
        { a: '"Hi" she said', b: "1" },
        { a: '"open', b: "2" },
      ],
    ],
  ])("may have %s", (_, text, rows) => expect(rowsOf(text)).toEqual(rows))

  test("of one column is refused if its header may be a title", () => {
    expect(() => rowsOf("May's reviews\n\ntext\nFine\n")).toThrow('a.csv, line 3: the header may be "text"')
    expect(rowsOf("text\n\nFine\n")).toEqual([{ text: "Fine" }])
  })

  test("may name a column __proto__", () =>
    expect(Object.keys(rowsOf("__proto__,b\n1,2")[0])).toEqual(["__proto__", "b"]))

  test.each([
    ['a,b\n"1\n1",2\n3,4,5\n', 'a.csv, line 4: the row has 3 values, but the header on line 1 has 2: "a", "b".'],
    ["sep=;\na;b\n\n1\n", "a.csv, line 4: the row has 1 value, but the header on line 2 has 2"],
    ["text\nyes, well\nno, thanks\n", 'line 2: the row has 2 values, but the header on line 1 has 1: "text". A value'],
    ['a,b\n1,2\n"3,4\n5,6\n', 'a.csv, line 3: a value opens with "'],
    ['a,b\n"1,2\nsay "hi",3\n', 'a.csv, line 2: a value opens with "'],
    ["a,b,a\n1,2,3\n", 'a.csv, line 1: the header has two columns named "a".'],
    ["a,,c\n1,2,3\n", "a.csv, line 2: column 2 has a value, but the header on line 1 gives it no name."],
    ["Reviews, May\n\ntext,label\nFine,good\n", 'a.csv, line 3: the header may be "text,label", or "Reviews, May"'],
    [" \n", "a.csv is empty."],
  ])("is refused with its line and cause: %j", (text, message) => expect(() => rowsOf(text)).toThrow(message))

  test("is refused past its limits", () => {
    expect(() => rowsOf("a,".repeat(MAX_COLUMNS + 1))).toThrow("more than 5,000 columns")
    expect(() => rowsOf("{}\n".repeat(MAX_ROWS + 1))).toThrow("more than 1,000,000 rows")
  })
})

describe("JSON", () => {
  const rows = [{ a: 1 }, { a: [2], b: null }]
  const lines = rows.map((row) => JSON.stringify(row))

  test.each([
    ["a.jsonl", lines.join("\n")],
    ["a.JSONL", `\r\n${lines.join("\r\n \r\n")}\r\n`],
    ["a.json", lines.join("\n")],
    ["a.json", JSON.stringify(rows, null, 2)],
    ["a.jsonl", JSON.stringify(rows)],
    ["a.csv", lines.join("\n")],
  ])("keeps its types, in %s as %j", (name, text) =>
    expect(readRows(name, text)).toEqual({ columns: ["a", "b"], rows }),
  )

  test.each([
    ["a.jsonl", '{"a":1}\n\n{"a":NaN}', 'a.jsonl, line 3: this is not JSON (invalid symbol, at "NaN}").'],
    ["a.jsonl", '{"a":1\n{"a":2}', "a.jsonl, line 1: this is not JSON (close brace expected"],
    ["a.jsonl", '{"a":1}\n[2]', "a.jsonl, line 2: a row must be an object"],
    ["a.json", '[\n{"a":1},\n{"a":2},\n]', "a.json, line 4: this is not JSON (value expected"],
    ["a.json", '[\n{"a":1}', "a.json, line 2: this is not JSON (close bracket expected, at the end)."],
    ["a.json", '{"data":[],"next":2}', 'it is one object, with the keys "data", "next". Read it with json().'],
    ["a.json", '[{"a":1},2]', "item 2 is not an object"],
    ["a.json", "[".repeat(100_000), "a.json is not JSON"],
  ])("is refused with its cause: case %#", (name, text, message) => expect(() => rowsOf(text, name)).toThrow(message))
})

test("a column that no row has names those that there are, and rows are otherwise plain", async () => {
  const [first, second] = strictRows("a.jsonl", readRows("a.jsonl", '{"text":"a"}\n{"text":"b","note":"c"}'))
  expect(() => first.txet).toThrow('a.jsonl has no column "txet". Its columns are "text", "note".')
  second.seen = true
  expect([first.note, first.seen, "txet" in first]).toEqual([undefined, undefined, false])
  expect(JSON.stringify([await Promise.resolve(first), { ...first }])).toBe('[{"text":"a"},{"text":"a"}]')
})
