import { expect, test } from "vitest"
import { createAttachment } from "../files/attachment.ts"
import { outputsOf } from "../run/record.ts"
import { open } from "./testing/open.ts"

const attach = (texts: Record<string, string>) =>
  Promise.all(Object.entries(texts).map(([name, text]) => createAttachment(name, new Blob([text]))))

const FILES = {
  "helpers.ts": `import { select, type Grammar } from "espalier"
    import labels from "./data/labels.json"
    export * from "./data/more.js"
    export interface Row { text: string }
    export const label = (): Grammar => select(labels)
    export let count = 0
    export default () => ++count
    console.log("ran")`,
  "data/labels.json": '["only"]',
  "data/more.ts": 'export const late = (await import("../plain.mjs")).word',
  "plain.mjs": 'export const word = "late"',
}

test("cells import attached files, which run once, and hand the names down", async () => {
  const book = open(
    [
      'next()\nimport next, { label, Row, count, late as word } from "./helpers.ts"\ncount',
      'import * as all from "./helpers"\nimport { select as pick } from "espalier"\nall.default()',
      '[next(), word, pick === select, label() instanceof select(["a"]).constructor, (await import("./helpers.js")) === all].join()',
    ],
    { files: await attach(FILES) },
  )
  await book.run(0, 1, 2)
  expect([0, 1, 2].map(book.valueOf)).toEqual(["1", "2", "3,late,true,true,true"])
  expect([0, 1].map((index) => outputsOf(book.cell(index).run, "log").length)).toEqual([1, 0])
})

test("a change to a file that is imported in turn makes the cell stale, and its next run has it", async () => {
  const book = open(['import { late } from "./helpers.ts"\nlate'], { files: await attach(FILES) })
  await book.run(0)
  book.setFiles(await attach({ ...FILES, "data/more.ts": 'export const late = "new"' }))
  expect(book.saved().stale).toEqual({ 0: true })
  await book.run(0)
  expect(book.valueOf(0)).toBe("new")

  for (const word of ["one", "two"]) {
    book.setFiles(await attach({ ...FILES, "plain.mjs": `export const word = "${word}"` }))
    await book.run(0)
    expect(book.valueOf(0)).toBe(word)
  }
})

test("modules may import one another, from both ends at once", async () => {
  const files = await attach({
    "even.ts": 'import { odd } from "./odd.ts"\nexport function even(n) { return n === 0 || odd(n - 1) }',
    "odd.ts": 'import { even } from "./even.ts"\nexport function odd(n) { return n > 0 && even(n - 1) }',
  })
  const book = open(['(await Promise.all([import("./even.ts"), import("./odd.ts")]))[0].even(10)'], { files })
  await book.run(0)
  expect(book.valueOf(0)).toBe("true")
})

test.each([
  ['\nimport { a } from "./none.ts"', 'no file "none.ts"', 2],
  ['\nawait import("./none.ts")', 'no file "none.ts"', 2],
  ['\nimport pad from "left-pad"', 'Cannot import "left-pad"', 2],
  ['import "./broken.ts"', "broken.ts, line 2: Unexpected token", 1],
  ['import "./throws.ts"', "Not today.", 1],
  ['import { wrod } from "./plain.mjs"\n\nwrod', '"./plain.mjs" has no export named wrod.', 3],
])("%j says what is wrong, and where", async (source, message, line) => {
  const files = await attach({ ...FILES, "broken.ts": "\nconst = 1", "throws.ts": 'throw new Error("Not today.")' })
  const run = await open([source], { files }).run(0)
  expect(outputsOf(run, "error")).toMatchObject([{ message: expect.stringContaining(message), line }])
})
