import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { explain } from "../../../engine/decode/explain.ts"
import { gen } from "../../../engine/grammar/index.ts"
import { scripted, toyTokenizer } from "../../../engine/testing/scripted.ts"
import { capturesOf } from "../../../engine/run/outcome.ts"
import { layoutsOf, record } from "../transcript/testing/record.ts"
import { isOverruled } from "../../../engine/run/counts.ts"
import { standalonePage } from "./standalone.tsx"
import { readText } from "../../../engine/files/index.ts"
import { formatTrace, MAX_TRACE_BYTES, readTrace } from "../../../engine/run/trace-file.ts"

/** Exported from the page, of a run on SmolLM2-135M-Instruct. It must never change. */
const sample = readFileSync(new URL("../../../engine/run/samples/trace-v1.json", import.meta.url), "utf8")
const read = (content: BlobPart) => readTrace(new File([content], "run.json"), readText)

test("the sample of version 1 opens, shows and explains", async () => {
  const run = await read(sample)
  expect(capturesOf(run).map(({ name, text }) => [name, text])).toEqual([
    ["verdict", "True"],
    ["capital", "Canberra"],
    ["facts", '{"city": "Sydney", "climate": "tropical"}'],
  ])

  const { segment, token } = layoutsOf(run)[0].entries.find((entry) => isOverruled(entry.token))!
  expect(explain(segment, token, token.candidates![0])?.sources).toMatchObject([{ kind: "select", name: "verdict" }])

  const cell = { id: "a", kind: "code", source: run.source } as const
  expect(standalonePage({ title: "<b>", cells: [cell], runs: { a: run }, stale: {} })).toMatch(
    /<h1>&lt;b><\/h1>.*data-label="verdict"/s,
  )
})

test("a trace reads back as it was written", async () => {
  const { run } = await record(
    scripted(toyTokenizer(), ["a", 0xc3, 0xa9, "."]),
    (lm) => lm.user`Q`.assistant`${gen({ stop: "." })}`,
  )
  expect(await read(formatTrace(run))).toEqual({ ...run, id: expect.any(String), recorded: true })
})

test.each([
  ["with a byte order mark", `\ufeff${sample}`],
  [
    "indented, with CRLF and blank lines",
    `\r\n${JSON.stringify(JSON.parse(sample), null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`,
  ],
  ["in UTF-16", Buffer.from(`\ufeff${sample}`, "utf16le")],
])("a trace saved %s reads the same", async (_, content) => {
  expect((await read(content)).nodes).toEqual((await read(sample)).nodes)
})

test.each([
  ["", "run.json is not a trace"],
  [sample.slice(0, -100), "cut short"],
  ["[1]", "run.json is JSON, but not a trace."],
  [sample.replace('"version":1', '"version":2'), "a newer version"],
  [sample.replace('"origin":"generated"', '"origin":7'), /is damaged: run\.nodes\.\d+\.segment\.tokens\.\d+\.origin/],
  [sample.replace('"parent":null', '"parent":"gone"'), "a state is missing"],
])("a bad trace is refused with its reason (%#)", async (content, reason) => {
  await expect(read(content)).rejects.toThrow(reason)
})

test("a trace may be as large as the limit, and no larger", async () => {
  const padded = Buffer.alloc(MAX_TRACE_BYTES + 1, " ")
  padded.write(sample)
  await expect(read(padded)).rejects.toThrow("over the 64 MB")
  await expect(read(padded.subarray(0, -1))).resolves.toMatchObject({ status: "done" })
})
