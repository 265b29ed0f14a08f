import fc from "fast-check"
import { expect, test } from "vitest"
import { helpAt, problemsOf, suggest } from "./assist.ts"

const suggested = (source) => suggest(source, source.length, ["city"]).map(({ text }) => text)

test("completion knows where in a tag it is", () => {
  expect(suggested("{{gen 'a'}} {{")).toEqual(expect.arrayContaining(["gen", "city", "a", "len"]))
  expect(suggested("{{~#")).toContain("geneach")
  expect(suggested("{{#user}}{{#if a}}{{/if}}{{/")).toEqual(["user"])
  expect(suggested("{{gen 'a' stop='}' ")).toContain("max_tokens=")
  expect(suggested("{{gen 'a' stop='}' ")).not.toContain("stop=")
  expect(suggested("{{#each a}}{{")).toContain("@index")
  expect(["{{a}} ", "{{gen 'a", "{{! "].flatMap(suggested)).toEqual([])
})

test("commands have help", () => {
  expect([helpAt("{{#each x}}", 7), helpAt("each", 4)]).toEqual([expect.stringContaining("item_name"), undefined])
})

test("each unknown name is a problem, unless the template has set it", () => {
  const problems = problemsOf(
    "{{a}}{{gen 'a'}}{{a}}{{city}}\n{{#each l}}{{f this b}}{{set 'b' 1}}{{/each}}{{this}}",
    new Set(["city"]),
  )
  expect(problems.map(({ line, column }) => `${line}:${column}`)).toEqual(["1:3", "2:9", "2:14", "2:48"])
})

test("the parser only ever answers with a tree or a located error", () => {
  const unit = fc.constantFrom(
    ..."{{ }} {{~ ~}} {{# {{/ {{> {{! -- \\ ( ) [ ] { } , : . = ' \" + - * < 1 x @index é 🦀 \n \r \uFEFF".split(" "),
    ..." | not | or |if|each|gen|select|else|elif|{{#if x}}|{{/if}}|{{#select}}|{{or}}|{{/select}}|{{gen |{{f ".split(
      "|",
    ),
  )
  fc.assert(
    fc.property(fc.array(fc.string({ unit, maxLength: 14 }), { minLength: 30, maxLength: 30 }), (sources) => {
      for (const source of sources) {
        const lines = source.split(/\r\n?|\n/)
        for (const { line, column } of problemsOf(source, new Set()))
          expect(column).toBeLessThanOrEqual(lines[line - 1].length + 1)
        suggest(source, source.length, [])
      }
    }),
  )
})
