import { expect, test } from "vitest"
import { localRunner } from "../decode/local-runner.ts"
import { outputsOf } from "../run/record.ts"
import { scripted, toyTokenizer } from "../testing/scripted.ts"
import { open } from "../workspace/testing/open.ts"

const raw = String.raw
const run = (source) => open([source], { runner: localRunner(scripted(toyTokenizer(), [])) }).run(0)

test.each([
  ['const a = regex(/(?<=a)b/)\nconst b = select([a, "c"])\nawait model.add(b)', 1, "regex", "lookbehind"],
  ['const ok = regex(/a/)\nconst later = { a: gen({ stopRegex: "(" }) }', 2, "gen", "not a valid regex"],
  ['regex("[a-")', 1, "regex", "not a valid regex"],
  ['const make = (type: string) =>\n  json({ type })\nawait model.add(make("nothing"))', 2, "json", "type"],
  ['const end = special("<|none|>")\nawait model.add(end)', 1, "special", "no such control token"],
  ['const a = 1\nconst b = rules({ b: (r) => sequence("b", r.b) })', 2, "rules", "no way out"],
  ['const g: Grammar = lark(String.raw`\n  start: "\\n" /\\d(?<=1)/\n`)', 2, "(?<=", "Line 2, column 18"],
  [raw`const text = "root ::= \"\u{1F600}\" a\na ::= \"\\n\" typo"` + "\n\ngbnf(text)", 1, "typo", 'no rule "typo"'],
  ['const word = "x"\nlark(`start: "${word}" a\r\na: [b]`)', 3, "b", 'no rule "b"'],
])("a refused grammar is marked where it was written: %s", async (source, line, marked, words) => {
  const [error] = outputsOf(await run(source), "error")
  const underlined = source.split("\n")[error.line - 1].substr(error.column - 1, error.length)
  expect([error.line, underlined, error.message]).toEqual([line, marked, expect.stringContaining(words)])
})

test.each([
  "const bad = regex(/(a)\\1/)\nawait model.add(bad).catch((error) => error.code)",
  'const g = recursive((outer) => select(["a", recursive(() => sequence("(", outer))])), t = special("<|none|>")',
])("a refusal that was caught, or that may never come, fails nothing: %s", async (source) => {
  expect((await run(source)).status).toBe("done")
})

test("a cell whose value is a grammar keeps it, to be tried", async () => {
  const [value] = outputsOf(await run('select(["a", "b"])'), "value")
  expect(value).toMatchObject({ text: "[select grammar]", grammar: { kind: "select" } })
})
