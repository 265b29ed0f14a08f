import fc from "fast-check"
import { readFileSync } from "node:fs"
import { gunzipSync, gzipSync } from "node:zlib"
import { describe, expect, test } from "vitest"
import { formatNotebook, MAX_CELLS, MAX_NOTEBOOK_LENGTH } from "../../../engine/notebook/format.ts"
import { createCell } from "../../../engine/notebook/notebook.ts"
import type { Contents } from "../notebook/contents.ts"
import { isLink, MAX_LINK_LENGTH, MAX_RECORDING_BYTES, readLink, writeLink } from "./link.ts"

const sample = readFileSync(new URL("samples/link-v1.txt", import.meta.url), "utf8")
  .trim()
  .slice(1)
const [notebookField, runField] = sample.split("&")
const pack = (content: string | Uint8Array) => gzipSync(content).toString("base64url")
const unpack = (field: string) => gunzipSync(Buffer.from(field.split("=")[1], "base64url")).toString()
const runsOf = ({ notebook, outputs }: Contents) =>
  notebook.cells.map(({ id }) => outputs?.runs[id] && { ...outputs.runs[id], id: "" })

function withRecording(change: (recording: any) => void): string {
  const recording = JSON.parse(unpack(runField))
  change(recording)
  return `${notebookField}&run1=${pack(JSON.stringify(recording))}`
}

test("the sample of version 1 opens, with its recording", async () => {
  const contents = await readLink(sample)
  expect(contents.notebook.title).toBe("Capitals")
  expect(contents.outputs?.inputs).toEqual({ country: "France" })
  const [, first, second] = runsOf(contents)
  expect(second).toMatchObject({ recorded: true, seed: 7, nodes: [{ segment: { text: " Paris." } }] })
  expect(second?.inherited).toEqual(first?.nodes)
})

test("a link is the notebook's text, gzipped, in unpadded base64url, and reads back", async () => {
  const contents = await readLink(sample)
  const link = await writeLink(contents)
  expect(link).toMatch(/^nb1=[\w-]+&run2=[\w-]+$/)
  expect(unpack(link.split("&")[0])).toBe(formatNotebook(contents.notebook))
  expect(runsOf(await readLink(link))).toEqual(runsOf(contents))
})

test("the sample of version 2 opens, and its seven generated tokens take under 1,500 characters", async () => {
  const link = readFileSync(new URL("samples/link-v2.txt", import.meta.url), "utf8").trim()
  const contents = await readLink(link.slice(1))
  expect(runsOf(contents)[0].nodes.at(-1).segment).toMatchObject({ text: "The capital of France is Paris." })
  expect((await writeLink(contents)).length).toBeLessThan(1400)
  for (const damaged of [link.slice(1, -9), `${link.slice(1, -99)}AAAA${link.slice(-95)}`]) {
    expect((await readLink(damaged)).problem).toContain("Its recording is cut short or damaged")
  }
})

test("a recording too long to pack in a second is gzipped, and any text reads back either way", async () => {
  for (const [length, field] of [
    [9, "&run2="],
    [600_000, "&run1="],
  ] as const) {
    const contents = await readLink(sample)
    contents.notebook.cells[0].source += "\ud800 🦜"
    Object.values(contents.outputs.runs)[0].source = '\ud800"\\:{é'.padEnd(length, "a")
    const link = await writeLink(contents)
    expect(link).toContain(field)
    expect(runsOf(await readLink(link))).toEqual(runsOf(contents))
  }
})

test.each([
  ["&", "&amp;"],
  ["&", "&amp;amp;"],
  ["&", "&#38;"],
  ["&", "%26"],
  ["&", "%26amp%3B"],
  ["&", "\\u0026"],
  ["=", "%3D"],
  ["=", "&#x3D;"],
  ["_", "\\_"],
])("a link keeps its recording when %s becomes %s", async (from, to) => {
  expect(runsOf(await readLink(sample.replaceAll(from, to)))).toEqual(runsOf(await readLink(sample)))
})

test.each([
  ["a full stop and a bracket", `${notebookField}).`],
  ["padding", `${notebookField}%3D%3D`],
  ["a line break", `${notebookField.slice(0, 70)}%0A${notebookField.slice(70)}`],
  ["an unknown field", `${notebookField}&from=mail`],
])("a link still opens with %s", async (_, link) => {
  expect(await readLink(link)).toMatchObject({ notebook: { title: "Capitals" } })
})

test("a link that is cut anywhere says so", async () => {
  for (let length = 3; length < notebookField.length; length++) {
    expect(isLink(sample.slice(0, length))).toBe(true)
    await expect(readLink(sample.slice(0, length))).rejects.toThrow("cut short or damaged")
  }
  expect(await readLink(sample.slice(0, -9))).toMatchObject({
    notebook: { title: "Capitals" },
    problem: expect.stringContaining("Its recording is cut short"),
  })
})

test("a changed character never gives another notebook", async () => {
  const text = unpack(notebookField)
  const change = fc.tuple(
    fc.integer({ min: 4, max: notebookField.length - 1 }),
    fc.constantFrom("A", "a", "0", "_", "-", "%", "é"),
  )
  await fc.assert(
    fc.asyncProperty(change, async ([at, character]) => {
      const link = notebookField.slice(0, at) + character + notebookField.slice(at + 1)
      const result = await readLink(link).then(({ notebook }) => formatNotebook(notebook), String)
      expect(result === text || result.includes("damaged")).toBe(true)
    }),
  )
})

test("newer versions are refused as such", async () => {
  await expect(readLink(notebookField.replace("nb1", "nb2"))).rejects.toThrow("newer version")
  for (const link of [sample.replace("&run1", "&run3"), withRecording((recording) => recording.version++)]) {
    expect((await readLink(link)).problem).toContain("newer version")
  }
})

test("outsized links are refused", async () => {
  await expect(readLink("nb1=".padEnd(MAX_LINK_LENGTH + 1, "A"))).rejects.toThrow("too large")
  await expect(readLink(`nb1=${pack(Buffer.alloc(4 * MAX_NOTEBOOK_LENGTH + 1))}`)).rejects.toThrow("too large")
  const { problem } = await readLink(`${notebookField}&run1=${pack(Buffer.alloc(MAX_RECORDING_BYTES + 1))}`)
  expect(problem).toContain("too large")
})

test("no link is written that would be refused", async () => {
  const withCells = (length: number) =>
    writeLink({ notebook: { title: "", cells: Array.from({ length }, () => createCell()) } })
  expect((await readLink(await withCells(MAX_CELLS))).notebook.cells).toHaveLength(MAX_CELLS)
  await expect(withCells(MAX_CELLS + 1)).rejects.toThrow("cells at most")
})

describe("a recording", () => {
  test.each<[string, (recording: any) => void]>([
    ["a state that is its own parent", ({ nodes }) => (nodes[0].parent = nodes[0].id)],
    ["a state that is not there", ({ runs }) => (runs[1].inherited = [])],
    ["a cell that is not there", ({ runs }) => (runs[0].cell = 3)],
    ["a token that is no text", ({ nodes }) => (nodes[0].segment.tokens[0].text = {})],
    ["a malformed grammar", ({ nodes }) => (nodes[0].segment.grammar.items = 1)],
    ["a run that claims to be under way", ({ runs }) => (runs[0].status = "running")],
  ])("is left out if it has %s", async (_, change) => {
    const { outputs, problem } = await readLink(withRecording(change))
    expect([outputs, problem]).toEqual([undefined, expect.stringContaining("The recording is damaged")])
  })

  test("cannot pass for a run made here, nor bring fields of its own", async () => {
    const link = withRecording(({ runs }) => Object.assign(runs[0], { recorded: undefined, saved: "code" }))
    expect(runsOf(await readLink(link))).toEqual(runsOf(await readLink(sample)))
  })

  test("with any one value replaced opens, or is reported as damaged or newer", async () => {
    const slots = (value: any): [any, string][] =>
      Object.entries(value).flatMap(([key, item]) => [[value, key], ...(item === Object(item) ? slots(item) : [])])
    await fc.assert(
      fc.asyncProperty(fc.nat(), fc.jsonValue({ maxDepth: 1 }), async (pick, value) => {
        const link = withRecording((recording) => {
          const all = slots(recording)
          const [holder, key] = all[pick % all.length]
          holder[key] = value
        })
        const { outputs, problem } = await readLink(link)
        if (!outputs) expect(problem).toMatch(/is damaged|newer version/)
      }),
      { numRuns: 200 },
    )
  })
})

test("the address in a model's error does not travel", async () => {
  const contents = await readLink(sample)
  const message = "http://127.0.0.1/private/a.json failed, and so did localhost:8080."
  Object.values(contents.outputs!.runs)[0].outputs.push({ type: "error", name: "", code: "model", message, after: 0 })
  expect(JSON.stringify(await readLink(await writeLink(contents)))).toContain(
    "(an address) failed, and so did (an address).",
  )
})

test("the sample with files opens, and a link whose files are cut short opens without them", async () => {
  const link = readFileSync(new URL("samples/link-with-files-v1.txt", import.meta.url), "utf8")
    .trim()
    .slice(1)
  const { files = [], ...rest } = await readLink(link)
  const texts = await Promise.all(files.map(async ({ name, content }) => [name, await content.text()]))
  expect(texts).toEqual([
    ["cities.csv", "city;country\r\nTromsø;Norway\r\n"],
    ["zeros.bin", "\0\x01\x02"],
  ])
  expect(await readLink(link.slice(0, -20))).toMatchObject({
    files: undefined,
    problem: expect.stringContaining("without its files"),
  })
  const large = { ...files[0], content: new Blob([new Uint8Array(5_000_001)]) }
  await expect(writeLink({ ...rest, files: [large] })).rejects.toThrow("5.0 MB of files at most")
})
