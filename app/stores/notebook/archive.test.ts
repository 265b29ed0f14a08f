import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { readText } from "../../../engine/files/index.ts"
import { formatArchive, MAX_ARCHIVED, readArchive } from "./archive.ts"

const sample = readFileSync(new URL("../storage/samples/export-v1.espalier.json", import.meta.url), "utf8")
const titlesOf = async (text: string) => (await readArchive(text)).notebooks.map(({ notebook }) => notebook.title)
const changed = (change: (archive: any) => void) => {
  const archive = JSON.parse(sample)
  change(archive)
  return JSON.stringify(archive)
}

test("the sample of version 1 opens, and is written back with its runs marked as recordings", async () => {
  const { notebooks, problems } = await readArchive(sample)
  expect([notebooks.length, problems]).toEqual([2, []])
  const expected = JSON.parse(sample)
  for (const run of expected.notebooks[0].recording.runs) run.recorded = true
  for (const each of expected.notebooks) each.updatedAt = expect.any(Number)
  expect(JSON.parse(await (await formatArchive(notebooks)).text())).toEqual(expected)
})

test("the sample with files opens, and they are written back as they were", async () => {
  const text = readFileSync(new URL("../storage/samples/export-with-files-v1.espalier.json", import.meta.url), "utf8")
  const { notebooks } = await readArchive(text)
  expect(await notebooks[0].files?.[0].content.text()).toBe("city;country\r\nTromsø;Norway\r\n")
  const written = await (await formatArchive(notebooks)).text()
  expect(JSON.parse(written).notebooks[0].files).toEqual(JSON.parse(text).notebooks[0].files)
})

test("it opens as Windows saves it", async () => {
  const bytes = Buffer.from(`\uFEFF${sample.replaceAll("\n", "\r\n")}`, "utf16le")
  expect(await titlesOf(await readText(new Blob([bytes])))).toEqual(["Capitals", "Sums"])
})

test("a damaged notebook or recording hides nothing else", async () => {
  const text = changed(({ notebooks }) => {
    notebooks[0].recording.nodes = 1
    notebooks.splice(1, 0, null)
  })
  expect(await titlesOf(text)).toEqual(["Capitals", "Sums"])
  expect((await readArchive(text)).problems).toEqual([
    "Notebook 1: The recording is damaged: nodes is malformed.",
    "Notebook 2: It has no text.",
  ])
})

test.each([
  ["cut short", sample.slice(0, -9)],
  ["not a file of notebooks", '{"name":"package"}'],
  ["newer version", changed((archive) => archive.version++)],
  ["10,000 notebooks at most", changed((archive) => (archive.notebooks = Array(MAX_ARCHIVED + 1).fill(0)))],
])("a file is refused with the words %j", (words, text) => expect(readArchive(text)).rejects.toThrow(words))
