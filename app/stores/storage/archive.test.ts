import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { formatArchive, MAX_ARCHIVED, readArchive } from "./archive.ts"

const sample = readFileSync(new URL("samples/export-v1.espalier.json", import.meta.url), "utf8")
const titlesOf = (bytes: Uint8Array) => readArchive(bytes).notebooks.map(({ notebook }) => notebook.title)
const changed = (change: (archive: any) => void) => {
  const archive = JSON.parse(sample)
  change(archive)
  return Buffer.from(JSON.stringify(archive))
}

test("the sample of version 1 opens, and is written back with its runs marked as recordings", async () => {
  const { notebooks, problems } = readArchive(Buffer.from(sample))
  expect([notebooks.length, problems]).toEqual([2, []])
  const expected = JSON.parse(sample)
  for (const run of expected.notebooks[0].recording.runs) run.recorded = true
  for (const each of expected.notebooks) each.updatedAt = expect.any(Number)
  expect(JSON.parse(await formatArchive(notebooks).text())).toEqual(expected)
})

test("it opens as Windows saves it", () => {
  expect(titlesOf(Buffer.from(`\uFEFF${sample.replaceAll("\n", "\r\n")}`, "utf16le"))).toEqual(["Capitals", "Sums"])
})

test("a damaged notebook or recording hides nothing else", () => {
  const bytes = changed(({ notebooks }) => {
    notebooks[0].recording.nodes = 1
    notebooks.splice(1, 0, null)
  })
  expect(titlesOf(bytes)).toEqual(["Capitals", "Sums"])
  expect(readArchive(bytes).problems).toEqual([
    "Notebook 1: The recording is damaged: nodes is malformed.",
    "Notebook 2: It has no text.",
  ])
})

test.each([
  ["cut short", Buffer.from(sample.slice(0, -9))],
  ["not a file of notebooks", Buffer.from('{"name":"package"}')],
  ["newer version", changed((archive) => archive.version++)],
  ["10,000 notebooks at most", changed((archive) => (archive.notebooks = Array(MAX_ARCHIVED + 1).fill(0)))],
])("a file is refused with the words %j", (words, bytes) => expect(() => readArchive(bytes)).toThrow(words))
